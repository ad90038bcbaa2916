package azure_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func (s *scenario) cluster() *infrav1.AzureCluster {
	GinkgoHelper()
	return s.Cluster(fmt.Sprintf("{location: %q, additionalTags: {%s}}", in.location, s.tags))
}

func (s *scenario) machine(name, labels, spec string) *infrav1.AzureMachine {
	GinkgoHelper()
	metadata := "metadata: {labels: {" + labels + "}}"
	owner := s.OwningMachine(name, metadata, fmt.Sprintf("spec: {version: %q}", in.version))
	return s.AzureMachine(name, owner, metadata, fmt.Sprintf("spec: {vmSize: %q}", in.vmSize), fixture.Spec(spec))
}

func atVersion(version string) string {
	return fmt.Sprintf("spec: {template: {spec: {version: %q}}}", version)
}

var _ = It("runs a cluster with machines", Label("machines"), func(ctx context.Context) {
	s := newScenario(ctx)
	cluster := s.cluster()
	controlPlane := s.machine("control", capi.ControlPlaneLabel+": ''", "")
	worker := s.machine("worker", "", "dataDisks: [{nameSuffix: data, diskSizeGB: 16}]")
	vm := s.ID(azuresim.VirtualMachines, "worker")
	balancer := s.ID(azuresim.LoadBalancers, s.Name+"-public-lb")
	s.expectReady(ctx, cluster, controlPlane, worker)
	s.expectBuilt(ctx, balancer, vm, s.ID(azuresim.VirtualMachines, "control"))
	Expect(inAzure(vm, "properties.storageProfile.dataDisks")(ctx)).To(HaveLen(1))
	Expect(inAzure(balancer, "properties.backendAddressPools.0.properties.backendIPConfigurations")(ctx)).To(HaveLen(1))
	Expect(inAzure(s.ID(azuresim.PublicIPs, "pip-"+s.Name+"-apiserver"), "properties.dnsSettings.fqdn")(ctx)).
		To(Equal(cluster.Spec.ControlPlaneEndpoint.Host))

	s.expectQuietRestart(ctx, cluster, controlPlane, worker)

	By("adding a port and a tag")
	s.Patch(cluster, "spec: {networkSpec: {additionalAPIServerLBPorts: [{name: join, port: 9345}]}}")
	s.Patch(worker, "spec: {additionalTags: {team: blue}}")
	s.expectReady(ctx, cluster, worker)
	Eventually(ctx, inAzure(balancer, "properties.loadBalancingRules.join.properties.frontendPort")).
		Should(BeEquivalentTo(9345))
	Eventually(ctx, inAzure(vm, "tags.team")).Should(Equal("blue"))

	By("deleting a machine")
	s.remove(ctx, worker)
	Eventually(ctx, subscription.List).WithArguments(s.Group() + "/resources").WithTimeout(in.timeout / 6).
		ShouldNot(ContainElement(WithTransform(azuresim.Resource.Name, HavePrefix("worker"))))

	s.expectCleanDeletion(ctx, controlPlane, cluster)
})

var _ = It("runs a cluster with a pool that scales", Label("pool", "full"), func(ctx context.Context) {
	s := newScenario(ctx)
	cluster := s.cluster()
	pool := s.AzureMachinePool("pool", s.OwningMachinePool("pool", 1, atVersion(in.version)),
		fmt.Sprintf("spec: {location: %q, template: {vmSize: %q}}", in.location, in.vmSize))
	pool.NeverJoin()
	expectInstances := func(n int) {
		GinkgoHelper()
		Eventually(ctx, func() []string {
			return fixture.Fresh(s.Fixture, pool.AzureMachinePool).Spec.ProviderIDList
		}).Should(HaveLen(n))
		s.expectReady(ctx, pool.AzureMachinePool)
		Eventually(ctx, subscription.List).WithArguments(pool.ScaleSet + "/virtualMachines").Should(HaveLen(n))
	}
	s.expectReady(ctx, cluster, pool.AzureMachinePool)
	s.expectBuilt(ctx, pool.ScaleSet)
	expectInstances(1)

	s.expectQuietRestart(ctx, cluster, pool.AzureMachinePool)

	for _, n := range []int{2, 1} {
		By(fmt.Sprint("scaling to ", n))
		s.Patch(pool.Owner, "spec: {replicas: %d}", n)
		expectInstances(n)
	}

	s.expectCleanDeletion(ctx, pool.AzureMachinePool, cluster)
})
