package v1beta1

// Condition types of an AKS control plane, which also uses those of an AzureCluster for its group and network.
const (
	ManagedClusterRunningCondition = "ManagedClusterRunning"
	FleetReadyCondition            = "FleetReady"
	AKSExtensionsReadyCondition    = "AKSExtensionsReady"
	// AzureResourceAvailableCondition is Azure Resource Health's verdict. It needs the AKSResourceHealth feature gate.
	AzureResourceAvailableCondition = "AzureResourceAvailable"
	// AvailableCondition is true while the API server is meant to be running, also during an update.
	AvailableCondition = "Available"
	// RollingOutCondition is true while the control plane is upgraded. It does not affect Ready.
	RollingOutCondition = "RollingOut"
	// ClusterInfoPublishedCondition says whether self-managed nodes can discover the cluster. It does not affect Ready.
	ClusterInfoPublishedCondition = "ClusterInfoPublished"
)

// AgentPoolsReadyCondition covers the agent pool of an AKS machine pool.
const AgentPoolsReadyCondition = "AgentPoolsReady"

// Reasons that concern AKS.
const (
	// WaitingForControlPlaneReason means that the AKS cluster is not there yet, or runs an older version.
	WaitingForControlPlaneReason = "WaitingForControlPlane"
	// WaitingForSystemPoolReason means that an AKS cluster cannot be created until a system pool is described.
	WaitingForSystemPoolReason = "WaitingForSystemPool"
	// WaitingForNodesReason means that AKS has not made a pool's scale set yet.
	WaitingForNodesReason = "WaitingForNodes"
	// LastSystemPoolReason means that a pool stays a system pool until there is another.
	LastSystemPoolReason = "LastSystemPool"
	// RollingOutReason and NotRollingOutReason are those of RollingOutCondition.
	RollingOutReason    = "RollingOut"
	NotRollingOutReason = "NotRollingOut"
	// ClusterStoppedReason means that the AKS cluster was stopped in Azure.
	ClusterStoppedReason = "ClusterStopped"
	// OperationAbortedReason means that someone aborted the last operation on an AKS cluster or agent pool.
	OperationAbortedReason = "OperationAborted"
	// WorkloadClusterUnreachableReason means that the cluster's own API server does not answer.
	WorkloadClusterUnreachableReason = "WorkloadClusterUnreachable"
)

// RenewAtAnnotation on a kubeconfig Secret is when capaz replaces the token in it, as RFC 3339 text.
const RenewAtAnnotation = "infrastructure.cluster.x-k8s.io/capaz-renew-at"

// AgentPoolModeLabel repeats the mode of an AzureManagedMachinePool, for selectors.
const AgentPoolModeLabel = "azuremanagedmachinepool.infrastructure.cluster.x-k8s.io/agentpoolmode"
