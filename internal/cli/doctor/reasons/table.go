package reasons

import infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"

// Groups has every reason, in the order of the troubleshooting page.
var Groups = []Group{
	{Title: "Nothing is wrong", Reasons: nothingWrong},
	{Title: "Something in Kubernetes is missing", Reasons: missingInKubernetes},
	{Title: "The spec cannot be carried out", Reasons: unusableSpec},
	{Title: "The identity cannot be used", Reasons: unusableIdentity},
	{Title: "Azure refuses", Reasons: refusedByAzure},
	{Title: "Azure needs time", Reasons: azureNeedsTime},
	{
		Title:   "Someone changed Azure",
		Reasons: changedInAzure,
		After: "With the gate `AKSResourceHealth`, an AKS cluster that Azure calls unavailable has Resource " +
			"Health's own reason, such as\n`PlatformInitiated`.",
	},
	{
		Title:   "Warnings in events",
		Before:  "On AKS objects, `SecretTaken` and `SecretRefused` are also reasons of `Ready`.",
		Reasons: eventWarnings,
	},
}

var nothingWrong = []Reason{
	{
		Name:   infrav1.ProvisionedReason,
		Cause:  "Azure matches the spec",
		Remedy: "None",
	},
	{
		Name:   infrav1.AppliedReason,
		Cause:  "All of the spec is in effect",
		Remedy: "None",
	},
	{
		Name:   infrav1.CredentialLoadedReason,
		Cause:  "The identity is complete. Whether Entra accepts it shows on its users",
		Remedy: "None",
	},
	{
		Name:   infrav1.NotPausedReason,
		Cause:  "The object is not paused",
		Remedy: "None",
	},
	{
		Name:   infrav1.RollingOutReason,
		Cause:  "An AKS control plane is being upgraded",
		Remedy: "None",
	},
	{
		Name:   infrav1.NotRollingOutReason,
		Cause:  "An AKS control plane is not being upgraded",
		Remedy: "None",
	},
	{
		Name:   infrav1.CreatingReason,
		Cause:  "Azure is creating what the message names",
		Remedy: "Wait",
	},
	{
		Name:   infrav1.UpdatingReason,
		Cause:  "Azure is applying a change",
		Remedy: "Wait",
	},
	{
		Name: infrav1.DeletingReason,
		Cause: "Azure is deleting, capaz is making sure that a resource is absent, or the object's owner is being " +
			"deleted",
		Remedy: "Wait",
	},
	{
		Name:   infrav1.ScaleSetScalingUpReason,
		Cause:  "A pool has fewer instances than it should",
		Remedy: "Wait",
	},
	{
		Name:   infrav1.ScaleSetScalingDownReason,
		Cause:  "A pool's surplus instances are being drained and deleted",
		Remedy: "Wait. If it lasts, see why the Machine's drain is stuck",
	},
	{
		Name:   infrav1.ScaleSetModelOutOfDateReason,
		Cause:  "A pool's instances are being replaced",
		Remedy: "Wait. If it lasts, see why the new nodes are not ready",
	},
}

