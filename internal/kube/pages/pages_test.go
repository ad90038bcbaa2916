package pages_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/pages"
)

func TestPages(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pages")
}

var errExpired = errors.New("the list has expired")

// server has numbered Secrets in every namespace, and pages through them as an API server does.
type server struct {
	client.Reader
	secrets int
	// expires makes every page but the first fail.
	expires bool
}

func (s server) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked := new(client.ListOptions).ApplyOptions(options)
	first, _ := strconv.Atoi(asked.Continue)
	if s.expires && first > 0 {
		return errExpired
	}
	list := into.(*corev1.SecretList)
	end := min(first+int(asked.Limit), s.secrets)
	for n := first; n < end; n++ {
		meta := metav1.ObjectMeta{Namespace: asked.Namespace, Name: strconv.Itoa(n)}
		list.Items = append(list.Items, corev1.Secret{ObjectMeta: meta})
	}
	if end < s.secrets {
		list.Continue = strconv.Itoa(end)
	}
	return nil
}

var _ = Describe("Each", func() {
	DescribeTable("goes through every object once, with the caller's options", func(ctx SpecContext, count int) {
		seen := 0
		err := pages.Each(ctx, server{secrets: count}, &corev1.SecretList{}, func(obj client.Object) error {
			Expect(client.ObjectKeyFromObject(obj).String()).To(Equal("team/" + strconv.Itoa(seen)))
			seen++
			return nil
		}, client.InNamespace("team"))
		Expect(err).NotTo(HaveOccurred())
		Expect(seen).To(Equal(count))
	},
		Entry("of an empty list", 0),
		Entry("of one page", 250),
		Entry("of several pages", 501),
	)

	It("does not pass off a part of a list as the whole", func(ctx SpecContext) {
		accept := func(client.Object) error { return nil }
		err := pages.Each(ctx, server{secrets: 501, expires: true}, &corev1.SecretList{}, accept)
		Expect(err).To(MatchError(errExpired))
	})

	It("stops at the caller's first error", func(ctx SpecContext) {
		errEnough := errors.New("enough")
		seen := 0
		err := pages.Each(ctx, server{secrets: 501}, &corev1.SecretList{}, func(client.Object) error {
			seen++
			return errEnough
		})
		Expect(err).To(MatchError(errEnough))
		Expect(seen).To(Equal(1))
	})
})
