package crds_test

import (
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// This suite runs under the race detector, so this spec has several workers hold and release the same Secrets.
var _ = Describe("ASO credentials that several clusters share", Label("aso"), func() {
	const clusterCount = 6
	var (
		t           *tenant
		asoCRDs     env.CRDs
		credentials []*corev1.Secret
		clusters    []*infrav1.AzureASOManagedCluster
	)
	groupWith := func(name string, credential *corev1.Secret) string {
		return fixture.Manifest("ResourceGroup", name, "location: westus2", "credential-from: "+credential.Name)
	}
	held := func() (names []string) {
		for _, credential := range credentials {
			if len(fixture.Fresh(t.Fixture, credential).Finalizers) > 0 {
				names = append(names, credential.Name)
			}
		}
		return names
	}
	// The clusters have no control plane, so waiting for that is as far as they get.
	expectReconciled := func() {
		GinkgoHelper()
		for _, c := range clusters {
			t.ExpectUnready(c, infrav1.WaitingForControlPlaneReason)
		}
	}

	BeforeEach(func() {
		asoCRDs = fixture.OwnCRDs().Only(infrav1.AzureASOManagedClusterKind)
		install(asoCRDs)
		DeferCleanup(func() error { return server.RemoveCRDs(ctx, asoCRDs) })
		t = newTenant(shippedRoles, func(o *manager.Options) {
			o.Features.ASOAPI = true
			o.ClusterWorkers = clusterCount
		})
		credentials = []*corev1.Secret{t.ASOCredential("a"), t.ASOCredential("b"), t.ASOCredential("c")}
		clusters = nil
		// The controllers find all clusters at once when they start.
		t.WhileStopped(func() {
			for i := range clusterCount {
				own := t.In(t.Namespace, t.Subscription, fmt.Sprint("demo-", i))
				manifests := fixture.Resources(groupWith(own.Name, credentials[i%len(credentials)]))
				clusters = append(clusters, own.ASOCluster(own.ASOOwner(), manifests))
			}
		})
	})

	It("are held for as long as any cluster uses them, while all change theirs at once", func() {
		expectReconciled()
		Eventually(held).Should(ConsistOf("a", "b", "c"))

		By("moving every cluster from one credential to the next, and at last to a or b")
		var edits sync.WaitGroup
		for i, c := range clusters {
			edits.Go(func() {
				defer GinkgoRecover()
				for _, next := range []int{(i + 1) % 3, (i + 2) % 3, i % 2} {
					t.SetResources(c, groupWith(c.Name, credentials[next]))
				}
			})
		}
		edits.Wait()
		expectReconciled()
		Eventually(held).Should(ConsistOf("a", "b"))

		By("deleting the users of a, and a itself, while Azure is slow")
		slow := t.Azure.Hold(azuresim.Match{Scope: t.Subscription, Method: http.MethodDelete})
		usersOfA := []client.Object{clusters[0], clusters[2], clusters[4]}
		for _, user := range usersOfA {
			t.Remove(t.Owner(cluster, user.GetName()))
		}
		Eventually(slow.Hits).Should(Equal(len(usersOfA)))
		t.Remove(credentials[0])
		Consistently(held).Should(ConsistOf("a", "b"))
		slow.Lift()
		t.ExpectGone(append(usersOfA, credentials[0])...)
		Expect(t.Azure.List(t.Subscription)).To(HaveLen(clusterCount - len(usersOfA)))

		By("deleting the CRD, which releases b and leaves Azure alone")
		t.Azure.ForgetRequests(t.Subscription)
		Expect(server.RemoveCRDs(ctx, asoCRDs)).To(Succeed())
		credentials = credentials[1:]
		Eventually(held).Should(BeEmpty())
		Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
	})
})
