package crds_test

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// access is what a tenant's controllers may do.
type access string

const (
	shippedRoles access = "the shipped roles"
	// oneRole grants nothing outside the tenant's namespace, and so nothing on CRDs.
	oneRole access = "one Role"
)

// tenant is a fixture with controllers of its own, which are confined to its namespace.
type tenant struct {
	*fixture.Fixture
	access access
	// version is the one at which Cluster API's objects are written.
	version string
	// labels is a layer that all objects get.
	labels string

	cluster *infrav1.AzureCluster
	machine *infrav1.AzureMachine
}

// newTenant starts a tenant's controllers. It creates its Secrets, and none of its other objects.
func newTenant(a access, changes ...func(*manager.Options)) *tenant {
	GinkgoHelper()
	t := newIdleTenant()
	t.access = a
	if a == oneRole {
		t.Account = userWithOneRole(t.Namespace)
	}
	for _, change := range changes {
		change(&t.Options)
	}
	t.StartControllers()
	return t
}

// newIdleTenant is newTenant without controllers, for a namespace that another tenant's may serve.
func newIdleTenant() *tenant {
	GinkgoHelper()
	// The copy of the stack lets each tenant have an account of its own.
	f := fixture.On(new(*server)).NewEmptyFixture()
	f.CreateSecrets()
	f.Identity = &infrav1.AzureClusterIdentity{ObjectMeta: f.Named("identity")}
	f.Options = manager.Options{Namespace: f.Namespace, Retry: time.Duration(fixture.Pace)}
	f.SetWorkers(2)
	t := &tenant{
		Fixture: f,
		access:  shippedRoles,
		version: "v1beta2",
		cluster: &infrav1.AzureCluster{ObjectMeta: f.Named(f.Name)},
		machine: &infrav1.AzureMachine{ObjectMeta: f.Named("demo-0")},
	}
	DeferCleanup(t.end)
	return t
}

func userWithOneRole(namespace string) env.User {
	GinkgoHelper()
	all := []string{rbacv1.VerbAll}
	return fixture.Must(server.NewUser(ctx, namespace, env.Role{Namespace: namespace, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"events", "secrets"}, Verbs: all},
		{APIGroups: []string{capi.Group, infrav1.GroupVersion.Group}, Resources: all, Verbs: all},
	}}))
}

// end checks what must hold after any spec, and leaves nothing that could hold up the next spec's CRDs.
func (t *tenant) end() {
	defer func() {
		for _, object := range fixture.Must(t.Objects(ctx, t.Namespace)) {
			t.DropFinalizers(object)
			t.Remove(object)
			// Another tenant's controllers may serve this namespace too, and may just have put a finalizer back.
			t.DropFinalizers(object)
		}
	}()
	log := t.ManagerLog()
	if t.Manager != nil {
		t.StopControllers()
	}
	t.ExpectSound(log)
}

// tenants meet the same events.
type tenants []*tenant

func (all tenants) each(do func(*tenant)) {
	GinkgoHelper()
	for _, t := range all {
		By("under " + string(t.access))
		do(t)
	}
}

// build brings up a cluster with one machine at each tenant, and forgets the requests that it took.
func (all tenants) build() tenants {
	GinkgoHelper()
	all.each((*tenant).apply)
	all.each(func(t *tenant) {
		t.ExpectReady(t.cluster, t.machine)
		t.Azure.ForgetRequests(t.Subscription)
	})
	return all
}

// running is a cluster whose controllers may read CRDs, and one whose controllers may not.
func running() tenants {
	GinkgoHelper()
	return tenants{newTenant(shippedRoles), newTenant(oneRole)}.build()
}

// apply applies the tenant's objects as far as their kinds and owners are there, owned as Cluster API has them.
func (t *tenant) apply() {
	GinkgoHelper()
	t.put(infrav1.GroupVersion.String(), identity, t.Identity.Name, nil, fmt.Sprintf(
		"spec: {type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: credential}, "+
			"allowedNamespaces: {}}",
		azuresim.TenantID, azuresim.ClientID))

	owner := t.put(capi.Group+"/"+t.version, cluster, t.Name, nil, t.reference(azureCluster, t.Name))
	if owner == nil {
		return
	}
	status := `{"status":{"initialization":{"infrastructureProvisioned":true}}}`
	if t.version == "v1beta1" {
		status = `{"status":{"infrastructureReady":true}}`
	}
	Expect(client.IgnoreNotFound(t.Client.Status().Patch(ctx, owner,
		client.RawPatch(types.MergePatchType, []byte(status))))).To(Succeed())

	t.put(infrav1.GroupVersion.String(), azureCluster, t.Name, owner, fmt.Sprintf(
		"spec: {location: westus2, subscriptionID: %q, identityRef: {kind: AzureClusterIdentity, name: identity}}",
		t.Subscription))
	t.put(infrav1.GroupVersion.String(), template, "workers", owner, "spec: {template: {"+machineSpec+"}}")
	t.applyMachine(t.machine.Name, owner)
}

const machineSpec = "spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}, sshPublicKey: ''}"

func (t *tenant) applyMachine(name string, owningCluster client.Object) *infrav1.AzureMachine {
	GinkgoHelper()
	owner := t.put(capi.Group+"/"+t.version, machine, name, owningCluster, t.reference(azureMachine, name),
		fmt.Sprintf("spec: {clusterName: %s, version: v1.34.1, bootstrap: {dataSecretName: bootstrap}}", t.Name))
	if owner != nil {
		t.put(infrav1.GroupVersion.String(), azureMachine, name, owner, machineSpec)
	}
	return &infrav1.AzureMachine{ObjectMeta: t.Named(name)}
}

func (t *tenant) reference(kind, name string) string {
	group := "apiGroup: " + infrav1.GroupVersion.Group
	if t.version == "v1beta1" {
		group = "apiVersion: " + infrav1.GroupVersion.String()
	}
	return fmt.Sprintf("spec: {infrastructureRef: {%s, kind: %s, name: %s}}", group, kind, name)
}

// put applies an object. It returns nil if its CRD is missing or being deleted.
func (t *tenant) put(apiVersion, kind, name string, owner client.Object, layers ...string) *unstructured.Unstructured {
	GinkgoHelper()
	object := t.Object(apiVersion, kind, name, owner, append(layers, t.labels)...)
	err := t.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"),
		client.ForceOwnership)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	Expect(err).NotTo(HaveOccurred())
	return object
}

// kinds lists the kinds of which the tenant has an object, Secrets aside.
func (t *tenant) kinds() ([]string, error) {
	objects, err := t.Objects(ctx, t.Namespace, allKinds...)
	var kinds []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
	}
	return slices.Compact(kinds), err
}

func (t *tenant) vm() string { return t.ID(azuresim.VirtualMachines, t.machine.Name) }

// watchesOf matches the requests by which a kind's cache is filled.
func watchesOf(kind string) faultproxy.Match {
	return faultproxy.Resource(definitionOf(kind).Spec.Names.Plural, "list", "watch")
}

// fail makes a kind's lists and watches fail, the open one too.
func (t *tenant) fail(kind string, fault faultproxy.Fault) *faultproxy.Rule {
	defer t.Manager.Proxy.Cut(watchesOf(kind))
	return t.Manager.Proxy.Inject(watchesOf(kind), fault)
}

var forbidden = faultproxy.Status(http.StatusForbidden, "no role")
