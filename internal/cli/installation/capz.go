package installation

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The names of what only CAPZ installs.
const (
	MutatingWebhooks   = "capz-mutating-webhook-configuration"
	ValidatingWebhooks = "capz-validating-webhook-configuration"
	WebhookService     = "capz-webhook-service"
	WebhookCertificate = "capz-serving-cert"
	WebhookIssuer      = "capz-selfsigned-issuer"
)

// CAPZFieldManager is the name under which CAPZ applies inline manifests.
const CAPZFieldManager = "capz-manager"

// The names of the ASO that comes with CAPZ.
const (
	// ASOPrefix begins the name of everything that ASO installs, except its CRDs and Secrets.
	ASOPrefix         = "azureserviceoperator-"
	ASODeployment     = ASOPrefix + "controller-manager"
	ASOServiceAccount = ASOPrefix + "default"
	ASOSettings       = "aso-controller-settings"

	ASOFinalizer        = "serviceoperator.azure.com/finalizer"
	ASOPolicyAnnotation = "serviceoperator.azure.com/reconcile-policy"
)

// Leftover is the metadata of something that CAPZ or its ASO installed, and that capaz has no use for.
type Leftover struct {
	*metav1.PartialObjectMetadata
	Of Product
}

// componentKinds are in an order in which they can be deleted: webhooks before what serves them, and certificates
// before their Secrets, which cert-manager would create again.
var componentKinds = []schema.GroupVersionKind{
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
	DeploymentKind,
	{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
	{Version: "v1", Kind: "Service"},
	{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"},
	{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRoleBinding"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "RoleBinding"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "Role"},
	{Version: "v1", Kind: "ServiceAccount"},
}

// Components finds what CAPZ's release installs and capaz's does not, except CRDs and Secrets. An ASO that someone
// installed separately lacks the provider's label, and is not among them. If a kind cannot be listed, it returns the
// others along with the error.
func Components(ctx context.Context, r client.Reader) ([]Leftover, error) {
	webhookParts := []string{MutatingWebhooks, ValidatingWebhooks, WebhookService, WebhookCertificate, WebhookIssuer}
	var found []Leftover
	collect := func(obj *metav1.PartialObjectMetadata) {
		switch {
		case strings.HasPrefix(obj.Name, ASOPrefix):
			found = append(found, Leftover{obj, ASO})
		case slices.Contains(webhookParts, obj.Name):
			found = append(found, Leftover{obj, CAPZ})
		}
	}
	var errs []error
	for _, kind := range componentKinds {
		errs = append(errs, EachMetadata(ctx, r, kind, collect, client.MatchingLabels{ProviderLabel: Provider}))
	}
	return found, errors.Join(errs...)
}

// Secrets finds, in one namespace or in all, CAPZ's serving certificate, ASO's settings, and the credentials and
// kubeconfigs that CAPZ handed to ASO. The caller must keep those that an inline manifest signs in with.
func Secrets(ctx context.Context, r client.Reader, namespace string) ([]Leftover, error) {
	var found []Leftover
	err := EachMetadata(ctx, r, SecretKind, func(secret *metav1.PartialObjectMetadata) {
		if product := productOfSecret(secret); product != "" {
			found = append(found, Leftover{secret, product})
		}
	}, client.InNamespace(namespace))
	return found, err
}

// productOfSecret returns "" for a Secret that is no leftover.
func productOfSecret(secret *metav1.PartialObjectMetadata) Product {
	certificate := secret.Annotations["cert-manager.io/certificate-name"]
	cluster, isCredential := strings.CutSuffix(secret.Name, "-aso-secret")
	switch {
	case certificate == WebhookCertificate:
		return CAPZ
	case certificate == ASOPrefix+"serving-cert",
		secret.Name == ASOSettings && secret.Labels[ProviderLabel] == Provider,
		isCredential && secret.Labels[cluster] == "owned",
		strings.HasSuffix(secret.Name, "-aso-kubeconfig") && ownedByASO(secret):
		return ASO
	}
	return ""
}

func ownedByASO(secret *metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(secret.OwnerReferences, func(ref metav1.OwnerReference) bool {
		return strings.HasPrefix(ref.APIVersion, "containerservice.azure.com/")
	})
}

// defaultASOCRDs are the ASO kinds that CAPZ installs unless it is asked for more.
var defaultASOCRDs = []string{
	"resourcegroups.resources.azure.com",
	"virtualnetworks.network.azure.com", "virtualnetworkssubnets.network.azure.com", "natgateways.network.azure.com",
	"bastionhosts.network.azure.com", "privateendpoints.network.azure.com",
	"managedclusters.containerservice.azure.com", "managedclustersagentpools.containerservice.azure.com",
	"maintenanceconfigurations.containerservice.azure.com", "fleetsmembers.containerservice.azure.com",
	"extensions.kubernetesconfiguration.azure.com",
}

// IsASOCRD reports whether a CRD is ASO's. The group alone does not tell, because AKS and Arc install CRDs under
// azure.com too.
func IsASOCRD(crd metav1.Object) bool {
	_, hasVersion := crd.GetLabels()["serviceoperator.azure.com/version"]
	labelled := hasVersion || crd.GetLabels()["app.kubernetes.io/name"] == "azure-service-operator"
	return slices.Contains(defaultASOCRDs, crd.GetName()) || labelled && strings.HasSuffix(crd.GetName(), ".azure.com")
}
