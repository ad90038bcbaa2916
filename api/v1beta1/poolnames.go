package v1beta1

// The kinds of a self-managed pool.
const (
	AzureMachinePoolKind         = "AzureMachinePool"
	AzureMachinePoolMachineKind  = "AzureMachinePoolMachine"
	AzureMachinePoolTemplateKind = "AzureMachinePoolTemplate"
)

const (
	// MachinePoolFinalizer holds an AzureMachinePool until its scale set is gone. It is spelled as CAPZ spells it.
	MachinePoolFinalizer = "machinepool.cluster.x-k8s.io"
	// MachinePoolMachineFinalizer holds an AzureMachinePoolMachine until its instance is gone.
	MachinePoolMachineFinalizer = "azuremachinepoolmachine.infrastructure.cluster.x-k8s.io"
	// MachinePoolsIdentityFinalizer holds an identity while any AzureMachinePool last signed in with it.
	MachinePoolsIdentityFinalizer = "azuremachinepool.infrastructure.cluster.x-k8s.io/in-use"

	// MachinePoolLabel on an AzureMachinePoolMachine names its AzureMachinePool.
	MachinePoolLabel = "azuremachinepool.infrastructure.cluster.x-k8s.io/machine-pool"
)

// Condition types of an AzureMachinePool, which also uses VMIdentitiesReadyCondition.
const (
	ScaleSetRunningCondition         = "ScaleSetRunning"
	ScaleSetDesiredReplicasCondition = "ScaleSetDesiredReplicas"
	ScaleSetModelUpdatedCondition    = "ScaleSetModelUpdated"
	// NodeHealthyCondition is true while every node of a pool, or the node of one instance, is ready. It does not
	// affect Ready.
	NodeHealthyCondition = "NodeHealthy"
)

// Reasons for the conditions of a pool and its instances.
const (
	ScaleSetScalingUpReason      = "ScaleSetScalingUp"
	ScaleSetScalingDownReason    = "ScaleSetScalingDown"
	ScaleSetModelOutOfDateReason = "ScaleSetModelOutOfDate"

	NodeProvisioningReason     = "NodeProvisioning"
	NodeConditionsFailedReason = "NodeConditionsFailed"
)
