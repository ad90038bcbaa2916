// Package adoption_test has clusters change hands: from CAPZ, from earlier releases, and back to CAPZ.
package adoption_test

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func TestAdoption(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Adoption")
}

var (
	ctx = context.Background()
	// Each container installs the CRDs that it starts from.
	suite *fixture.Suite
)

var _ = BeforeSuite(func() {
	suite = fixture.NewSuite(fixture.Setup{
		CRDs:    []env.CRDs{fixture.ClusterAPI()},
		Options: manager.Options{Features: features.Gates{MachinePool: true, ASOAPI: true}},
	})
})

// install puts CRDs in place, and waits until the API server validates by the last of them: only ours
// accept a pool template that has no sku.
func install(crds env.CRDs, ours bool) {
	GinkgoHelper()
	Expect(suite.InstallCRDs(ctx, crds)).To(Succeed())
	Eventually(func() bool {
		probe := fixture.Must(env.ParseObjects([]byte(
			`{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureManagedMachinePoolTemplate",
			"metadata": {"name": "probe", "namespace": "default"},
				"spec": {"template": {"spec": {"mode": "User"}}}}`)))[0]
		return suite.Client.Create(ctx, probe, client.DryRunAll) == nil
	}).Should(Equal(ours))
}

// fieldsOf gives access to an object's fields by path.
func fieldsOf(object *unstructured.Unstructured) azuresim.Resource { return object.Object }

// azureObjects lists the provider's objects in a fixture.
func azureObjects(s *fixture.Fixture) (found env.Objects) {
	GinkgoHelper()
	for _, kind := range infraKinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
		Expect(s.Client.List(ctx, &list, client.InNamespace(s.Namespace))).To(Succeed())
		for i := range list.Items {
			found = append(found, &list.Items[i])
		}
	}
	return found
}

var infraKinds = strings.Fields(`AzureCluster AzureMachine AzureMachinePool AzureMachinePoolMachine
	AzureManagedCluster AzureManagedControlPlane AzureManagedMachinePool
	AzureASOManagedCluster AzureASOManagedControlPlane AzureASOManagedMachinePool`)

// unready lists what capaz has not itself found ready. CAPZ's true conditions have no reason, and
// some of its CRDs have no conditions at all.
func unready(s *fixture.Fixture) (left []string) {
	GinkgoHelper()
	for _, object := range azureObjects(s) {
		o := fieldsOf(object)
		external := object.GetAnnotations()["cluster.x-k8s.io/managed-by"] != ""
		recorded := fixture.Must(record.Read(object)).Provisioned()
		ownsNothing := object.GetKind() == infrav1.AzureManagedClusterKind ||
			object.GetKind() == infrav1.AzureMachinePoolMachineKind
		confirmed := o.At("status.conditions") == nil ||
			stack.State(object) == "Ready" && o.Text("status.conditions.0.reason") != ""
		if observed, found := o.At("status.observedGeneration").(int64); found && observed != object.GetGeneration() {
			confirmed = false
		}
		if o.At("status.ready") != true || !external && (!confirmed || !recorded && !ownsNothing) {
			left = append(left, stack.Name(object)+" "+stack.State(object))
		}
	}
	return left
}

// expectReadyAsFound waits until capaz has reconciled every fixture, and checks that it changed nothing in Azure and
// replaced no machine.
func expectReadyAsFound(fixtures ...*fixture.Fixture) {
	GinkgoHelper()
	for _, s := range fixtures {
		Eventually(unready).WithArguments(s).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), s.Name)
		Eventually(s.Azure.Requests).WithArguments(s.Subscription).ShouldNot(BeEmpty(), s.Name)
	}
	suite.Settle()
	for _, s := range fixtures {
		Expect(unready(s)).To(BeEmpty(), s.Name)
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty(), s.Name)
	}
	Expect(suite.Manager.Proxy.Requests(func(r faultproxy.Request) bool { return r.Verb == "delete" })).
		To(BeEmpty(), "a machine was replaced")
	Expect(suite.ManagerErrors()).To(BeEmpty())
}
