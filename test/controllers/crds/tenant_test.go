package crds_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// access is what a site's controllers may do.
type access string

const (
	shippedRoles access = "the shipped roles"
	// oneRole grants nothing outside the site's namespace, and so nothing on CRDs.
	oneRole access = "one Role"
)

// site is a scene with controllers of its own, which are confined to its namespace.
type site struct {
	*fixture.Fixture
	access access
	// version is the one at which Cluster API's objects are written.
	version string
	// labels is a layer that all objects get.
	labels string

	cluster *infrav1.AzureCluster
	machine *infrav1.AzureMachine
}

func newSite(a access, changes ...func(*manager.Options)) *site {
	GinkgoHelper()
	s := &site{access: a, version: "v1beta2"}
	suite := &fixture.Suite{Stack: new(*server)}
	s.Fixture = &fixture.Fixture{Stage: suite, Namespace: fixture.Must(server.NewNamespace(ctx, "site")), Subscription: string(uuid.NewUUID()), Name: "demo"}
	s.Credential = fixture.Create(s.Fixture, &corev1.Secret{ObjectMeta: s.Named("credential"), StringData: map[string]string{"clientSecret": stack.ClientSecret}})
	s.Bootstrap = fixture.Create(s.Fixture, &corev1.Secret{ObjectMeta: s.Named("bootstrap"), StringData: map[string]string{"value": stack.BootstrapData}})
	s.Identity = &infrav1.AzureClusterIdentity{ObjectMeta: s.Named("identity")}
	s.cluster, s.machine = &infrav1.AzureCluster{ObjectMeta: s.Named(s.Name)}, &infrav1.AzureMachine{ObjectMeta: s.Named("demo-0")}

	if a == oneRole {
		all := []string{rbacv1.VerbAll}
		suite.Account = fixture.Must(server.NewUser(ctx, s.Namespace, env.Role{Namespace: s.Namespace, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"events", "secrets"}, Verbs: all},
			{APIGroups: []string{capi.Group, infrav1.GroupVersion.Group}, Resources: all, Verbs: all},
		}}))
	}
	suite.Options = manager.Options{Namespace: s.Namespace, Retry: time.Duration(fixture.Pace), ClusterWorkers: 2, MachineWorkers: 2}
	for _, change := range changes {
		change(&suite.Options)
	}
	suite.Resume()
	DeferCleanup(s.end)
	return s
}

// end leaves nothing that could hold up the next spec's CRDs, and checks what must hold in any spec.
func (s *site) end() {
	said, errorsLogged := s.Manager.Log.String(), s.Manager.Errors()
	s.Halt()
	objects := fixture.Must(s.Objects(ctx, s.Namespace))
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Printf("--- Objects under %s\n%s--- Azure\n%s--- Log\n%s\n", s.access, stack.Tree(objects), s.Azure.Tree(s.Subscription), said)
	}
	for _, object := range objects {
		said += fmt.Sprint(object.GetAnnotations(), object.Object["status"])
		s.dropFinalizers(object)
		s.Remove(object)
		// Another site's controllers may serve this namespace too, and have put a finalizer back just before that.
		s.dropFinalizers(object)
	}
	Expect(stack.Markers(fmt.Sprint(said, fixture.Must(s.Events())))).To(BeEmpty(), "a secret shows in a log, event, condition or annotation")
	Expect(errorsLogged).To(BeEmpty())
}

func (s *site) dropFinalizers(object client.Object) {
	GinkgoHelper()
	err := s.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
	Expect(client.IgnoreNotFound(err)).To(Succeed())
}

// sites meet the same events.
type sites []*site

func (all sites) each(do func(*site)) {
	GinkgoHelper()
	for _, s := range all {
		By("under " + string(s.access))
		do(s)
	}
}

// build brings up a cluster with one machine at each site, and forgets the requests that it took.
func (all sites) build() sites {
	GinkgoHelper()
	all.each((*site).apply)
	all.each(func(s *site) {
		s.ExpectReady(s.cluster, s.machine)
		s.Azure.ForgetRequests(s.Subscription)
	})
	return all
}

// running is a cluster whose controllers may read CRDs, and one whose controllers may not.
func running() sites {
	GinkgoHelper()
	return sites{newSite(shippedRoles), newSite(oneRole)}.build()
}

// apply applies the site's objects as far as their kinds and owners are there, owned as Cluster API has them.
func (s *site) apply() {
	GinkgoHelper()
	s.put(infrav1.GroupVersion.String(), identity, s.Identity.Name, nil, fmt.Sprintf(
		"spec: {type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: credential}, allowedNamespaces: {}}",
		azuresim.TenantID, azuresim.ClientID))

	owner := s.put(capi.Group+"/"+s.version, cluster, s.Name, nil, s.reference(azureCluster, s.Name))
	if owner == nil {
		return
	}
	status := `{"status":{"initialization":{"infrastructureProvisioned":true}}}`
	if s.version == "v1beta1" {
		status = `{"status":{"infrastructureReady":true}}`
	}
	Expect(client.IgnoreNotFound(s.Client.Status().Patch(ctx, owner, client.RawPatch(types.MergePatchType, []byte(status))))).To(Succeed())

	s.put(infrav1.GroupVersion.String(), azureCluster, s.Name, owner, fmt.Sprintf(
		"spec: {location: westus2, subscriptionID: %q, identityRef: {kind: AzureClusterIdentity, name: identity}}", s.Subscription))
	s.put(infrav1.GroupVersion.String(), template, "workers", owner, "spec: {template: {"+machineSpec+"}}")
	s.applyMachine(s.machine.Name, owner)
}

