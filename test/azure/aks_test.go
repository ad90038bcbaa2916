package azure_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// aks is a cluster of either API, with one pool named system.
type aks struct {
	cluster, plane, pool conditions.Object
	providerIDs          func() []string
	// tag adds tags, which are the inside of a YAML flow mapping, to the AKS cluster.
	tag func(tags string)
}

func managedAKS(s *scenario) aks {
	owner := s.ManagedOwner()
	pool := s.ManagedPool("system", infrav1.PoolModeSystem, fmt.Sprintf("spec: {sku: %q}", in.vmSize))
	s.Patch(s.Owner("MachinePool", pool.Name), "%s", atVersion(in.aksVersion))
	plane := s.ManagedControlPlane(owner,
		fmt.Sprintf("spec: {version: %q, location: %q, additionalTags: {%s}}", in.aksVersion, in.location, s.tags))
	return aks{
		cluster: s.ManagedCluster(owner), plane: plane, pool: pool,
		providerIDs: func() []string { return fixture.Fresh(s.Fixture, pool).Spec.ProviderIDList },
		tag:         func(tags string) { s.Patch(plane, "spec: {additionalTags: {%s}}", tags) },
	}
}

func asoAKS(s *scenario) aks {
	managedCluster := func(tags string) string {
		return fixture.Manifest("ManagedCluster", s.Name, fmt.Sprintf(
			"owner: {name: %s}, location: %q, dnsPrefix: %[1]s, identity: {type: SystemAssigned}, tags: {%[3]s}",
			s.Name, in.location, tags))
	}
	owner := s.ASOOwner()
	pool := s.ASOPool("system", fixture.Resources(fixture.Manifest("ManagedClustersAgentPool", "system", fmt.Sprintf(
		"owner: {name: %s}, azureName: system, mode: System, type: VirtualMachineScaleSets, vmSize: %q",
		s.Name, in.vmSize))))
	s.Patch(s.Owner("MachinePool", pool.Name), "%s", atVersion(in.aksVersion))
	plane := s.ASOControlPlane(owner, fmt.Sprintf("spec: {version: %q}", in.aksVersion),
		fixture.Resources(managedCluster(s.tags)))
	group := fixture.Manifest("ResourceGroup", s.Name, fmt.Sprintf("location: %q, tags: {%s}", in.location, s.tags))
	return aks{
		cluster: s.ASOCluster(owner, fixture.Resources(group)), plane: plane, pool: pool,
		providerIDs: func() []string { return fixture.Fresh(s.Fixture, pool).Spec.ProviderIDList },
		tag:         func(tags string) { s.SetResources(plane, managedCluster(s.tags+", "+tags)) },
	}
}

var _ = DescribeTable("runs an AKS cluster", func(ctx context.Context, create func(*scenario) aks) {
	s := newScenario(ctx)
	a := create(s)
	s.expectReady(ctx, a.cluster, a.plane, a.pool)
	s.expectBuilt(ctx, s.AKS(), s.AgentPool("system"))
	Eventually(ctx, a.providerIDs).Should(HaveLen(1))
	kubeconfig := fixture.Fresh(s.Fixture, &corev1.Secret{ObjectMeta: s.Named(s.Name + "-kubeconfig")}).Data["value"]
	Expect(fixture.Must(clientcmd.RESTConfigFromKubeConfig(kubeconfig)).Host).
		To(ContainSubstring("//%s", fixture.Must(inAzure(s.AKS(), "properties.fqdn")(ctx))))

	s.expectQuietRestart(ctx, a.cluster, a.plane, a.pool)

	By("adding a node and a tag")
	s.Patch(s.Owner("MachinePool", a.pool.GetName()), "spec: {replicas: 2}")
	a.tag("team: blue")
	s.expectReady(ctx, a.plane, a.pool)
	Eventually(ctx, a.providerIDs).Should(HaveLen(2))
	Eventually(ctx, inAzure(s.AgentPool("system"), "properties.count")).Should(BeEquivalentTo(2))
	Eventually(ctx, inAzure(s.AKS(), "tags.team")).Should(Equal("blue"))

	s.expectCleanDeletion(ctx, a.pool, a.plane, a.cluster)
},
	Entry("of the managed kinds", Label("aks-typed", "full"), managedAKS),
	Entry("of the ASO kinds", Label("aks-inline", "full"), asoAKS),
)
