package harness_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("The garbage collector", func() {
	var namespace string
	BeforeEach(func(ctx SpecContext) {
		var err error
		namespace, err = server.NewNamespace(ctx, "garbage")
		Expect(err).NotTo(HaveOccurred())
	})

	create := func(ctx context.Context, name string, owners ...*corev1.ConfigMap) *corev1.ConfigMap {
		GinkgoHelper()
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		for _, owner := range owners {
			object.OwnerReferences = append(object.OwnerReferences, metav1.OwnerReference{
				APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID, BlockOwnerDeletion: new(true),
			})
		}
		Expect(server.Client.Create(ctx, object)).To(Succeed())
		return object
	}
	live := func(ctx context.Context, object client.Object) (client.Object, error) {
		return object, server.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	gone := func(ctx context.Context, object client.Object) bool {
		_, err := live(ctx, object)
		return apierrors.IsNotFound(err)
	}
	setFinalizers := func(ctx context.Context, object client.Object, finalizers ...string) {
		GinkgoHelper()
		object.SetFinalizers(finalizers)
		Expect(server.Client.Update(ctx, object)).To(Succeed())
	}

	It("deletes what has lost every owner, and keeps what has one left", func(ctx SpecContext) {
		owner, other := create(ctx, "owner"), create(ctx, "other")
		grandchild := create(ctx, "grandchild", create(ctx, "child", owner))
		shared := create(ctx, "shared", owner, other)

		Expect(server.Client.Delete(ctx, owner)).To(Succeed())

		Eventually(gone).WithArguments(ctx, grandchild).Should(BeTrue())
		Eventually(live).WithArguments(ctx, shared).
			Should(HaveField("OwnerReferences", ConsistOf(HaveField("Name", "other"))))
	})

	It("holds an owner that is deleted in the foreground until its dependents have gone", func(ctx SpecContext) {
		owner := create(ctx, "owner")
		child := create(ctx, "child", owner)
		setFinalizers(ctx, child, "capaz.test/hold")

		Expect(server.Client.Delete(ctx, owner, client.PropagationPolicy(metav1.DeletePropagationForeground))).
			To(Succeed())

		Eventually(live).WithArguments(ctx, child).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Consistently(gone, "500ms").WithArguments(ctx, owner).Should(BeFalse())
		setFinalizers(ctx, child)
		Eventually(gone).WithArguments(ctx, owner).Should(BeTrue())
	})

	It("orphans dependents on request", func(ctx SpecContext) {
		owner := create(ctx, "owner")
		child := create(ctx, "child", owner)

		Expect(server.Client.Delete(ctx, owner, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())

		Eventually(gone).WithArguments(ctx, owner).Should(BeTrue())
		Expect(live(ctx, child)).To(HaveField("OwnerReferences", BeEmpty()))
	})

	It("removes a namespace once finalizers let its content go", func(ctx SpecContext) {
		held := create(ctx, "held")
		setFinalizers(ctx, held, "capaz.test/hold")
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "not-followed"}}
		Expect(server.Client.Create(ctx, account)).To(Succeed())
		object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}

		Expect(server.Client.Delete(ctx, object)).To(Succeed())

		Eventually(live).WithArguments(ctx, held).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Consistently(gone, "500ms").WithArguments(ctx, object).Should(BeFalse())
		setFinalizers(ctx, held)
		Eventually(gone).WithArguments(ctx, object).Should(BeTrue())
		Expect(gone(ctx, account)).To(BeTrue())
	})
})
