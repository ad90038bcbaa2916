package poolmachine

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// State is what the pool's reconcile has learned about one instance.
type State struct {
	Instance *scaleset.Instance
	// Machine is nil until Cluster API has created it.
	Machine        *capi.Machine
	Node           capi.NodeState
	Spot, UpToDate bool
}

// Halt is why the instance does not run, or nil.
func (s State) Halt() *outcome.Halt {
	const replace = "delete its Machine to replace it"
	switch i := s.Instance; {
	case i.Deleting():
		return outcome.Wait(infrav1.DeletingReason, 0, "waiting for Azure: deleting %s", i.ID.Label())
	case i.Failed():
		return outcome.Of(fmt.Errorf("%s: %w", i.ID.Label(), i.Failure()))
	case strings.EqualFold(i.State, string(infrav1.ProvisioningStateCreating)):
		return outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", i.ID.Label())
	case i.Power != "" && s.Spot:
		return outcome.Block(infrav1.VMStoppedReason,
			"%s is %s, perhaps because Azure evicted it; %s", i.ID.Label(), i.Power, replace)
	case i.Power != "":
		return outcome.Block(infrav1.VMStoppedReason,
			"%s is %s; start it in Azure, or %s", i.ID.Label(), i.Power, replace)
	}
	return nil
}

// Report stores the status of an instance's object, if that has changed.
func Report(ctx context.Context, kube *reconcile.Kube, stored *infrav1.AzureMachinePoolMachine, s State) error {
	obj := stored.DeepCopy()
	status := &obj.Status
	status.ObservedGeneration = obj.Generation
	status.ProvisioningState = infrav1.ProvisioningState(s.Instance.State)
	status.InstanceName = s.Instance.HostName
	status.FailureDomain = s.Instance.Zone
	status.Interruptible = s.Spot
	status.LatestModelApplied = &s.UpToDate

	// Cluster API looks for the node only once this is true. A Machine with a provider ID shows that it once was.
	status.Ready = status.Ready || s.Instance.Succeeded() || s.Machine != nil && s.Machine.Spec.ProviderID != ""
	status.Initialization.Provisioned = status.Ready
	if s.Machine != nil && s.Machine.Status.NodeRef.Name != "" {
		status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: s.Machine.Status.NodeRef.Name}
		status.Version = s.Machine.Status.NodeInfo.KubeletVersion
	}

	// Only CAPZ sets these. A failed extension shows in Ready.
	status.FailureReason = ""
	status.FailureMessage = ""
	status.LongRunningOperationStates = nil
	conditions.Remove(obj, infrav1.BootstrapSucceededCondition)

	now := kube.Clock.Now()
	conditions.Set(obj, conditions.For(infrav1.ReadyCondition, haltOf(obj, s)), now)
	conditions.Set(obj, NodeCondition(s.Node, "the node"), now)
	return kube.PatchStatus(ctx, kinds.AzureMachinePoolMachine, stored, obj)
}

func haltOf(obj *infrav1.AzureMachinePoolMachine, s State) *outcome.Halt {
	switch halt := s.Halt(); {
	case halt != nil:
		return halt
	case !obj.DeletionTimestamp.IsZero():
		return outcome.Wait(infrav1.DeletingReason, 0,
			"waiting for AzureMachinePool %s to delete the instance; its Ready condition says how that goes",
			PoolName(obj))
	case !obj.Status.Ready:
		return outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", s.Instance.ID.Label())
	}
	return nil
}

// NodeCondition says that the subject, which is one node or more, is in a state.
func NodeCondition(state capi.NodeState, subject string) infrav1.Condition {
	var halt *outcome.Halt
	switch state {
	case capi.NodeAwaited:
		halt = outcome.Wait(infrav1.NodeProvisioningReason, 0,
			"waiting for %s to join; if that lasts, see the boot log", subject)
	case capi.NodeUnready:
		halt = outcome.Block(infrav1.NodeConditionsFailedReason,
			"waiting for %s to be ready; a Machine's NodeReady condition says why its node is not", subject)
	case capi.NodeUnknown:
		const format = "waiting for Cluster API to report on %s, for which it must reach the workload cluster"
		return infrav1.Condition{
			Type:    infrav1.NodeHealthyCondition,
			Status:  metav1.ConditionUnknown,
			Reason:  infrav1.WaitingForMachinesReason,
			Message: fmt.Sprintf(format, subject),
		}
	case capi.NodeReady:
	}
	return conditions.For(infrav1.NodeHealthyCondition, halt)
}
