package api_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

var _ = Describe("status.failureDomains", func() {
	const (
		asMap  = `{"1": {"controlPlane": true}, "2": {"attributes": {"a": "b"}}}`
		asList = `[{"name": "1", "controlPlane": true}, {"name": "2", "attributes": {"a": "b"}}]`
	)
	zones := []infrav1.FailureDomain{
		{Name: "1", ControlPlane: true}, {Name: "2", Attributes: map[string]string{"a": "b"}},
	}

	DescribeTable("is read in one shape and written in the other",
		func(ctx SpecContext, stored string, read, write infrav1.FailureDomainsShape, written string) {
			object := create(ctx, cluster, ``)
			setStatus(ctx, object, "failureDomains: "+stored)
			var typed infrav1.AzureCluster
			Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), &typed)).To(Succeed())
			Expect(typed.Status.FailureDomains).To(Equal(infrav1.FailureDomains{Shape: read, Items: zones}))
			Expect(typed.Status.FailureDomains.Names()).To(Equal([]string{"1", "2"}))

			patch := client.MergeFrom(typed.DeepCopy())
			typed.Status.FailureDomains.Shape = write
			Expect(kube.Status().Patch(ctx, &typed, patch)).To(Succeed())
			Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
			Expect(json.Marshal(object.Object["status"].(map[string]any)["failureDomains"])).To(MatchJSON(written))
			Expect(object.GetManagedFields()).To(HaveLen(2), "the spec and the status keep their owners")
		},
		Entry("from a map", asMap, infrav1.FailureDomainsMap, infrav1.FailureDomainsList, asList),
		Entry("from a list", asList, infrav1.FailureDomainsList, infrav1.FailureDomainsMap, asMap),
	)

	DescribeTable("cannot make a cluster unreadable", func(ctx SpecContext, stored string, names []string) {
		object := create(ctx, cluster, ``)
		setStatus(ctx, object, "ready: true, failureDomains: "+stored)
		var typed infrav1.AzureCluster
		Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), &typed)).To(Succeed())
		Expect(typed.Status.Ready).To(BeTrue())
		Expect(typed.Status.FailureDomains.Names()).To(Equal(names))
	},
		Entry("as a string", `zones`, nil),
		Entry("as a number", `3`, nil),
		Entry("as a map of the wrong things", `{a: 1, b: {controlPlane: maybe}}`, []string{"a", "b"}),
		Entry("as a list of the wrong things", `[1, {name: 2}, {name: a, attributes: []}]`, []string{"a"}),
	)
})

var _ = Describe("The Go types", func() {
	type withStatus interface {
		client.Object
		GetConditions() []infrav1.Condition
		SetConditions([]infrav1.Condition)
		SetObservedGeneration(int64)
	}

	DescribeTable("show a new object as not yet observed, and then carry its conditions",
		func(ctx SpecContext, kind, spec string, typed withStatus) {
			object := create(ctx, kind, spec)
			key := client.ObjectKeyFromObject(object)
			Expect(kube.Get(ctx, key, object)).To(Succeed())
			Expect(object.Object["status"]).To(Equal(map[string]any{"observedGeneration": int64(-1)}))

			ready := infrav1.Condition{
				Type:               infrav1.ReadyCondition,
				Status:             metav1.ConditionTrue,
				ObservedGeneration: 1,
				LastTransitionTime: metav1.Unix(1e9, 0),
			}
			Expect(kube.Get(ctx, key, typed)).To(Succeed())
			typed.SetConditions([]infrav1.Condition{ready})
			typed.SetObservedGeneration(1)
			Expect(kube.Status().Update(ctx, typed)).To(Succeed())
			Expect(typed.GetConditions()).To(ConsistOf(ready))
			Expect(kube.Get(ctx, key, object)).To(Succeed())
			Expect(object.Object["status"]).To(HaveKeyWithValue("observedGeneration", int64(1)))
		},
		Entry("for a cluster", cluster, ``, &infrav1.AzureCluster{}),
		Entry("for a machine", machine, ``, &infrav1.AzureMachine{}),
		Entry("for an identity", identity,
			`type: WorkloadIdentity, tenantID: t, clientID: c`, &infrav1.AzureClusterIdentity{}),
	)

	DescribeTable("keep the empty values that mean something", func(kind, spec string) {
		object := newObject(kind, spec)
		typed, err := kube.Scheme().New(object.GroupVersionKind())
		Expect(err).NotTo(HaveOccurred())
		convert(object, typed)
		var after map[string]any
		convert(typed.DeepCopyObject(), &after)
		Expect(after).To(Equal(object.Object))
	},
		Entry("no namespace", identity, `type: a, tenantID: t, clientID: c, allowedNamespaces: {list: []}`),
		Entry("no namespace, by selector", identity,
			`type: a, tenantID: t, clientID: c, allowedNamespaces: {selector: {}}`),
		Entry("every namespace", identity, `type: a, tenantID: t, clientID: c, allowedNamespaces: {}`),
		Entry("of a cluster", cluster,
			`controlPlaneEnabled: false, bastionSpec: {azureBastion: {}},
			networkSpec: {nodeOutboundLB: {frontendIPsCount: 0}}`),
		Entry("of a machine", machine,
			`failureDomain: "", spotVMOptions: {}, disableVMBootstrapExtension: false,
			dataDisks: [{nameSuffix: a, diskSizeGB: 4, lun: 0}]`),
	)
})
