package handback

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func (i *item) manifests() (manifests []*unstructured.Unstructured) {
	visit(i.stored.Object, "spec.resources.kind", func(embedded map[string]any, _ string) {
		manifests = append(manifests, &unstructured.Unstructured{Object: embedded})
	})
	return manifests
}

// examineInline changes nothing: CAPZ stores no defaults in these kinds.
func examineInline(i *item) error {
	for _, embedded := range i.manifests() {
		kind := embedded.GroupVersionKind()
		if kind.Group == "managedidentity.azure.com" || kind.Group == "authorization.azure.com" {
			i.fleet.needs("ADDITIONAL_ASO_CRDS", kind.Group+"/"+kind.Kind)
		}
		tokenOnly, _, _ := unstructured.NestedBool(embedded.Object, "spec", "disableLocalAccounts")
		if name := manifest.Text(embedded.Object, "spec.operatorSpec.secrets.userCredentials.name"); tokenOnly && (name == "" || name == i.kubeconfigName()) {
			i.stop("add operatorSpec.secrets.userCredentials to its ManagedCluster, with a name other than "+i.kubeconfigName(),
				"has no local accounts, and CAPZ then needs a Secret for the user kubeconfig")
		}
	}
	if asked, running := manifest.Text(i.stored.Object, "spec.version"), manifest.Text(i.stored.Object, "status.version"); asked != "" && aks.Newer(running, asked) {
		i.stop("set spec.version, and the version of each MachinePool, to what runs", "asks for %s and runs %s, and CAPZ would ask AKS for a downgrade", asked, running)
	}
	return nil
}

func (i *item) kubeconfigName() string { return i.clusterKey().Name + "-kubeconfig" }

// asoOutputs are the Secrets and ConfigMaps that ASO will want to write for the object. It overwrites
// none that it does not own.
func (i *item) asoOutputs() (stores []aso.Store) {
	if i.stored.GetKind() == infrav1.AzureManagedControlPlaneKind {
		cluster := i.clusterKey().Name
		return []aso.Store{
			{Kind: aso.SecretKind, Name: cluster + "-aso-kubeconfig"}, {Kind: aso.SecretKind, Name: cluster + "-user-aso-kubeconfig"},
			{Kind: aso.ConfigMapKind, Name: cluster + "-aso-oidc-issuer-profile"},
		}
	}
	for _, embedded := range i.manifests() {
		for _, section := range [][2]string{{"secrets", aso.SecretKind}, {"configMaps", aso.ConfigMapKind}} {
			path := "spec.operatorSpec." + section[0]
			outputs, _, _ := unstructured.NestedMap(embedded.Object, strings.Split(path, ".")...)
			for _, what := range slices.Sorted(maps.Keys(outputs)) {
				stores = append(stores, aso.Store{Kind: section[1], Name: manifest.Text(embedded.Object, path+"."+what+".name")})
			}
		}
		const secrets = "spec.operatorSpec.secrets."
		if embedded.GetKind() == aso.ClusterKind && cmp.Or(manifest.Text(embedded.Object, secrets+"adminCredentials.name"), manifest.Text(embedded.Object, secrets+"userCredentials.name")) == "" {
			stores = append(stores, aso.Store{Kind: aso.SecretKind, Name: i.kubeconfigName()})
		}
	}
	return stores
}
