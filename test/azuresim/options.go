package azuresim

import (
	"time"

	"k8s.io/utils/clock"
)

// AzureNICHold is how long Azure reserves the NIC of a VM that could not be created.
const AzureNICHold = 180 * time.Second

// Options tune a simulator. The zero value is a strict Azure that never makes anyone wait.
type Options struct {
	// Clock is the real one unless set. There are no timers: an operation ends when the simulator is next used at or
	// after its time.
	Clock clock.PassiveClock

	// OperationDuration is how long an asynchronous write takes. At zero the answer is still asynchronous, and the
	// operation has ended by the next request.
	OperationDuration time.Duration
	// Durations overrides OperationDuration by type. [Simulator.Delay] overrides both.
	Durations map[Type]time.Duration
	// RetryAfterScale multiplies the Retry-After that Azure sends with operations, rounded up to whole seconds. 1 is
	// Azure's own. It does not apply to rate limits or injected faults.
	RetryAfterScale float64
	// NICHold is how long a NIC stays reserved after the deletion of a VM whose creation did not succeed.
	NICHold time.Duration

	// ReadLag is how long after its creation a group or top-level resource is missing from reads and lists.
	ReadLag time.Duration
	// ListLag is the same, for the generic /resources list alone.
	ListLag time.Duration
	// PrincipalLag is how long a new identity is unknown to role assignments that give no principalType.
	PrincipalLag time.Duration

	// PageSize is the length of a page of a list. Unless set it is 100, and 50 for the VMs of a Flexible scale set.
	PageSize int
	// EmptyPages puts an empty page before and after each page that has content.
	EmptyPages bool
	// RateLimits turns on the token buckets of Resource Manager, Network, Compute and AKS.
	RateLimits bool
	// PolicyTags are added to every group and resource that a request writes, as an Azure Policy would.
	PolicyTags map[string]string
	// PolicyExtensions, such as [MonitorAgent], are added to the model of every scale set that a request writes.
	PolicyExtensions []Resource

	// KubernetesVersions, such as 1.34.1, are all that AKS offers. Unless set it offers any, and the latest patch of
	// every minor version is 5.
	KubernetesVersions []string

	// VMSizes are offered besides the built-in ones, and replace those of the same name.
	VMSizes []VMSize
	// SKUPadding adds about this many bytes of invented sizes to a region's list of SKUs.
	SKUPadding int

	// TokenLifetime is an hour unless set. It runs on real time, as the clients' token caches do.
	TokenLifetime time.Duration

	// Observe, if set, is told of each request to Resource Manager, whatever a test lifts or forgets. It must not call
	// the simulator.
	Observe func(Request)

	Variants Variants
}

// Variants switch to the other behaviour where Azure is known to have two, or where no recording settles which it has.
// A client should be right under all of them.
type Variants struct {
	// BusyConflicts answers a write under a busy Network resource with 409 AnotherOperationInProgress, not with 429.
	BusyConflicts bool
	// Supersede lets a write to a busy Network resource cancel the operation that is running on it.
	Supersede bool
	// AcceptUnreadyReferences accepts a reference to a Network resource that is still being written.
	AcceptUnreadyReferences bool
	// IgnoreIfNoneMatch makes Network and Compute ignore that header.
	IgnoreIfNoneMatch bool
	// IfNoneMatchSeesParent makes Network and Compute judge that header on a child by its parent, which exists.
	IfNoneMatchSeesParent bool
	// KeepUnlistedSubnets keeps the subnets that the list in a network's PUT leaves out.
	KeepUnlistedSubnets bool
	// KeepOmittedTags keeps the tags when a PUT has none.
	KeepOmittedTags bool
	// AsyncTags answers writes to the Tags API with 202 and a Location.
	AsyncTags bool
	// MissingGroupsDeleteQuietly answers the DELETE of a missing group with 204, not 404.
	MissingGroupsDeleteQuietly bool
	// DetachLoadBalancerMembers lets a pool or NAT rule be deleted while NICs use it; they lose the reference.
	DetachLoadBalancerMembers bool
	// HoldEveryNIC applies NICHold after the deletion of any VM.
	HoldEveryNIC bool
	// NICDeletesAnswer200 answers the DELETE of a NIC with 200 and polling headers, not with 202.
	NICDeletesAnswer200 bool
	// UnannouncedVMUpdates answers the update of a VM with the state Updating and nothing to poll.
	UnannouncedVMUpdates bool
	// NoCauseInInstanceView leaves the error of a failed VM to its operation alone.
	NoCauseInInstanceView bool
	// UntaggedDisks stops the disks that a VM creates from taking its tags.
	UntaggedDisks bool
	// UpperCaseReferences upper-cases the group's name in every reference that is read back.
	UpperCaseReferences bool
	// DeleteOptionLag is how long disks and NICs with deleteOption Delete outlast their VM.
	DeleteOptionLag time.Duration

	// CustomDataKeepsModel lets the custom data of a scale set change without making its instances out of date.
	CustomDataKeepsModel bool
	// FailedInstancesFailUpdates fails every PUT and PATCH of a scale set, after it took effect, while an
	// instance is Failed.
	FailedInstancesFailUpdates bool
	// MissingInstancesAreInvalid answers the DELETE of a missing instance with 400 InvalidParameter, not 204.
	MissingInstancesAreInvalid bool
	// ShortenInstanceNames cuts the scale set's part of a Flexible instance's name, so that it has 64 characters at
	// most.
	ShortenInstanceNames bool
	// DiskControllerFollowsSize gives a scale set the disk controller that its new size needs, unless the write names
	// one.
	DiskControllerFollowsSize bool
	// KeepNetworkAPIVersion accepts the PATCH of a Flexible scale set's network that has no networkApiVersion.
	KeepNetworkAPIVersion bool

	// BusyClustersMismatchETags answers a write under a busy managed cluster with EtagMismatch, not
	// OperationNotAllowed.
	BusyClustersMismatchETags bool
	// BusyClustersRefuseDeletion keeps a managed cluster from being deleted while an operation runs on it or a pool.
	BusyClustersRefuseDeletion bool
}
