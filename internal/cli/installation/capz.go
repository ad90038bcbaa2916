package installation

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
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
	// ASOPrefix begins the name of everything that ASO installs, except its CRDs, Secrets and lease.
	ASOPrefix         = "azureserviceoperator-"
	ASODeployment     = ASOPrefix + "controller-manager"
	ASOServiceAccount = ASOPrefix + "default"
	ASOSettings       = "aso-controller-settings"
	ASOLease          = "controllers-leader-election-azinfra-generated"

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
// installed separately is not among them. If a kind cannot be listed, it returns the others along with the error.
func Components(ctx context.Context, r client.Reader) ([]Leftover, error) {
	operators, err := Operators(ctx, r)
	errs := []error{err}
	unlabelledIn := unlabelledASO(operators)
	labels := client.MatchingLabels{ProviderLabel: Provider}
	if unlabelledIn != "" {
		labels = nil
	}

	webhookParts := []string{MutatingWebhooks, ValidatingWebhooks, WebhookService, WebhookCertificate, WebhookIssuer}
	var found []Leftover
	namespaces := sets.New[string]()
	collect := func(obj *metav1.PartialObjectMetadata) {
		labelled := HasProviderLabel(obj)
		switch {
		case strings.HasPrefix(obj.Name, ASOPrefix) &&
			(labelled || obj.Namespace == "" || obj.Namespace == unlabelledIn):
			found = append(found, Leftover{obj, ASO})
		case slices.Contains(webhookParts, obj.Name) && labelled:
			found = append(found, Leftover{obj, CAPZ})
		}
		if obj.Kind == DeploymentKind.Kind && (labelled || obj.Namespace == unlabelledIn) {
			namespaces.Insert(obj.Namespace)
		}
	}
	for _, kind := range componentKinds {
		errs = append(errs, EachMetadata(ctx, r, kind, collect, labels))
	}
	if err != nil || HasOwnASO(operators) {
		return found, errors.Join(errs...)
	}
	// The lease has no label. It comes after the roles, without which a pod that is ending cannot create it again.
	for _, namespace := range sets.List(namespaces) {
		lease, err := metadataOf(ctx, r, leaseKind, client.ObjectKey{Namespace: namespace, Name: ASOLease})
		if err == nil {
			found = append(found, Leftover{lease, ASO})
		}
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return found, errors.Join(errs...)
}

// Settings returns the Secret with an operator's settings.
func (o Operator) Settings(ctx context.Context, r client.Reader) (Leftover, error) {
	secret, err := metadataOf(ctx, r, SecretKind, client.ObjectKey{Namespace: o.Namespace, Name: ASOSettings})
	return Leftover{secret, ASO}, err
}

func metadataOf(
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, key client.ObjectKey,
) (*metav1.PartialObjectMetadata, error) {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(kind)
	return obj, r.Get(ctx, key, obj)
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
		secret.Name == ASOSettings && HasProviderLabel(secret),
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
