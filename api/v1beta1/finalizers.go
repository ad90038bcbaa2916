package v1beta1

// Finalizers are spelled as CAPZ spells them, so that either manager can finish a deletion that the other began.
const (
	// ClusterFinalizer holds an AzureCluster until its Azure resources are gone. Followed by a slash and a hash
	// of the cluster's namespace and name, it also holds the identity that the cluster uses.
	ClusterFinalizer = "azurecluster.infrastructure.cluster.x-k8s.io"
	// MachineFinalizer holds an AzureMachine until its Azure resources are gone.
	MachineFinalizer = "azuremachine.infrastructure.cluster.x-k8s.io"
	// ManagedControlPlaneFinalizer is to an AzureManagedControlPlane what ClusterFinalizer is to an AzureCluster.
	ManagedControlPlaneFinalizer = "azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io"
)
