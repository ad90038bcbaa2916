package handback

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// completeASOManaged is the completer of the ASO kinds. It changes no spec, because CAPZ stores no defaults in them.
func completeASOManaged(p *objectPlan) error {
	// CAPZ's list has not followed the manifests since the takeover. CAPZ fails on a kind in it that is no longer
	// served, and makes the list anew if there is none.
	if capi.Annotated(p.stored, ownedKindsAnnotation) {
		migrate.Annotate(p.wanted, ownedKindsAnnotation, "")
	}
	p.requireASOKinds("spec.resources[]")
	for _, m := range installation.Manifests(p.stored) {
		noLocalAccounts := jsondoc.Get(m.Object, "spec.disableLocalAccounts") == true
		userSecret := jsondoc.String(m.Object, "spec.operatorSpec.secrets.userCredentials.name")
		if noLocalAccounts && (userSecret == "" || userSecret == p.kubeconfigName()) {
			remedy := "add operatorSpec.secrets.userCredentials to its ManagedCluster, with a name other than " +
				p.kubeconfigName()
			p.stop(remedy, "has no local accounts, and CAPZ then needs a Secret for the user kubeconfig")
		}
	}
	asked := jsondoc.String(p.stored.Object, "spec.version")
	running := jsondoc.String(p.stored.Object, "status.version")
	if asked != "" && aks.Newer(running, asked) {
		p.stop("set spec.version, and the version of each MachinePool, to what runs",
			"asks for %s and runs %s, and CAPZ would ask AKS for a downgrade", asked, running)
	}
	return nil
}

func checkASOManagedTemplate(p *objectPlan) error {
	p.requireASOKinds(templateSpec + ".resources[]")
	return nil
}

// requireASOKinds has ASO install the CRDs that the manifests at a path need.
func (p *objectPlan) requireASOKinds(path string) {
	for _, m := range jsondoc.Objects(p.stored.Object, path) {
		group, _, _ := strings.Cut(jsondoc.String(m, "apiVersion"), "/")
		kind := group + "/" + jsondoc.String(m, "kind")
		// ASO does not start if it is asked for a CRD that it does not know.
		if strings.HasSuffix(group, ".azure.com") && !slices.Contains(bundledASOKinds, kind) {
			p.state.requireSetting(additionalKindsVariable, kind)
		}
	}
}

// roleFor returns a ClusterRole that lets CAPZ's manager keep up some of ASO's kinds, each given as GROUP/KIND. CAPZ's
// own role covers only bundledASOKinds.
func roleFor(kinds []string) *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{
		Name:   "capz-additional-aso-kinds",
		Labels: map[string]string{aggregationLabel: "true"},
	}}
	role.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind("ClusterRole"))
	for _, name := range kinds {
		group, kind, _ := strings.Cut(name, "/")
		role.Rules = append(role.Rules, rbacv1.PolicyRule{
			APIGroups: []string{group},
			Resources: []string{resourceOf(kind)},
			Verbs:     []string{"create", "delete", "get", "list", "patch", "update", "watch"},
		})
	}
	return role
}

// resourceOf returns the plural of an inline kind. The API server cannot be asked, because it has no such CRD yet.
func resourceOf(kind string) string {
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	if stem, found := strings.CutSuffix(plural.Resource, "xs"); found {
		return stem + "xes"
	}
	return plural.Resource
}

func (p *objectPlan) kubeconfigName() string { return p.clusterKey().Name + "-kubeconfig" }

// asoOutputs lists the Secrets and ConfigMaps that ASO will write for the object. ASO does not overwrite one that it
// does not own.
func (p *objectPlan) asoOutputs() []aso.Store {
	if p.stored.GetKind() == infrav1.AzureManagedControlPlaneKind {
		cluster := p.clusterKey().Name
		return []aso.Store{
			{Kind: aso.SecretKind, Name: cluster + "-aso-kubeconfig"},
			{Kind: aso.SecretKind, Name: cluster + "-user-aso-kubeconfig"},
			{Kind: aso.ConfigMapKind, Name: cluster + "-aso-oidc-issuer-profile"},
		}
	}
	var stores []aso.Store
	for _, m := range installation.Manifests(p.stored) {
		secrets := jsondoc.Map(m.Object, "spec.operatorSpec.secrets")
		stores = append(stores, storesIn(secrets, aso.SecretKind)...)
		stores = append(stores, storesIn(jsondoc.Map(m.Object, "spec.operatorSpec.configMaps"), aso.ConfigMapKind)...)

		// If a cluster's manifest names no Secret for a kubeconfig, CAPZ adds one.
		namesKubeconfig := jsondoc.String(secrets, "adminCredentials.name") != "" ||
			jsondoc.String(secrets, "userCredentials.name") != ""
		if m.GetKind() == aso.ClusterKind && !namesKubeconfig {
			stores = append(stores, aso.Store{Kind: aso.SecretKind, Name: p.kubeconfigName()})
		}
	}
	return stores
}

// storesIn lists what one section of a manifest's operatorSpec names.
func storesIn(section jsondoc.Object, kind string) []aso.Store {
	var stores []aso.Store
	for _, output := range slices.Sorted(maps.Keys(section)) {
		stores = append(stores, aso.Store{Kind: kind, Name: jsondoc.String(section[output], "name")})
	}
	return stores
}