const machineSpec = "spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}, sshPublicKey: ''}"

func (s *site) applyMachine(name string, owningCluster client.Object) *infrav1.AzureMachine {
	GinkgoHelper()
	owner := s.put(capi.Group+"/"+s.version, machine, name, owningCluster, s.reference(azureMachine, name),
		fmt.Sprintf("spec: {clusterName: %s, version: v1.34.1, bootstrap: {dataSecretName: bootstrap}}", s.Name))
	if owner != nil {
		s.put(infrav1.GroupVersion.String(), azureMachine, name, owner, machineSpec)
	}
	return &infrav1.AzureMachine{ObjectMeta: s.Named(name)}
}

func (s *site) reference(kind, name string) string {
	group := "apiGroup: " + infrav1.GroupVersion.Group
	if s.version == "v1beta1" {
		group = "apiVersion: " + infrav1.GroupVersion.String()
	}
	return fmt.Sprintf("spec: {infrastructureRef: {%s, kind: %s, name: %s}}", group, kind, name)
}

// put applies an object. It returns nil if its CRD is missing or being deleted.
func (s *site) put(apiVersion, kind, name string, owner client.Object, layers ...string) *unstructured.Unstructured {
	GinkgoHelper()
	object := s.Object(apiVersion, kind, name, owner, append(layers, s.labels)...)
	err := s.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"), client.ForceOwnership)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	Expect(err).NotTo(HaveOccurred())
	return object
}

// kinds lists the kinds of which the site has an object, Secrets aside.
func (s *site) kinds() ([]string, error) {
	objects, err := s.Objects(ctx, s.Namespace, allKinds...)
	var kinds []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
	}
	return slices.Compact(kinds), err
}

func (s *site) vm() string { return s.ID(azuresim.VirtualMachines, s.machine.Name) }

// logged polls the log for the lines that have all the words.
func (s *site) logged(words ...string) func() []string {
	return func() []string {
		return slices.DeleteFunc(s.Manager.Log.Lines(), func(line string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
		})
	}
}

// expectState waits until the last that the log says of a kind has all the words.
func (s *site) expectState(kind string, words ...string) {
	GinkgoHelper()
	for _, word := range words {
		Eventually(func() string {
			lines := append([]string{""}, s.logged("Kind changed state", `"crd":"`+crdOf(kind))()...)
			return lines[len(lines)-1]
		}).Should(ContainSubstring(`"` + word + `"`))
	}
}

// awaitPolls waits until each manager has had an answer from discovery, about a kind's group, that is newer than this call.
func (all sites) awaitPolls(kind string) {
	GinkgoHelper()
	crd := definitionOf(kind)
	stored := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	polls := faultproxy.Discovery(crd.Spec.Group).At(crd.Spec.Versions[stored].Name)
	before := map[*site]int{}
	all.each(func(s *site) { before[s] = len(s.Manager.Proxy.Requests(polls)) })
	// A poller sends its second request only when it has the answer to its first.
	all.each(func(s *site) {
		Eventually(func() int { return len(s.Manager.Proxy.Requests(polls)) }).Should(BeNumerically(">=", before[s]+2))
	})
}

// expectSilence sees that the controllers come to rest with no error, and then neither log nor write.
func (all sites) expectSilence() {
	GinkgoHelper()
	noise := func() (said []string) {
		for _, s := range all {
			said = append(said, s.Manager.Log.Lines()...)
			for _, write := range s.Manager.Writes(s.Namespace) {
				said = append(said, fmt.Sprint(write))
			}
		}
		return said
	}
	var before []string
	Eventually(func() []string {
		before = noise()
		time.Sleep(fixture.Pace.Lag()) // twice the delay of a retry
		return noise()
	}).Should(Satisfy(func(after []string) bool { return len(after) == len(before) }), "the controllers never fell silent")
	for _, s := range all {
		Expect(s.Manager.Errors()).To(BeEmpty())
	}
}

// expectAdopted sees that all objects work again, and that Azure has had no write since they were built.
func (s *site) expectAdopted() {
	GinkgoHelper()
	s.ExpectReady(s.cluster, s.machine, s.Identity)
	Expect(s.machine.Spec.ProviderID).To(Equal("azure://" + s.vm()))
	Expect(s.cluster.Spec.ControlPlaneEndpoint.Host).NotTo(BeEmpty())
	Eventually(func() []string { return fixture.Fresh(s.Fixture, s.Identity).Finalizers }).ShouldNot(BeEmpty())
	workers := &infrav1.AzureMachineTemplate{ObjectMeta: s.Named("workers")}
	Eventually(func() any { return fixture.Fresh(s.Fixture, workers).Status.Capacity }).ShouldNot(BeEmpty())
	Eventually(s.Objects).WithArguments(ctx, s.Namespace, "Secret").Should(ContainElements(
		WithTransform(stack.Name, Equal("Secret/workers-azure-json")), WithTransform(stack.Name, Equal("Secret/demo-0-azure-json"))))
	Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
}

// watchesOf matches the requests by which a kind's cache is filled.
func watchesOf(kind string) faultproxy.Match {
	return faultproxy.Resource(definitionOf(kind).Spec.Names.Plural, "list", "watch")
}

// fail makes a kind's lists and watches fail, the open one too.
func (s *site) fail(kind string, fault faultproxy.Fault) *faultproxy.Rule {
	defer s.Manager.Proxy.Cut(watchesOf(kind))
	return s.Manager.Proxy.Inject(watchesOf(kind), fault)
}
