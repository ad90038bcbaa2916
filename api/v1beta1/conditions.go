package v1beta1

// Condition types of every kind that has conditions.
const (
	// ReadyCondition sums up the object. While it is not true, its message gives the cause and what would end it.
	ReadyCondition = "Ready"
	// PausedCondition is true while the object or its Cluster is paused.
	PausedCondition = "Paused"
)

// Condition types of an AzureCluster, each covering one sort of Azure resource.
const (
	NetworkInfrastructureReadyCondition = "NetworkInfrastructureReady"
	ResourceGroupReadyCondition         = "ResourceGroupReady"
	VNetReadyCondition                  = "VNetReady"
	VnetPeeringReadyCondition           = "VnetPeeringReady"
	SecurityGroupsReadyCondition        = "SecurityGroupsReady"
	RouteTablesReadyCondition           = "RouteTablesReady"
	PublicIPsReadyCondition             = "PublicIPsReady"
	NATGatewaysReadyCondition           = "NATGatewaysReady"
	SubnetsReadyCondition               = "SubnetsReady"
	LoadBalancersReadyCondition         = "LoadBalancersReady"
	PrivateDNSZoneReadyCondition        = "PrivateDNSZoneReady"
	PrivateDNSLinkReadyCondition        = "PrivateDNSLinkReady"
	PrivateDNSRecordReadyCondition      = "PrivateDNSRecordReady"
	BastionHostReadyCondition           = "BastionHostReady"
	PrivateEndpointsReadyCondition      = "PrivateEndpointsReady"
)

// Condition types of an AzureMachine, which also uses PublicIPsReadyCondition.
const (
	VMRunningCondition              = "VMRunning"
	VMIdentitiesReadyCondition      = "VMIdentitiesReady"
	BootstrapSucceededCondition     = "BootstrapSucceeded"
	NetworkInterfacesReadyCondition = "NetworkInterfacesReady"
	InboundNATRulesReadyCondition   = "InboundNATRulesReady"
	AvailabilitySetReadyCondition   = "AvailabilitySetReady"
	DisksReadyCondition             = "DisksReady"
)

// Reasons that CAPZ also gives. Other programs act on them, so they keep their meaning.
const (
	CreatingReason = "Creating"
	UpdatingReason = "Updating"
	DeletingReason = "Deleting"
	FailedReason   = "Failed"
	// VMProvisionFailedReason stands in for FailedReason on VMRunning, where the VM could not be provisioned.
	VMProvisionFailedReason = "VMProvisionFailed"
	// DeletionFailedReason means that a deletion was refused, never that it is slow: HyperShift strips the
	// finalizer from a machine that has shown it for ten minutes.
	DeletionFailedReason = "DeletionFailed"

	WaitingForClusterInfrastructureReason = "WaitingForClusterInfrastructure"
	WaitingForBootstrapDataReason         = "WaitingForBootstrapData"
	ExternallyManagedControlPlaneReason   = "ExternallyManagedControlPlane"
	NamespaceNotAllowedByIdentityReason   = "NamespaceNotAllowedByIdentity"
	UserAssignedIdentityMissingReason     = "UserAssignedIdentityMissing"
)
