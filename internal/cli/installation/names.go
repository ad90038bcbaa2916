// Package installation finds what an installation of capaz, of CAPZ or of CAPZ's Azure Service Operator (ASO)
// has put into a management cluster. It only reads, and needs no types in its client's scheme.
package installation

import "github.com/capaz-project/capaz/v2/internal/azure/identity"

// Product is a program that can be installed.
type Product string

// The products. The empty one is unknown.
const (
	Capaz Product = "capaz"
	CAPZ  Product = "CAPZ"
	ASO   Product = "ASO"
)

// The names that capaz shares with CAPZ.
const (
	// Namespace is the default one.
	Namespace      = identity.DefaultManagerNamespace
	Deployment     = "capz-controller-manager"
	ServiceAccount = "capz-manager"
	Container      = "manager"
	Lease          = "controller-leader-election-capz"

	// ProviderLabel has the value Provider on all that either installs, CAPZ's ASO included.
	ProviderLabel = "cluster.x-k8s.io/provider"
	Provider      = "infrastructure-azure"

	// HostedDeployment is what HyperShift calls the manager of a hosted cluster, on any cloud.
	HostedDeployment = "capi-provider"
)

// ObserverDeployment runs capaz beside CAPZ. It lacks the provider's label.
const ObserverDeployment = "capaz-observer"

// What only CAPZ installs.
const (
	MutatingWebhooks   = "capz-mutating-webhook-configuration"
	ValidatingWebhooks = "capz-validating-webhook-configuration"
	WebhookService     = "capz-webhook-service"
	WebhookCertificate = "capz-serving-cert"
	WebhookIssuer      = "capz-selfsigned-issuer"
)

// ASO's names.
const (
	// ASOPrefix begins the name of all that it installs, but for its CRDs and Secrets.
	ASOPrefix         = "azureserviceoperator-"
	ASODeployment     = ASOPrefix + "controller-manager"
	ASOServiceAccount = ASOPrefix + "default"
	ASOSettings       = "aso-controller-settings"

	ASOFinalizer        = "serviceoperator.azure.com/finalizer"
	ASOPolicyAnnotation = "serviceoperator.azure.com/reconcile-policy"
)
