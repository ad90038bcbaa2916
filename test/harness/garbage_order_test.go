package harness_test

import (
	"context"
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/garbage"
)

var _ = Describe("The sweep of a namespace", func() {
	// terminate deletes a new namespace, in which finalizers hold a Secret and a ConfigMap.
	terminate := func(ctx context.Context, order garbage.Order) (secret, configMap client.Object) {
		GinkgoHelper()
		namespace, err := server.NewNamespace(ctx, "order")
		Expect(err).NotTo(HaveOccurred())
		held := metav1.ObjectMeta{Namespace: namespace, Name: "held", Finalizers: []string{"capaz.test/hold"}}
		secret = &corev1.Secret{ObjectMeta: held}
		configMap = &corev1.ConfigMap{ObjectMeta: *held.DeepCopy()}
		Expect(server.Client.Create(ctx, secret)).To(Succeed())
		Expect(server.Client.Create(ctx, configMap)).To(Succeed())
		Expect(garbage.SetOrder(ctx, server.Client, namespace, order)).To(Succeed())
		object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
		Expect(server.Client.Delete(ctx, object)).To(Succeed())
		return secret, configMap
	}
	marked := func(ctx context.Context, object client.Object) (bool, error) {
		err := server.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		return object.GetDeletionTimestamp() != nil, err
	}
	// firstKind goes by resource versions, which count the writes of all kinds in one etcd.
	firstKind := func(ctx context.Context, order garbage.Order) string {
		GinkgoHelper()
		secret, configMap := terminate(ctx, order)
		markedAt := func(object client.Object) int {
			Eventually(marked).WithArguments(ctx, object).Should(BeTrue())
			version, err := strconv.Atoi(object.GetResourceVersion())
			Expect(err).NotTo(HaveOccurred())
			return version
		}
		if markedAt(secret) < markedAt(configMap) {
			return "Secret"
		}
		return "ConfigMap"
	}

	const brief = 300 * time.Millisecond
	DescribeTable("takes the kinds in order, and does not wait for finalizers",
		func(ctx SpecContext, order garbage.Order, first string) {
			Expect(firstKind(ctx, order)).To(Equal(first))
		},
		func(order garbage.Order, _ string) string { return fmt.Sprintf("%+v", order) },
		// No ServiceAccount is there. The pause after that kind lets the collector see the other two.
		Entry(nil, garbage.Order{Seed: 1, First: []string{"ServiceAccount"}, Pause: brief}, "Secret"),
		Entry(nil, garbage.Order{Seed: 4, First: []string{"ServiceAccount"}, Pause: brief}, "ConfigMap"),
		Entry(nil, garbage.Order{Seed: 1, First: []string{"ConfigMap", "Secret"}}, "ConfigMap"),
		Entry(nil, garbage.Order{Seed: 4, First: []string{"Secret"}}, "Secret"),
	)

	It("pauses between kinds, and holds up no other namespace", func(ctx SpecContext) {
		secret, configMap := terminate(ctx, garbage.Order{First: []string{"Secret"}, Pause: time.Hour})
		Eventually(marked).WithArguments(ctx, secret).Should(BeTrue())

		firstKind(ctx, garbage.Order{})
		Expect(marked(ctx, configMap)).To(BeFalse())
	})
})
