package faults_test

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const clusterName = "demo"

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

// set decodes YAML into a spec. It replaces the lists that it names, and adds to maps.
func set(spec any, fields string) {
	ExpectWithOffset(1, yaml.UnmarshalStrict([]byte(fields), spec)).To(Succeed())
}

type cluster struct{ infrav1.AzureCluster }

func newCluster(spec string) *cluster {
	c := &cluster{}
	c.ObjectMeta = named(clusterName)
	set(&c.Spec, "{location: westus2, identityRef: {name: identity}, subscriptionID: "+subscription+"}")
	set(&c.Spec, spec)
	return c
}

func (c *cluster) object() metav1.Object { return c }
func (c *cluster) dropStatus()           { c.Status = infrav1.AzureClusterStatus{} }

func (c *cluster) facts() plan.ClusterFacts {
	return plan.ClusterFacts{
		Object: &c.AzureCluster, ClusterName: clusterName, Defaults: must(record.Read(c)).Defaults(), Zones: c.Status.FailureDomains.Names(),
	}
}

func (c *cluster) pin(r *record.Record) {
	if !r.Pinned() {
		r.Pin(clusterName, must(plan.PlaceOf(&c.AzureCluster, "")))
	}
}

func (c *cluster) apply(ctx context.Context, pass *converge.Pass) (converge.Result, error) {
	c.pin(pass.Record)
	catalog, err := pass.Azure.Catalog(ctx, subscription, c.Spec.Location)
	if err != nil {
		return converge.Result{}, err
	}
	c.Status.FailureDomains.Items = plan.FailureDomains(c.Spec, catalog.Zones)
	planned := must(plan.NewCluster(c.facts()))
	result := pass.Apply(ctx, planned.Graph)
	if result.Err == nil {
		planned.WriteBack(&c.Spec, result.Observed)
		c.Spec.ControlPlaneEndpoint, c.Status.Ready = planned.Endpoint(), true
	}
	return result, result.Err
}

func (c *cluster) remove(ctx context.Context, pass *converge.Pass) error {
	c.pin(pass.Record)
	return pass.Delete(ctx, converge.Removal{Remains: plan.ClusterRemains(c.facts()), Sweep: true, WholeCluster: true}).Err
}

type machine struct {
	infrav1.AzureMachine
	cluster      *cluster
	controlPlane bool
}

func (c *cluster) newMachine(name string, controlPlane bool, spec string) *machine {
	m := &machine{cluster: c, controlPlane: controlPlane}
	m.ObjectMeta = named(name)
	if m.Labels = map[string]string{capi.DeploymentNameLabel: "workers"}; controlPlane {
		m.Labels = map[string]string{capi.ControlPlaneLabel: ""}
	}
	set(&m.Spec, "{vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}")
	set(&m.Spec, spec)
	return m
}

func (m *machine) object() metav1.Object { return m }
func (m *machine) dropStatus()           { m.Status = infrav1.AzureMachineStatus{} }

func (m *machine) apply(ctx context.Context, pass *converge.Pass) (converge.Result, error) {
	if !m.cluster.Status.Ready {
		return converge.Result{}, outcome.Block(infrav1.WaitingForClusterInfrastructureReason, "waiting for the cluster")
	}
	m.cluster.pin(pass.Record)
	pass.Owner.Member = m.Name
	facts := plan.MachineFacts{
		Object: &m.AzureMachine, Cluster: must(plan.NewCluster(m.cluster.facts())), Defaults: pass.Record.Defaults(),
		ControlPlane: m.controlPlane, Version: "v1.34.1", Deployment: m.Labels[capi.DeploymentNameLabel],
	}
	id := plan.VMID(pass.Record.Place(), &m.AzureMachine)
	vm, err := pass.Observe(ctx, id)
	if err == nil && !vm.Exists() {
		facts.Launch = &plan.Launch{BootstrapData: []byte(stack.BootstrapData), Password: stack.Planted + "Password-1"}
		facts.Launch.Catalog, err = pass.Azure.Catalog(ctx, subscription, m.cluster.Spec.Location)
	}
	if err != nil {
		return converge.Result{}, err
	}
	result := pass.Apply(ctx, must(plan.NewMachine(facts)).Graph)
	if result.Err == nil {
		m.Spec.ProviderID = cmp.Or(m.Spec.ProviderID, plan.ProviderID(result.Observed.Get(id).ID))
	}
	return result, result.Err
}

func (m *machine) remove(ctx context.Context, pass *converge.Pass) error {
	var remains converge.Plan
	if !pass.Record.Pinned() {
		m.cluster.pin(pass.Record)
		remains = plan.MachineRemains(pass.Record.Place(), &m.AzureMachine, must(plan.NewCluster(m.cluster.facts())))
	}
	pass.Owner.Member = m.Name
	return pass.Delete(ctx, converge.Removal{Remains: remains}).Err
}