var missingInKubernetes = []Reason{
	{
		Name:   infrav1.PausedReason,
		Cause:  "The Cluster has `spec.paused`, or the object has the annotation `cluster.x-k8s.io/paused`",
		Remedy: "Unset it",
	},
	{
		Name:   infrav1.WaitingForCRDReason,
		Cause:  "A kind that the object needs is absent, forbidden or broken",
		Remedy: "Install or mend the CRD that the message names",
	},
	{
		Name:  infrav1.WaitingForOwnerReason,
		Cause: "Cluster API has not claimed the object",
		Remedy: "Create the Cluster, Machine or MachinePool that refers to it, and check that Cluster API's manager " +
			"runs. If an AzureMachine's Machine has gone, delete it to delete the VM",
	},
	{
		Name:   infrav1.WaitingForClusterInfrastructureReason,
		Cause:  "The machine's cluster is missing or not ready",
		Remedy: "Look at that object's `Ready`",
	},
	{
		Name:   infrav1.WaitingForBootstrapDataReason,
		Cause:  "The Machine names no bootstrap Secret, or the Secret or its key `value` is missing",
		Remedy: "Look at the bootstrap provider, or create the Secret",
	},
	{
		Name:   infrav1.ExternallyManagedControlPlaneReason,
		Cause:  "`spec.controlPlaneEnabled` is false and there is no endpoint yet",
		Remedy: "Have the control plane provider set `spec.controlPlaneEndpoint`",
	},
	{
		Name: infrav1.WaitingForMachinesReason,
		Cause: "A deleted object still has machines, or ones that have yet to note its deletion policy, or a pool's " +
			"instances have no Machines that tell of their nodes",
		Remedy: "Delete the Cluster, or wait for the Machines to drain. For a pool, follow the message",
	},
	{
		Name: infrav1.WaitingForControlPlaneReason,
		Cause: "The AKS cluster is not there yet, or runs an older version than the pool asks for. A deleted " +
			"AzureASOManagedCluster waits for the others to go",
		Remedy: "Look at the control plane's `Ready`, or upgrade it first",
	},
	{
		Name:   infrav1.WaitingForSystemPoolReason,
		Cause:  "An AKS cluster cannot be created without a system pool",
		Remedy: "Add a pool with mode `System`, owned by a MachinePool",
	},
	{
		Name:   infrav1.WaitingForNodesReason,
		Cause:  "AKS has not made the pool's scale set yet",
		Remedy: "Wait",
	},
	{
		Name:   infrav1.WaitingForInputReason,
		Cause:  "An inline manifest refers to a resource, Secret or ConfigMap that is not there yet",
		Remedy: "Create what the message names",
	},
	{
		Name:   infrav1.NodeProvisioningReason,
		Cause:  "A pool's instance has no Node yet",
		Remedy: "Wait. If it lasts, read the instance's boot log",
	},
	{
		Name:   infrav1.NodeConditionsFailedReason,
		Cause:  "A pool's Node is not healthy",
		Remedy: "Look at the Node, or delete its Machine",
	},
	{
		Name: infrav1.WorkloadClusterUnreachableReason,
		Cause: "The workload cluster's API server does not answer. An AzureMachinePool removes no instance " +
			"meanwhile; an AKS cluster's work in Azure goes on",
		Remedy: "For a pool, see the Cluster's `RemoteConnectionProbe` condition. For AKS, give the manager a route " +
			"to it, if self-managed nodes are to join",
	},
}

var unusableSpec = []Reason{
	{
		Name: infrav1.InvalidSpecReason,
		Cause: "A field is malformed, contradicts another, or changed after Azure was built on it. Or this object, " +
			"or one that it needs, does not decode. Nothing was written",
		Remedy: "Correct the field that the message names",
		Links:  []Link{{"does not decode", "gate.md#when-an-object-does-not-decode"}},
	},
	{
		Name: infrav1.NotAppliedReason,
		Cause: "On `SpecApplied`: a field has no effect, Azure cannot change it in place, the resource is borrowed " +
			"or adopted, or someone has narrowed a default",
		Remedy: "Make the spec match Azure, replace the object, or ask the resource's owner to change it",
		Links:  []Link{{"borrowed or adopted", "ownership.md"}},
	},
	{
		Name:   infrav1.PlaceChangedReason,
		Cause:  "The subscription, location, a group, the network or an inline manifest was renamed",
		Remedy: "Restore the old value, or create a new cluster",
	},
	{
		Name: infrav1.NotOwnedReason,
		Cause: "A resource of that name belongs to someone else, or the object is a copy that its owner does not " +
			"refer to",
		Remedy: "Use another name or group. A copy can be deleted safely",
	},
	{
		Name:   infrav1.ResourceNotFoundReason,
		Cause:  "The spec refers to something that Azure does not have",
		Remedy: "Create it, or correct the reference",
	},
	{
		Name:   infrav1.LastSystemPoolReason,
		Cause:  "AKS needs one system pool",
		Remedy: "Add another first",
	},
	{
		Name:   infrav1.RecordTooNewReason,
		Cause:  "A later release wrote the object's record",
		Remedy: "Run that release again",
	},
}

