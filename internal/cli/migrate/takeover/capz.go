package takeover

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// This file has the names that only CAPZ and its ASO use. Package installation has those that other commands need too.

const (
	// prePauseAnnotation is where CAPZ keeps an ASO object's policy during a pause, and restores it from.
	prePauseAnnotation = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy"
	// lastTagsAnnotation has, on an ASO object, the additional tags that CAPZ last applied.
	lastTagsAnnotation = "sigs.k8s.io/cluster-api-provider-azure-last-applied-tags"
	// operationAnnotation is on an ASO object while an operation on its resource runs in Azure.
	operationAnnotation = "serviceoperator.azure.com/poller-resume-token"
	// caAnnotation has cert-manager keep the CA of a CRD's conversion webhook up to date.
	caAnnotation = "cert-manager.io/inject-ca-from"

	// adoptionLabel names a Cluster. CAPZ makes itself the controller again of an ASO object that has the label. It
	// takes any other object that it does not control for the user's. It applies inline manifests in either case.
	adoptionLabel = "sigs.k8s.io_cluster-api-provider-azure_owned"

	// certificateVolume holds the certificate of CAPZ's webhooks.
	certificateVolume = "cert"
)

// convertedResources are those whose CRDs CAPZ always gives a conversion webhook, although they have one version.
var convertedResources = []string{
	"azureclusters", "azureclustertemplates", "azureclusteridentities", "azuremachines", "azuremachinetemplates",
	"azuremachinepools", "azuremachinepoolmachines",
}

// mayHaveCAPZWebhook reports whether a CRD is one that CAPZ gives a conversion webhook.
func mayHaveCAPZWebhook(crd metav1.Object) bool {
	resource, isInfrastructure := strings.CutSuffix(crd.GetName(), "."+infrav1.GroupVersion.Group)
	if !isInfrastructure {
		return false
	}
	return slices.Contains(convertedResources, resource) ||
		strings.HasPrefix(resource, "azuremanaged") && capi.Annotated(crd, caAnnotation)
}
