package managed_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("An AzureManagedMachinePool", func() {
	DescribeTable("is refused",
		func(field, spec string) {
			_, err := NewAgentPool(NewControlPlane(""), "mode: User, "+spec).Check()
			ExpectRefusal(err, field)
		},
		func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },
		Entry(nil, "spec.sku", ""),
		Entry(nil, "spec.name", "sku: a, name: my-pool"),
		Entry(nil, "at most 6", "sku: a, name: windows, osType: Windows"),
		Entry(nil, "spec.scaling", "sku: a, scaling: {}"),
		Entry(nil, "spec.nodeLabels", "sku: a, nodeLabels: {kubernetes.azure.com/mode: system}"),
		Entry(nil, "spec.spotMaxPrice", "sku: a, spotMaxPrice: 0"),
		Entry(nil, "spec.nodePublicIPPrefixID", "sku: a, nodePublicIPPrefixID: a"),
		Entry(nil, "allowedUnsafeSysctls[0]", "sku: a, kubeletConfig: {allowedUnsafeSysctls: [vm.swappiness]}"),
		Entry(nil, "netIpv4IPLocalPortRange",
			"sku: a, linuxOSConfig: {sysctls: {netIpv4IPLocalPortRange: 1024 40000 5}}"),
	)

	It("keeps its version while the control plane is behind, and says what it waits for", func() {
		c := NewControlPlane("")
		azure := NewAzure("demo")
		pool := NewAgentPool(c, "mode: User, sku: a")
		azure.Seed(c.ID(), "properties: {currentKubernetesVersion: 1.33.0}")
		Expect(pool.Graph(azure)).Error().To(MatchError(ContainSubstring("upgrade the control plane first")))

		azure.Seed(pool.ID(), "properties: {orchestratorVersion: 1.33.0}")
		g, err := pool.Graph(azure)
		Expect(err).NotTo(HaveOccurred())
		Expect(g.Held).To(HaveField("Reason", infrav1.WaitingForControlPlaneReason))
		Expect(WantAt(g, arm.AgentPools, "pool", "properties.orchestratorVersion")).To(Equal("1.33.0"))
	})

	It("keeps its name once Azure has it, since another would delete its nodes", func() {
		c := NewControlPlane("")
		azure := NewAzure("demo")
		azure.Seed(c.ID(), "properties: {currentKubernetesVersion: 1.34.1}")
		g, err := NewAgentPool(c, "mode: User, sku: a, name: old").Graph(azure)
		Expect(err).NotTo(HaveOccurred())
		azure.Build(g)

		renamed := NewAgentPool(c, "mode: User, sku: a, name: new")
		renamed.Defaults = g.Defaults
		_, err = renamed.Graph(azure)
		ExpectRefusal(err, "spec.name", `"old"`)
	})
})