var unusableIdentity = []Reason{
	{
		Name:   infrav1.IdentityNotFoundReason,
		Cause:  "The AzureClusterIdentity does not exist",
		Remedy: "Create it, or correct `spec.identityRef`",
	},
	{
		Name:   infrav1.NamespaceNotAllowedByIdentityReason,
		Cause:  "The identity does not allow this namespace",
		Remedy: "List or select the namespace in its `spec.allowedNamespaces`",
	},
	{
		Name:   infrav1.InvalidIdentityReason,
		Cause:  "A field of the identity is empty or malformed",
		Remedy: "Correct the field that the message names",
	},
	{
		Name:   infrav1.CredentialNotFoundReason,
		Cause:  "Its Secret, the Secret's key or its file is missing",
		Remedy: "Create or mount it",
	},
	{
		Name:   infrav1.CredentialNotAllowedReason,
		Cause:  "A flag, RBAC or a file mode keeps the manager from the Secret or file",
		Remedy: "Use a Secret of the identity's own namespace, or ask an administrator",
	},
	{
		Name:   infrav1.WaitingForConsentReason,
		Cause:  "The Secret, client ID or file is another namespace's",
		Remedy: "Have its owner or an administrator run the command in the message, which gives the consent",
		Links:  []Link{{"consent", "azureclusteridentity.md#consent"}},
	},
	{
		Name:   infrav1.InvalidCredentialReason,
		Cause:  "The Secret or file holds nothing to sign in with, or an expired certificate",
		Remedy: "Replace it",
	},
	{
		Name:   infrav1.SignInFailedReason,
		Cause:  "Entra or Resource Manager refuses the credential",
		Remedy: "Follow the `AADSTS` code: renew the secret, or correct the IDs or the federated credential",
	},
	{
		Name:   infrav1.IdentityInUseReason,
		Cause:  "A deleted identity stays while objects use it",
		Remedy: "Have their owners give them another identity, or wait until they are deleted",
	},
}

var refusedByAzure = []Reason{
	{
		Name:   infrav1.QuotaExceededReason,
		Cause:  "The subscription has run out of cores, addresses or the like",
		Remedy: "Raise the quota, or ask for less",
	},
	{
		Name:   infrav1.NoCapacityReason,
		Cause:  "Azure has no room for that size in that zone, or the subnet is full",
		Remedy: "Wait, or choose another size, zone or subnet",
	},
	{
		Name:   infrav1.DeniedByPolicyReason,
		Cause:  "An Azure Policy assignment, which the message names, forbids the request",
		Remedy: "Change the spec, or get an exemption",
	},
	{
		Name:   infrav1.LockedReason,
		Cause:  "A management lock covers the resource",
		Remedy: "Ask whoever set the lock whether it may be lifted",
	},
	{
		Name:   infrav1.NotAuthorizedReason,
		Cause:  "The identity lacks a role, or cannot see the subscription",
		Remedy: "Assign a role. A new one can take minutes to work",
	},
	{
		Name:   infrav1.ProviderNotRegisteredReason,
		Cause:  "The subscription does not have that resource provider",
		Remedy: "`az provider register --namespace <name>`",
	},
	{
		Name:   infrav1.RequestRejectedReason,
		Cause:  "Azure finds the request invalid",
		Remedy: "Correct the spec as Azure's text says",
	},
	{
		Name:   infrav1.ResourceInUseReason,
		Cause:  "Something still depends on a resource that is to be deleted",
		Remedy: "Have the owner of what the message names delete or detach it",
	},
	{
		Name:   infrav1.DeletionFailedReason,
		Cause:  "A lock, a role, a policy or the credential refuses a deletion",
		Remedy: "Mend that. To give up and leave the resources, set the deletion policy `keep-all`",
		Links:  []Link{{"deletion policy", "ownership.md#deletion"}},
	},
	{
		Name: infrav1.FailedReason,
		Cause: "On `Ready`: an operation failed in Azure, or the manager met something unexpected. On other " +
			"conditions: any problem, whose exact reason is on `Ready`",
		Remedy: "Read the resource's activity log, or the manager's log",
	},
	{
		Name:   infrav1.VMProvisionFailedReason,
		Cause:  "On `VMRunning`: Azure refused the VM, or failed to provision it",
		Remedy: "Read the message, and the VM's activity log",
	},
}

