// Package installation finds what an installation of capaz, of CAPZ or of CAPZ's Azure Service Operator (ASO)
// has put into a management cluster. It only reads, and needs no types in its client's scheme.
package installation

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

// Product is a program that can be installed. The empty Product is an unknown one.
type Product string

// The products.
const (
	Capaz Product = "capaz"
	CAPZ  Product = "CAPZ"
	ASO   Product = "ASO"
)

// The names that capaz shares with CAPZ.
const (
	// Namespace is the manager's default namespace.
	Namespace      = identity.DefaultManagerNamespace
	Deployment     = "capz-controller-manager"
	ServiceAccount = "capz-manager"
	Container      = "manager"
	Lease          = "controller-leader-election-capz"

	// ProviderLabel has the value Provider on everything that either of them installs. CAPZ's ASO has it
	// from clusterctl.
	ProviderLabel = "cluster.x-k8s.io/provider"
	Provider      = "infrastructure-azure"
	// ClusterctlLabel is on all that clusterctl has installed. It is also the API group of clusterctl's inventory.
	ClusterctlLabel = "clusterctl.cluster.x-k8s.io"

	// HostedDeployment is what HyperShift calls the manager of a hosted cluster, on any cloud.
	HostedDeployment = "capi-provider"
)

// ObserverDeployment runs capaz beside CAPZ. It lacks the provider's label.
const ObserverDeployment = "capaz-observer"

// The built-in kinds that several commands read.
var (
	CRDKind        = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	DeploymentKind = appsv1.SchemeGroupVersion.WithKind("Deployment")
	NamespaceKind  = corev1.SchemeGroupVersion.WithKind("Namespace")
	SecretKind     = corev1.SchemeGroupVersion.WithKind("Secret")
)
