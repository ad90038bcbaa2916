package clusteridentity_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/inprocess"
)

func TestAzureClusterIdentity(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	// Longer than a deleted Secret is kept without cause.
	SetDefaultConsistentlyDuration(pace.Lag())
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "AzureClusterIdentity")
}

const (
	pace     = backoff.Pace(400 * time.Millisecond)
	password = "MARKED-secret"
	// slowDeletion stands in for the finalizer of another controller.
	slowDeletion = "example.com/slow"
)

var (
	ctx     = context.Background()
	server  *env.Server
	ownCRDs env.CRDs
	azure   = azuresim.New(azuresim.Options{})
	running *inprocess.Manager
	// ns is the namespace of the current spec.
	ns string
)

var _ = BeforeSuite(func() {
	server = must(env.Start(ctx))
	DeferCleanup(server.Stop)
	Expect(infrav1.AddToScheme(server.Client.Scheme())).To(Succeed())
	ownCRDs = must(env.OwnCRDs())
	Expect(server.InstallCRDs(ctx, ownCRDs, must(env.ClusterAPICRDs()).Only("Cluster").Serving("v1beta2"))).
		To(Succeed())
	start()
	DeferCleanup(func() error { return running.Stop() })
})

// start sets a watch filter that no object passes. Identities are exempt, and no other controller interferes.
func start() {
	running = must(inprocess.Start(server.User, azure, manager.Options{
		WatchFilter: "none", Retry: time.Duration(pace), Features: features.Gates{MachinePool: true},
	}))
}

func whileStopped(do func()) {
	GinkgoHelper()
	Expect(running.Stop()).To(Succeed())
	Expect(running.Errors()).To(BeEmpty())
	do()
	start()
}

var _ = BeforeEach(func() { ns = must(server.NewNamespace(ctx, "identity")) })

var _ = AfterEach(func() {
	Expect(running.Errors()).To(BeEmpty())
	Expect(running.Log.String()).NotTo(ContainSubstring(password))
	Expect(azure.SignIns("")).To(BeEmpty())
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func create[T client.Object](obj T, changes ...func(T)) T {
	GinkgoHelper()
	for _, change := range changes {
		change(obj)
	}
	Expect(server.Client.Create(ctx, obj)).To(Succeed())
	return obj
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: ns, Name: name} }

func newSecret(name string) *corev1.Secret {
	GinkgoHelper()
	return create(&corev1.Secret{ObjectMeta: named(name), StringData: map[string]string{"clientSecret": password}})
}

type identity = infrav1.AzureClusterIdentity

// newIdentity signs in with the Secret "credential".
func newIdentity(name string, changes ...func(*identity)) *identity {
	GinkgoHelper()
	return create(&identity{ObjectMeta: named(name), Spec: infrav1.AzureClusterIdentitySpec{
		Type: infrav1.ServicePrincipal, TenantID: azuresim.TenantID, ClientID: azuresim.ClientID,
		ClientSecret: infrav1.SecretReference{Name: "credential"}, AllowedNamespaces: &infrav1.AllowedNamespaces{},
	}}, changes...)
}

func newCluster(name string, id *identity, changes ...func(*infrav1.AzureCluster)) *infrav1.AzureCluster {
	GinkgoHelper()
	return create(&infrav1.AzureCluster{ObjectMeta: named(name), Spec: infrav1.AzureClusterSpec{
		Location: "westus2", IdentityRef: &infrav1.ObjectReference{Namespace: id.Namespace, Name: id.Name},
	}}, changes...)
}

func newMachine(name string, lastUsed *identity) *infrav1.AzureMachine {
	GinkgoHelper()
	machine := &infrav1.AzureMachine{
		ObjectMeta: named(name), Spec: infrav1.AzureMachineSpec{VMSize: azuresim.SizeDefault},
	}
	machine.Spec.OSDisk.OSType = "Linux"
	remember(machine, lastUsed, false)
	return create(machine)
}

// remember gives an object the record of one that has signed in with the identity.
func remember(obj client.Object, id *identity, deleting bool) {
	GinkgoHelper()
	r := &record.Record{}
	r.SetPlace("demo", record.Place{Group: "demo"})
	r.SignedInAs(record.Ref(client.ObjectKeyFromObject(id)))
	if deleting {
		r.BeginDelete()
	}
	Expect(record.Write(obj, r)).To(Succeed())
}

func newObject(format string, args ...any) *unstructured.Unstructured {
	GinkgoHelper()
	return create(must(env.ParseObjects(fmt.Appendf(nil, format, args...))).In(ns)[0])
}

func patch(obj client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(server.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))).
		To(Succeed())
}

func dropFinalizers(obj client.Object) {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(server.Client.Patch(ctx, obj,
		client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))).To(Succeed())
}

func remove(objects ...client.Object) {
	GinkgoHelper()
	for _, obj := range objects {
		Expect(server.Client.Delete(ctx, obj)).To(Succeed())
	}
}

func refresh(obj client.Object) error {
	return server.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

func finalizersOf(obj client.Object) func() ([]string, error) {
	return func() ([]string, error) {
		err := refresh(obj)
		return obj.GetFinalizers(), err
	}
}

func exists(obj client.Object) func() (bool, error) {
	return func() (bool, error) {
		err := refresh(obj)
		return !apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
}

func readyOf(id *identity) func() (infrav1.Condition, error) {
	return func() (infrav1.Condition, error) {
		err := refresh(id)
		return conditions.Get(id, infrav1.ReadyCondition), err
	}
}

func say(status metav1.ConditionStatus, reason, words string) gomegatypes.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Reason", reason), HaveField("Message", ContainSubstring(words)))
}

func beReady() gomegatypes.GomegaMatcher {
	return And(say(metav1.ConditionTrue, infrav1.CredentialLoadedReason, ""), HaveField("Message", ""))
}

// expectRest restarts the controllers, waits until they are at work, and sees that they write nothing.
func expectRest() {
	GinkgoHelper()
	whileStopped(func() {})
	Eventually(
		readyOf(newIdentity("probe", func(id *identity) { id.Namespace = must(server.NewNamespace(ctx, "probe")) }))).
		Should(HaveField("Reason", Not(BeEmpty())))
	Consistently(running.Writes).WithArguments(ns).Should(BeEmpty())
}
