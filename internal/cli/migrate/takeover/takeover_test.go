package takeover

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// These specs cover the decisions that need no API server. test/cli/takeover runs the command against one.
func TestTakeover(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Takeover")
}

// parse takes the fields of an object other than its apiVersion.
func parse(fields string) *object {
	GinkgoHelper()
	objects, err := manifest.Parse([]byte("{apiVersion: example.com/v1, " + fields + "}"))
	Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

var _ = DescribeTable("The manager's arguments", func(capz, capaz, merged string) {
	Expect(mergeArgs(strings.Fields(capz), strings.Fields(capaz))).To(Equal(strings.Fields(merged)))
},
	Entry("keep the user's values", "--v=4", "--v=0", "--v=4"),
	Entry("gain those that only capaz has", "--v=4", "--leader-elect", "--v=4 --leader-elect"),
	Entry("end with capaz's health address", "--health-addr=:1", "--health-addr=:2",
		"--health-addr=:1 --health-addr=:2"),
	Entry("do not repeat the same health address", "--health-addr=:1", "--health-addr=:1", "--health-addr=:1"),
)

var _ = DescribeTable("The release of an image", func(image, release string) {
	Expect(releaseOf(image)).To(Equal(release))
},
	Entry("is its tag", "example.com/capaz:v2.3.1@sha256:00", "v2.3.1"),
	Entry("gains a v", "example.com/capaz:2.3.1", "v2.3.1"),
	Entry("is the first for a tag that is no version", "example.com/capaz:dev", firstRelease),
	Entry("is the first for a version of CAPZ's", "example.com/capaz:v1.26.0", firstRelease),
)

var _ = DescribeTable("The program that deploys a manager", func(metadata, deployer string) {
	Expect(deployerOf(parse("kind: Deployment, metadata: {" + metadata + "}"))).To(Equal(deployer))
},
	Entry("is none without a mark", "labels: {app: capz}", ""),
	Entry("is an operator", "ownerReferences: [{kind: Provider, name: azure}]", "the operator of Provider azure"),
	Entry("is Flux", "labels: {helm.toolkit.fluxcd.io/name: capz}", "Flux"),
	Entry("is Argo CD", "annotations: {argocd.argoproj.io/tracking-id: capz}", "Argo CD"),
)

var _ = It("ASO objects are deleted a namespace at a time, and before their owners", func() {
	owned := func(namespace, name, owner string) asoObject {
		return asoObject{object: parse(fmt.Sprintf(
			"kind: Any, metadata: {namespace: %s, name: %s, uid: %[2]s, ownerReferences: [{uid: %s}]}",
			namespace, name, owner))}
	}
	var names []string
	for _, o := range dependentsFirst([]asoObject{
		owned("b", "other", "cluster"),
		owned("a", "group", "cluster"),
		owned("a", "subnet", "network"),
		owned("a", "network", "group"),
	}) {
		names = append(names, o.GetName())
	}
	Expect(names).To(Equal([]string{"subnet", "network", "group", "other"}))
})

var _ = Describe("The resource of an ASO object", func() {
	const (
		owned    = "{" + graph.ClusterTagPrefix + "demo: owned}"
		untagged = "{}"
	)
	group := arm.GroupID("11111111-2222-3333-4444-555555555555", "demo")
	subnet := group.Child(arm.Networks, "theirs").Child(arm.Subnets, "nodes")
	aksCluster := group.Child(arm.ManagedClusters, "demo")

	// inspect returns whether the resource is to be recorded, and the stops.
	inspect := func(id arm.ID, tags string, policy aso.Policy) (bool, migrate.Stops) {
		o := asoObject{
			object: parse(fmt.Sprintf("kind: Any, metadata: {name: a}, status: {id: %s, tags: %s}", id, tags)),
			owner: parse("kind: AzureCluster, metadata: {labels: {" + capi.ClusterNameLabel + ": demo}}, " +
				"spec: {networkSpec: {subnets: [{privateEndpoints: [{name: Listed}]}]}}"),
		}
		in := &inspector{takeover: &takeover{}, state: &state{}}
		in.policies = map[*object]aso.Policy{o.object: policy}
		_, listed := in.entryFor(o)
		return listed, in.stops
	}

	DescribeTable("is taken over", func(id arm.ID, tags string, policy aso.Policy, recorded bool) {
		listed, stops := inspect(id, tags, policy)
		Expect(stops).To(BeEmpty())
		Expect(listed).To(Equal(recorded))
	},
		Entry("as the cluster's own group", group, owned, aso.PolicyManage, true),
		Entry("as someone else's group", group, untagged, aso.PolicySkip, false),
		Entry("as a subnet that CAPZ made in someone's network", subnet, untagged, aso.PolicyManage, true),
		Entry("as someone else's subnet", subnet, untagged, aso.PolicySkip, false),
		Entry("as an endpoint in the spec", group.Child(arm.PrivateEndpoints, "listed"), owned, aso.PolicyManage, true),
		Entry("as an AKS cluster without the tag", aksCluster, untagged, aso.PolicyManage, true),
	)

	DescribeTable("stops the takeover", func(id arm.ID, tags string, policy aso.Policy, problem string) {
		_, stops := inspect(id, tags, policy)
		Expect(stops).To(ConsistOf(HaveField("Problem", ContainSubstring(problem))))
	},
		Entry("if CAPZ would delete it without the tag", group, untagged, aso.PolicyManage, "which capaz would leave"),
		Entry("if CAPZ would keep it despite the tag", group, owned, aso.PolicyDetachOnDelete,
			"which capaz would delete"),
		Entry("if it is an endpoint that has left the spec",
			group.Child(arm.PrivateEndpoints, "old"), owned, aso.PolicyManage, "has left the spec"),
		Entry("if it is an AKS cluster that CAPZ would keep", aksCluster, owned, aso.PolicySkip, "policy skip"),
	)
})

var _ = DescribeTable("capaz would adopt the resource of a user's ASO object", func(kind, fields string, adopts bool) {
	obj := parse("kind: " + kind + ", metadata: {name: aks, labels: {" + capi.ClusterNameLabel + ": demo}}")
	Expect(wouldAdopt(obj, asoObject{object: parse(fields)})).To(Equal(adopts))
},
	Entry("by the cluster's tag", infrav1.AzureClusterKind,
		"kind: ResourceGroup, status: {tags: {"+graph.ClusterTagPrefix+"demo: owned}}", true),
	Entry("not by another cluster's tag", infrav1.AzureClusterKind,
		"kind: ResourceGroup, status: {tags: {"+graph.ClusterTagPrefix+"other: owned}}", false),
	Entry("by an AKS cluster's name", infrav1.AzureManagedControlPlaneKind,
		"kind: "+aso.ClusterKind+", metadata: {name: aks}", true),
	Entry("by a pool's name", infrav1.AzureManagedMachinePoolKind,
		"kind: "+aso.PoolKind+", metadata: {name: aks}", true),
	Entry("not from another namespace", infrav1.AzureManagedMachinePoolKind,
		"kind: "+aso.PoolKind+", metadata: {namespace: other, name: aks}", false),
)

var _ = It("Turning back puts a subnet in someone's network under manage, unless a handback left it to CAPZ", func() {
	subnet := arm.GroupID("11111111-2222-3333-4444-555555555555", "theirs").
		Child(arm.Networks, "net").Child(arm.Subnets, "nodes")
	o := asoObject{
		object: parse(fmt.Sprintf("kind: Any, metadata: {annotations: {%s: skip}}, status: {id: %s}",
			aso.PolicyAnnotation, subnet)),
		owner: parse("kind: AzureCluster, metadata: {namespace: team, name: demo}"),
	}
	r := &record.Record{}
	r.Inherit(record.Entry{ID: subnet, Guest: true})
	Expect(record.Write(o.owner, r)).To(Succeed())
	Expect(o.isDisowned()).To(BeTrue())

	migrate.MarkHandedBack(r)
	Expect(record.Write(o.owner, r)).To(Succeed())
	Expect(o.isDisowned()).To(BeFalse())
})
