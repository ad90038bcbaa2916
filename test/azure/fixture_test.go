package azure_test

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azure"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// scenario is a fixture with a manager and a resource group of its own. The scenario plays Cluster API's part.
type scenario struct {
	*fixture.Fixture
	manager *process.Manager
	// tags are those of every resource, as the inside of a YAML flow mapping.
	tags string
}

func newScenario(ctx context.Context) *scenario {
	GinkgoHelper()
	s := &scenario{
		Fixture: suite.In(fixture.Must(suite.NewNamespace(ctx, "azure")), in.SubscriptionID, azure.NewName()),
		tags:    fmt.Sprintf("%s: %q", azure.Mark, azure.Stamp(time.Now())),
	}
	By("working in resource group " + s.Name)
	s.manager = fixture.Must(process.Start(ctx, suite.Account, in.environ, "--namespace="+s.Namespace,
		"--reconciler-requeue="+in.requeue.String()))
	// After Ctrl-C, Ginkgo gives a clean-up without a timeout only 30 s.
	DeferCleanup(s.end, NodeTimeout(in.timeout))

	fixture.Create(s.Fixture, &corev1.Secret{ObjectMeta: s.Named("aso-credential"), StringData: map[string]string{
		"AZURE_SUBSCRIPTION_ID": in.SubscriptionID, "AZURE_TENANT_ID": in.TenantID, "AZURE_CLIENT_ID": in.ClientID,
		"AZURE_CLIENT_SECRET": in.ClientSecret, "clientSecret": in.ClientSecret,
	}})
	fixture.Create(s.Fixture, &infrav1.AzureClusterIdentity{
		ObjectMeta: s.Named("identity"),
		Spec: infrav1.AzureClusterIdentitySpec{
			Type:              infrav1.ServicePrincipal,
			TenantID:          in.TenantID,
			ClientID:          in.ClientID,
			ClientSecret:      infrav1.SecretReference{Name: "aso-credential"},
			AllowedNamespaces: &infrav1.AllowedNamespaces{},
		},
	})
	// The VMs boot and do nothing. No credential reaches them.
	s.Secret("bootstrap", "value", "#cloud-config\n{}\n")
	return s
}

// end deletes the resource group without the manager, which may be what failed.
func (s *scenario) end(ctx context.Context) {
	s.manager.Kill()
	if CurrentSpecReport().Failed() {
		objects, err := s.Objects(ctx, s.Namespace)
		GinkgoWriter.Printf("--- Objects (error: %v)\n%s--- End of the manager's log\n%s\n",
			err, stack.Tree(objects), s.manager.Log.Tail(30))
	}
	Expect(subscription.Sweep(ctx, azure.Named(s.Name), in.interval, GinkgoWriter)).
		To(Succeed(), "run `make sweep-azure AGE=0`")
	// A matcher for text would print the secret.
	leaked := strings.Contains(s.manager.Log.String(), in.ClientSecret)
	Expect(leaked).To(BeFalse(), "the client secret is in the manager's log")
}

// permanentReasons are those that rarely end by themselves. A wait is cut short if one of them lasts.
var permanentReasons = []string{
	infrav1.InvalidSpecReason, infrav1.QuotaExceededReason, infrav1.DeniedByPolicyReason, infrav1.NotAuthorizedReason,
	infrav1.ProviderNotRegisteredReason, infrav1.RequestRejectedReason,
}

// expectReady waits until the objects are ready, and tells what they wait for meanwhile.
func (s *scenario) expectReady(ctx context.Context, objects ...conditions.Object) {
	GinkgoHelper()
	printed := map[conditions.Object]string{}
	since := map[conditions.Object]time.Time{}
	Eventually(ctx, func() (unready []string, err error) {
		for _, obj := range objects {
			ready, err := s.Ready(obj)()
			if err != nil {
				return nil, err
			}
			if ready.Status == metav1.ConditionTrue {
				continue
			}
			state := fmt.Sprintf("%s: %s", nameOf(obj), cmp.Or(ready.Message, "not reconciled yet"))
			unready = append(unready, state)
			if printed[obj] != state {
				printed[obj] = state
				since[obj] = time.Now()
				GinkgoWriter.Println(state)
			}
			if slices.Contains(permanentReasons, ready.Reason) && time.Since(since[obj]) > in.timeout/10 {
				return nil, StopTrying(state)
			}
		}
		return unready, nil
	}).Should(BeEmpty())
}

// inAzure polls one value of a resource.
func inAzure(id, path string) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) {
		resource, err := subscription.Get(ctx, id)
		return resource.At(path), err
	}
}

// expectBuilt sees that the resources have succeeded, in a group that a sweep would find.
func (s *scenario) expectBuilt(ctx context.Context, ids ...string) {
	GinkgoHelper()
	Expect(inAzure(s.Group(), "tags")(ctx)).To(HaveKey(azure.Mark))
	for _, id := range ids {
		Eventually(ctx, inAzure(id, "properties.provisioningState")).Should(Equal("Succeeded"), id)
	}
}

// A POST to an AKS cluster fetches its kubeconfig.
var write = regexp.MustCompile(
	`(?m)^capaz_azure_requests_total.*method="(PUT|PATCH|DELETE|POST",type="Microsoft\.Compute).*$`)

// writes are those of the running manager by its own count, since Azure's activity log is minutes behind.
func (s *scenario) writes(ctx context.Context) []string {
	GinkgoHelper()
	return write.FindAllString(fixture.Must(s.manager.Metrics(ctx)), -1)
}

// expectQuietRestart also drops every status, so that being ready again shows that Azure was compared anew.
func (s *scenario) expectQuietRestart(ctx context.Context, objects ...conditions.Object) {
	GinkgoHelper()
	By("restarting the manager")
	Expect(s.writes(ctx)).NotTo(BeEmpty())
	s.manager.Kill()
	for _, obj := range objects {
		s.PatchStatus(obj, "null")
	}
	Expect(s.manager.Restart(ctx)).To(Succeed())
	s.expectReady(ctx, objects...)
	Expect(s.writes(ctx)).To(BeEmpty())
}

func (s *scenario) remove(ctx context.Context, obj client.Object) {
	GinkgoHelper()
	s.Remove(obj)
	Eventually(ctx, func() error { return s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj) }).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"), nameOf(obj))
}

func nameOf(obj client.Object) string { return reflect.TypeOf(obj).Elem().Name() + " " + obj.GetName() }

// expectCleanDeletion deletes the Cluster and then the objects in turn, as Cluster API does.
func (s *scenario) expectCleanDeletion(ctx context.Context, objects ...conditions.Object) {
	GinkgoHelper()
	By("deleting the cluster")
	cluster := s.Owner("Cluster", s.Name)
	s.Patch(cluster, "metadata: {finalizers: [cluster.cluster.x-k8s.io]}")
	s.Remove(cluster)
	for _, obj := range objects {
		s.remove(ctx, obj)
	}
	// The name is also in that of AKS's node resource group. A list can lag behind a deletion.
	Eventually(ctx, subscription.Groups).WithTimeout(in.timeout / 6).
		ShouldNot(ContainElement(WithTransform(azuresim.Resource.Name, ContainSubstring(s.Name))))
	Expect(s.manager.Errors()).To(BeEmpty())
}
