package e2e_test

import (
	"context"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = DescribeTable("An AKS cluster of five pools always goes, and is never rebuilt, when its group is deleted by hand",
	func(ctx SpecContext, template string, newAKSSite func(context.Context, ...string) *aksSite, reporting []string, reports int) {
		sites := make([]*aksSite, 4)
		for i := range sites {
			s := newAKSSite(ctx, template)
			for _, name := range []string{"pool2", "pool3", "pool4"} {
				s.objects = append(s.objects, slices.DeleteFunc(s.load(shared.Path("capz", "templates", template+".yaml"), "pool1", name),
					func(o *unstructured.Unstructured) bool { return !strings.HasSuffix(o.GetName(), name) })...)
			}
			sites[i] = s
		}
		startTogether(ctx, sites...)
		for _, s := range sites {
			s.expectNodes(ctx, 2, 2, 2, 2, 2)
			s.Azure.ForgetRequests(s.subscription)
		}
		unnoticed, noticed, during, slowly := sites[0], sites[1], sites[2], sites[3]
		azure := unnoticed.Azure

		Expect(azure.Delete(unnoticed.group())).To(Succeed())
		Expect(azure.Delete(noticed.group())).To(Succeed())
		noticed.touch(ctx)
		Eventually(ctx, noticed.states(reporting...)).Should(And(HaveLen(reports), HaveEach(HavePrefix(infrav1.ResourceGoneReason))))
		azure.Before(azuresim.Match{Scope: during.subscription, Method: http.MethodDelete, Times: 1}, func(azuresim.Request) { _ = azure.Delete(during.group()) })
		finish := must(azure.DeleteSlowly(slowly.group()))
		for _, s := range sites {
			s.remove(ctx)
		}
		Eventually(ctx, slowly.states("MachinePool")).Should(BeEmpty())
		finish()

		for _, s := range sites {
			s.expectEnd(ctx)
			Expect(azure.Requests(s.subscription).Matching(azuresim.Match{Method: http.MethodPut})).To(BeEmpty())
		}
	},
	Entry("through the typed API", Label("managed"), "aks", newTypedSite, typedKinds[1:], 6),
	Entry("through the inline API", Label("inline"), "aks-aso", newInlineSite, inlineKinds[:2], 2),
)
