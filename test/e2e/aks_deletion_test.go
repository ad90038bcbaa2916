package e2e_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// aksLoader makes a fixture from some of CAPZ's templates.
type aksLoader = func(ctx context.Context, templates ...string) *aksFixture

var _ = DescribeTable("An AKS cluster of five pools whose group is deleted by hand always goes, and is never rebuilt",
	Label("full"),
	func(ctx SpecContext, template string, newAKSFixture aksLoader, reporting []string, reports int) {
		fixtures := make([]*aksFixture, 4)
		for i := range fixtures {
			f := newAKSFixture(ctx, template)
			for _, name := range []string{"pool2", "pool3", "pool4"} {
				ofThisPool := func(o *unstructured.Unstructured) bool { return strings.HasSuffix(o.GetName(), name) }
				f.objects = append(f.objects, f.template(template, "pool1", name).Where(ofThisPool)...)
			}
			f.start(ctx)
			fixtures[i] = f
		}
		for _, f := range fixtures {
			f.expectNodes(ctx, 2, 2, 2, 2, 2)
			f.Azure.ForgetRequests(f.subscription)
		}
		unnoticed, noticed, during, slowly := fixtures[0], fixtures[1], fixtures[2], fixtures[3]
		azure := unnoticed.Azure

		Expect(azure.Delete(unnoticed.group())).To(Succeed())
		Expect(azure.Delete(noticed.group())).To(Succeed())
		noticed.touch(ctx)
		Eventually(ctx, noticed.states(reporting...)).
			Should(And(HaveLen(reports), HaveEach(HavePrefix(infrav1.ResourceGoneReason))))
		firstDelete := azuresim.Match{Scope: during.subscription, Method: http.MethodDelete, Times: 1}
		azure.Before(firstDelete, func(azuresim.Request) { _ = azure.Delete(during.group()) })
		finish := must(azure.DeleteSlowly(slowly.group()))
		for _, f := range fixtures {
			f.remove(ctx)
		}
		Eventually(ctx, slowly.states("MachinePool")).Should(BeEmpty())
		finish()

		for _, f := range fixtures {
			f.expectGone(ctx)
			Expect(azure.Requests(f.subscription).Matching(azuresim.Match{Method: http.MethodPut})).To(BeEmpty())
		}
	},
	Entry("of the managed kinds", Label("managed"), "aks", newManagedFixture, managedKinds[1:], 6),
	Entry("of the ASO kinds", Label("aso"), "aks-aso", newASOFixture, asoKinds[:2], 2),
)