var azureNeedsTime = []Reason{
	{
		Name:   infrav1.AzureBusyReason,
		Cause:  "Another operation holds the resource, or someone changed it at the same moment",
		Remedy: "Wait",
	},
	{
		Name:   infrav1.ThrottledReason,
		Cause:  "Azure has asked the identity for a pause, or the subscription has no requests to spare",
		Remedy: "Wait. If it recurs, see the alert",
		Links: []Link{
			{"no requests to spare", "performance.md#request-limits"},
			{"the alert", "#alert-capazthrottled"},
		},
	},
	{
		Name: infrav1.AzureUnavailableReason,
		Cause: "Azure or Entra failed, did not answer, or gave an answer that cannot be read, such as a list with " +
			"no `value` or one over a limit. Or the object waits behind requests that hang. Or the manager could not " +
			"renew its lease",
		Remedy: "Wait. If it lasts, check Azure's status and the manager's proxy and DNS",
		Links: []Link{
			{"over a limit", "performance.md#limits-on-answers"},
			{"waits behind requests that hang", "performance.md#when-a-server-hangs"},
			{"could not renew its lease", "manager.md#writes-and-the-lease"},
		},
	},
}

var changedInAzure = []Reason{
	{
		Name:   infrav1.ResourceGoneReason,
		Cause:  "A group, VM, scale set or AKS cluster was deleted, or a spot VM was evicted. It is not rebuilt",
		Remedy: "Delete the Machine, MachinePool or Cluster, so that a new one is made",
	},
	{
		Name:   infrav1.VMStoppedReason,
		Cause:  "The VM is stopped or deallocated, perhaps by a spot eviction",
		Remedy: "Start it, or delete the Machine",
	},
	{
		Name:   infrav1.ClusterStoppedReason,
		Cause:  "The AKS cluster was stopped",
		Remedy: "Start it",
	},
	{
		Name: infrav1.OperationAbortedReason,
		Cause: "Someone aborted the last operation on an AKS cluster or agent pool. AKS rolls nothing back, and " +
			"capaz does not start the operation again",
		Remedy: "To go on, change the spec of that cluster or pool, or run `az aks update` or " +
			"`az aks nodepool update` on it",
	},
	{
		Name:   infrav1.UserAssignedIdentityMissingReason,
		Cause:  "A listed managed identity does not exist, or the VM does not have it",
		Remedy: "Create or assign it, or correct `userAssignedIdentities`",
	},
}

var eventWarnings = []Reason{
	{
		Name:   "LeftInAzure",
		Cause:  "A deletion left resources, or nothing backed an unverified record",
		Remedy: "Some of them may be others'. To adopt your own again, apply the object again",
		Links: []Link{
			{"left resources", "ownership.md#what-is-left"},
			{"an unverified record", "ownership.md#a-record-that-the-manager-did-not-write"},
		},
	},
	{
		Name:   infrav1.VMIdentityNoneReason,
		Cause:  "A client secret is written to the nodes' disks",
		Remedy: "Give the VMs a managed identity",
	},
	{
		Name:   infrav1.NodeCredentialMissingReason,
		Cause:  "The nodes' `azure.json` has nothing to sign in with",
		Remedy: "Give the VMs a managed identity",
	},
	{
		Name: infrav1.SecretTakenReason,
		Cause: "An object of another kind and the same name owns the `-azure-json` Secret, or a Secret or ConfigMap " +
			"that capaz has to write is someone else's",
		Remedy: "Give your object, output or Cluster another name",
	},
	{
		Name:   infrav1.SecretRefusedReason,
		Cause:  "RBAC, a quota, a policy or `immutable` keeps such a Secret or ConfigMap from being written",
		Remedy: "Lift the restriction",
	},
	{
		Name:   infrav1.SKUNotFoundReason,
		Cause:  "The location does not offer a template's VM size, so it has no `status.capacity`",
		Remedy: "Choose another size",
	},
}
