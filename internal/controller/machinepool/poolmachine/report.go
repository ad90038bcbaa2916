package poolmachine

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// Sighting is what a pass over the pool saw of one instance.
type Sighting struct {
	Instance *plan.Instance
	// Machine is nil until Cluster API has made it.
	Machine        *capi.Machine
	Node           capi.NodeState
	Spot, UpToDate bool
}

// Trouble is why the instance does not run, or nil.
func (s Sighting) Trouble() *outcome.Halt {
	const replace = "delete its Machine to replace it"
	switch i := s.Instance; {
	case i.Deleting():
		return outcome.Wait(infrav1.DeletingReason, 0, "waiting for Azure: deleting %s", i.ID.Label())
	case i.Failed():
		return outcome.Of(fmt.Errorf("%s: %w", i.ID.Label(), i.Failure()))
	case strings.EqualFold(i.State, string(infrav1.ProvisioningStateCreating)):
		return outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", i.ID.Label())
	case i.Power != "" && s.Spot:
		return outcome.Block(infrav1.VMStoppedReason, "%s is %s, perhaps because Azure evicted it; %s", i.ID.Label(), i.Power, replace)
	case i.Power != "":
		return outcome.Block(infrav1.VMStoppedReason, "%s is %s; start it in Azure, or %s", i.ID.Label(), i.Power, replace)
	}
	return nil
}

// Report stores the status of an instance's object, if that has changed.
func Report(ctx context.Context, env *lifecycle.Env, stored *infrav1.AzureMachinePoolMachine, s Sighting) error {
	obj := stored.DeepCopy()
	status := &obj.Status
	status.ObservedGeneration = obj.Generation
	status.FailureReason, status.FailureMessage, status.LongRunningOperationStates = "", "", nil // CAPZ's
	status.ProvisioningState, status.InstanceName = infrav1.ProvisioningState(s.Instance.State), s.Instance.HostName
	status.FailureDomain, status.Interruptible, status.LatestModelApplied = s.Instance.Zone, s.Spot, &s.UpToDate

	// Cluster API looks for the node only once this is true. A Machine with a provider ID shows that it has been.
	status.Ready = status.Ready || s.Instance.Succeeded() || s.Machine != nil && s.Machine.Spec.ProviderID != ""
	status.Initialization.Provisioned = status.Ready
	if s.Machine != nil && s.Machine.Status.NodeRef.Name != "" {
		status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: s.Machine.Status.NodeRef.Name}
		status.Version = s.Machine.Status.NodeInfo.KubeletVersion
	}

	trouble := s.Trouble()
	switch {
	case trouble != nil:
	case !obj.DeletionTimestamp.IsZero():
		trouble = outcome.Wait(infrav1.DeletingReason, 0, "waiting for AzureMachinePool %s to delete the instance; its Ready condition says how that goes", PoolName(obj))
	case !status.Ready:
		trouble = outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", s.Instance.ID.Label())
	}
	lifecycle.RemoveCondition(obj, infrav1.BootstrapSucceededCondition) // CAPZ's; a failed extension shows in Ready
	env.SetCondition(obj, lifecycle.ConditionFor(infrav1.ReadyCondition, trouble))
	env.SetCondition(obj, NodeCondition(s.Node, "the node"))
	_, err := env.PatchStatus(ctx, kinds.AzureMachinePoolMachine, stored, obj)
	return client.IgnoreNotFound(err)
}

// NodeCondition says that the subject, one node or more, is in a state.
func NodeCondition(state capi.NodeState, subject string) infrav1.Condition {
	var halt *outcome.Halt
	switch state {
	case capi.NodeAwaited:
		halt = outcome.Wait(infrav1.NodeProvisioningReason, 0, "waiting for %s to join; if that lasts, see the boot log", subject)
	case capi.NodeUnready:
		halt = outcome.Block(infrav1.NodeConditionsFailedReason, "waiting for %s to be ready; a Machine's NodeReady condition says why its node is not", subject)
	case capi.NodeUnknown:
		return infrav1.Condition{
			Type: infrav1.NodeHealthyCondition, Status: metav1.ConditionUnknown, Reason: infrav1.WaitingForMachinesReason,
			Message: fmt.Sprintf("waiting for Cluster API to report on %s, for which it must reach the workload cluster", subject),
		}
	case capi.NodeReady:
	}
	return lifecycle.ConditionFor(infrav1.NodeHealthyCondition, halt)
}
