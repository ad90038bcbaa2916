package handback

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

var _ = Describe("A cluster template that states no range for the bastion", func() {
	const ofCAPZ = "{cidrBlocks: [10.255.255.224/27]}"

	// completed returns its plan, after those of clusters that were made from it and have these bastion subnets.
	completed := func(subnets ...string) *objectPlan {
		GinkgoHelper()
		s := newState()
		s.classes[client.ObjectKey{Namespace: "team", Name: "demo"}] = client.ObjectKey{Namespace: "team"}
		for _, subnet := range subnets {
			spec := cluster("bastionSpec: {azureBastion: {subnet: " + subnet + "}}")
			clone := planned(infrav1.AzureClusterKind, "demo", spec, nil).stored
			migrate.Annotate(clone, clusterv1.TemplateClonedFromNameAnnotation, "template")
			Expect(s.planObject(clone)).Error().NotTo(HaveOccurred())
		}
		p, err := s.planObject(planned(infrav1.AzureClusterTemplateKind, "template", `spec: {template: {spec: {
			bastionSpec: {azureBastion: {}},
			networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}}}}`, nil).stored)
		Expect(err).NotTo(HaveOccurred())
		return p
	}
	rangesIn := func(p *objectPlan) any {
		return jsondoc.Get(p.wanted.Object, templateSpec+".bastionSpec.azureBastion.subnet.cidrBlocks")
	}

	It("gets the one that its clusters have, or else CAPZ's", func() {
		Expect(rangesIn(completed("{}", "{}"))).To(ConsistOf("10.255.255.192/26"))
		Expect(rangesIn(completed(ofCAPZ))).To(ConsistOf("10.255.255.224/27"))
		Expect(rangesIn(completed())).To(ConsistOf("10.255.255.224/27"))
	})

	It("is a stop if they have different ones", func() {
		Expect(completed("{}", ofCAPZ).stops).To(stopAt("its clusters have different ones"))
	})
})
