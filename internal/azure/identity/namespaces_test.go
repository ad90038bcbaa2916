package identity_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

var _ = Describe("allowedNamespaces", func() {
	// The identity lives in "own"; only "labelled" has the label team=a.
	var namespaces map[string]string

	label := func(namespace, value string) {
		GinkgoHelper()
		object := &corev1.Namespace{}
		object.Name = namespace
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"team":%q}}}`, value)
		Expect(f.client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
	}
	// allow takes JSON, since a Go value cannot tell null from absent.
	allow := func(value string) *infrav1.AzureClusterIdentity {
		GinkgoHelper()
		return f.identity(infrav1.WorkloadIdentity, func(s *spec) {
			s.AllowedNamespaces = nil
			Expect(json.Unmarshal([]byte(value), &s.AllowedNamespaces)).To(Succeed())
		})
	}
	admitted := func() (names []string) {
		GinkgoHelper()
		for name, namespace := range namespaces {
			if _, err := f.resolveFrom(namespace); err != nil {
				Expect(err).To(block(infrav1.NamespaceNotAllowedByIdentityReason, "namespace "+namespace,
					"spec.allowedNamespaces"))
			} else {
				names = append(names, name)
			}
		}
		return names
	}

	BeforeEach(func() {
		namespaces = map[string]string{
			"own":      f.namespace,
			"plain":    f.newNamespace("plain"),
			"labelled": f.newNamespace("labelled"),
		}
		label(namespaces["labelled"], "a")
	})

	DescribeTable("admits", func(value string, want ...string) {
		allow(value)
		Expect(admitted()).To(ConsistOf(want))
	},
		func(value string, want ...string) string { return fmt.Sprintf("%v with %s", want, value) },
		Entry(nil, `null`),
		Entry(nil, `{}`, "own", "plain", "labelled"),
		Entry(nil, `{"list":null,"selector":null}`, "own", "plain", "labelled"),
		Entry(nil, `{"list":[]}`),
		Entry(nil, `{"selector":{}}`),
		Entry(nil, `{"list":["*"]}`),
		Entry(nil, `{"list":["plain"]}`, "plain"),
		Entry(nil, `{"list":["team-a"],"selector":{}}`, "own"),
		Entry(nil, `{"selector":{"matchLabels":{"team":"a"}}}`, "labelled"),
		Entry(nil, `{"selector":{"matchExpressions":[{"key":"team","operator":"DoesNotExist"}]}}`, "own", "plain"),
		Entry(nil, `{"list":["plain"],"selector":{"matchLabels":{"team":"a"}}}`, "plain", "labelled"),
		Entry(nil, `{"list":["plain"],"selector":{"matchExpressions":[{"key":"team","operator":"Like"}]}}`, "plain"),
	)

	It("admits none when it is left out", func() {
		f.identity(infrav1.WorkloadIdentity, func(s *spec) { s.AllowedNamespaces = nil })
		Expect(admitted()).To(BeEmpty())
	})

	It("is asked again for a namespace that has used the identity", func() {
		allow(`{"selector":{"matchLabels":{"team":"a"}}}`)
		Expect(admitted()).To(ConsistOf("labelled"))
		label(namespaces["labelled"], "b")
		Expect(admitted()).To(BeEmpty())
	})

	It("admits only the list where namespaces may not be read", func() {
		f.configure(func(o *identity.Options) { o.Namespaces = forbidden{} })
		allow(`{"list":["plain"],"selector":{"matchLabels":{"team":"a"}}}`)
		Expect(admitted()).To(ConsistOf("plain"))
		Expect(f.resolveFrom(namespaces["labelled"])).Error().
			To(MatchError(ContainSubstring("grant the manager get on namespaces")))
	})

	It("fails the identity's check when the selector is malformed", func() {
		object := allow(`{"selector":{"matchExpressions":[{"key":"team","operator":"Like"}]}}`)
		Expect(f.resolver.Check(ctx, object, f.secrets)).Error().
			To(block(infrav1.InvalidIdentityReason, "spec.allowedNamespaces.selector", "Like"))
	})
})
