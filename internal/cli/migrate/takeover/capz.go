package takeover

// This file has the names that only CAPZ and its ASO use. Package installation has those that other commands need too.

const (
	// prePauseAnnotation is where CAPZ keeps an ASO object's policy during a pause, and restores it from.
	// It does neither for an inline manifest's object, on which a takeover and TurnBack do.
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
