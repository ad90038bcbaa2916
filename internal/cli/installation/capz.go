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

// Leftover is the metadata of something that CAPZ or its ASO installed, and that capaz has no use for.
type Leftover struct {
	*metav1.PartialObjectMetadata
	Of Product
}

// CRDKind is the kind of CustomResourceDefinitions.
var CRDKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// SecretKind is the kind of Secrets.
var SecretKind = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

// components are in an order in which they can be deleted: webhooks before what serves them, and
// certificates before their Secrets, which cert-manager would make again.
var components = []schema.GroupVersionKind{
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
	{Group: "apps", Version: "v1", Kind: "Deployment"},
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

// Components finds what CAPZ's release installs and capaz's does not, but for CRDs and Secrets. An ASO that
// someone installed for themselves lacks the provider's label, and is not among them. A kind that cannot be
// listed adds to the error, and the others are still returned.
func Components(ctx context.Context, r client.Reader) (found []Leftover, err error) {
	for _, kind := range components {
		err = errors.Join(err, EachHead(ctx, r, kind, func(head *metav1.PartialObjectMetadata) {
			if strings.HasPrefix(head.Name, ASOPrefix) {
				found = append(found, Leftover{head, ASO})
			} else if slices.Contains([]string{MutatingWebhooks, ValidatingWebhooks, WebhookService, WebhookCertificate, WebhookIssuer}, head.Name) {
				found = append(found, Leftover{head, CAPZ})
			}
		}, client.MatchingLabels{ProviderLabel: Provider}))
	}
	return found, err
}

// Secrets finds, in one namespace or in all, CAPZ's serving certificate, ASO's settings, and the credentials and
// kubeconfigs that CAPZ handed to ASO. An inline manifest may sign in with one of them: keep those.
func Secrets(ctx context.Context, r client.Reader, namespace string) (found []Leftover, err error) {
	err = EachHead(ctx, r, SecretKind, func(head *metav1.PartialObjectMetadata) {
		cluster, handedOver := strings.CutSuffix(head.Name, "-aso-secret")
		switch {
		case head.Annotations["cert-manager.io/certificate-name"] == WebhookCertificate:
			found = append(found, Leftover{head, CAPZ})
		case head.Name == ASOSettings && head.Labels[ProviderLabel] == Provider,
			head.Annotations["cert-manager.io/certificate-name"] == ASOPrefix+"serving-cert",
			handedOver && head.Labels[cluster] == "owned",
			strings.HasSuffix(head.Name, "-aso-kubeconfig") && ownedByASO(head):
			found = append(found, Leftover{head, ASO})
		}
	}, client.InNamespace(namespace))
	return found, err
}

func ownedByASO(head *metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(head.OwnerReferences, func(o metav1.OwnerReference) bool {
		return strings.HasPrefix(o.APIVersion, "containerservice.azure.com/")
	})
}

// stockCRDs are the ASO kinds that CAPZ installs unless it is asked for more.
var stockCRDs = []string{
	"resourcegroups.resources.azure.com",
	"virtualnetworks.network.azure.com", "virtualnetworkssubnets.network.azure.com", "natgateways.network.azure.com",
	"bastionhosts.network.azure.com", "privateendpoints.network.azure.com",
	"managedclusters.containerservice.azure.com", "managedclustersagentpools.containerservice.azure.com",
	"maintenanceconfigurations.containerservice.azure.com", "fleetsmembers.containerservice.azure.com",
	"extensions.kubernetesconfiguration.azure.com",
}

// IsASOCRD goes by more than the group: AKS and Arc install CRDs under azure.com too.
func IsASOCRD(crd metav1.Object) bool {
	_, versioned := crd.GetLabels()["serviceoperator.azure.com/version"]
	return slices.Contains(stockCRDs, crd.GetName()) ||
		strings.HasSuffix(crd.GetName(), ".azure.com") && (versioned || crd.GetLabels()["app.kubernetes.io/name"] == "azure-service-operator")
}

// ASOCRDs finds ASO's CRDs, whoever installed them.
func ASOCRDs(ctx context.Context, r client.Reader) (found []Leftover, err error) {
	err = EachHead(ctx, r, CRDKind, func(head *metav1.PartialObjectMetadata) {
		if IsASOCRD(head) {
			found = append(found, Leftover{head, ASO})
		}
	})
	return found, err
}
