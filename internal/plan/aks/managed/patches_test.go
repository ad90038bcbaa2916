package managed_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("The inputs of a control plane's patches", func() {
	first := aso.Store{Kind: aso.SecretKind, Name: "first"}
	second := aso.Store{Kind: aso.SecretKind, Name: "second"}
	found := func(value string) managed.Input { return managed.Input{Data: map[string]string{"key": value}} }
	var c managed.ControlPlane
	BeforeEach(func() {
		c = NewControlPlane("")
		c.Object.Spec.ASOManagedClusterPatches = []string{
			"spec: {windowsProfile: {adminPassword: {name: first, key: key}}}",
			"spec: {servicePrincipalProfile: {secret: {name: second, key: key}}}",
		}
		c.Inputs = map[aso.Store]managed.Input{}
	})

	It("are asked for until all have been read, and then go into the request", func() {
		Expect(c.UnreadInputs()).To(ConsistOf(first))
		c.Inputs[first] = found("one")
		Expect(c.UnreadInputs()).To(ConsistOf(second))
		c.Inputs[second] = found("two")
		Expect(c.UnreadInputs()).To(BeEmpty())

		body := Want(ControlPlaneGraph(c, NewAzure("demo")), arm.ManagedClusters, "plane")
		Expect(At(body, "properties.windowsProfile.adminPassword")).To(Equal("one"))
		Expect(At(body, "properties.servicePrincipalProfile.secret")).To(Equal("two"))
	})

	DescribeTable("stop the graph, but neither the check nor a deletion",
		func(input managed.Input, message string) {
			c.Inputs[first] = input
			azure := NewAzure("demo")
			Expect(c.UnreadInputs()).To(BeEmpty())
			Expect(c.Graph(azure)).Error().To(MatchError(ContainSubstring(message)))
			Expect(c.Check()).To(Succeed())
			Expect(c.Leftovers(false)(azure)).To(HaveField("Resources", ContainElement(graph.Resource{ID: c.ID()})))
		},
		Entry("if one does not exist", managed.Input{}, `waits for key "key" of Secret`),
		Entry("if one could not be read", managed.Input{Err: errors.New("forbidden")}, "forbidden"),
	)

	It("are not taken for absent if nobody has read them", func() {
		Expect(c.Graph(NewAzure("demo"))).Error().To(MatchError(ContainSubstring("was not read")))
	})
})
