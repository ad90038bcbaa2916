package machinepool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

var conditionTypes = map[arm.Type]string{
	arm.ScaleSets:       infrav1.ScaleSetRunningCondition,
	arm.RoleAssignments: infrav1.VMIdentitiesReadyCondition,
}

// reportCapacity leaves alone what others state, such as GPUs. The plan reports a size that is not offered.
func (p *pass) reportCapacity(catalog *arm.Catalog) {
	machine, status := plan.MachineOfPool(p.Object), &p.Object.Status
	size, _ := catalog.Size(machine.VMSize)
	if node, err := plan.Capacity(size, machine); err == nil {
		status.Capacity, status.NodeInfo = maps.Collect(maps.All(status.Capacity)), node.NodeInfo
		maps.Copy(status.Capacity, node.Capacity)
	}
}

// reportScaleSet fills in what Cluster API reads. It deletes the Node of any ID that leaves the
// list, so one stays there until its instance is known to be gone.
func (p *pass) reportScaleSet() {
	spec, status := &p.Object.Spec, &p.Object.Status
	spec.ProviderIDList = nil
	for _, m := range p.some(func(m *member) bool { return m.instance != nil || m.unlisted || m.object != nil && !m.leaving() }) {
		spec.ProviderIDList = append(spec.ProviderIDList, m.providerID())
	}
	slices.Sort(spec.ProviderIDList)
	status.Replicas = new(int32(len(spec.ProviderIDList)))
	status.ProvisioningState = infrav1.ProvisioningState(p.set.State)
	status.FailureReason, status.FailureMessage, status.LongRunningOperationStates = "", "", nil // CAPZ's
	lifecycle.RemoveCondition(p.Object, infrav1.BootstrapSucceededCondition)

	// One failed instance fails the whole scale set, and must not keep the others from Cluster API.
	if p.set.Succeeded() || slices.ContainsFunc(p.set.Instances, func(i *plan.Instance) bool { return i.Succeeded() }) {
		spec.ProviderID = cmp.Or(spec.ProviderID, plan.ProviderID(p.set.ID))
	}
	status.Ready = spec.ProviderID != ""
	status.Initialization.Provisioned = status.Ready
}

// reportGone passes on an error from reading the scale set. If that has vanished, nothing is left
// to delete for the Machines that are going.
func (p *pass) reportGone(ctx context.Context, err error) error {
	halt := outcome.Of(err)
	if halt.Reason != infrav1.ResourceGoneReason {
		return err
	}
	p.Object.Status.Ready, p.Object.Status.ProvisioningState = false, infrav1.ProvisioningStateDeleted
	p.SetCondition(p.Object, lifecycle.ConditionFor(infrav1.ScaleSetRunningCondition, halt))
	p.set = &plan.ScaleSet{}
	return cmp.Or(p.retireAsRead(ctx), err)
}

// conclude sets the conditions on the count, the model and the nodes, and picks what Ready says:
// the first problem, or else the first wait.
func (p *pass) conclude(applied, retiring, steering error) error {
	for _, err := range []error{applied, retiring, steering} {
		if apierrors.IsConflict(err) || err != nil && lifecycle.HaltOf(err).State == outcome.Failed {
			return err
		}
	}
	count, model, unreachable := p.count(), p.model(), p.unreachable()
	p.SetCondition(p.Object, lifecycle.ConditionFor(infrav1.ScaleSetDesiredReplicasCondition, count))
	p.SetCondition(p.Object, lifecycle.ConditionFor(infrav1.ScaleSetModelUpdatedCondition, model))
	p.reportNodes(unreachable)
	if !p.replaces() {
		model = nil
	}
	if count == nil && model == nil {
		unreachable = nil // it holds nothing up
	}

	// A scale set that has failed only knows that one of its instances did.
	written, setFailed := lifecycle.HaltOf(applied), (*outcome.Halt)(nil)
	if written != nil && written.Reason == infrav1.FailedReason && p.set.Failed() {
		written, setFailed = nil, written
	}
	halts := []*outcome.Halt{written, lifecycle.HaltOf(retiring), lifecycle.HaltOf(steering), p.azure.Acting(), unreachable, model, count}
	for _, m := range p.some(func(m *member) bool { return m.instance != nil && (!m.leaving() || m.instance.Failed()) }) {
		halts = append(halts, p.sighting(m).Trouble())
	}
	var first *outcome.Halt
	for _, halt := range append(halts, setFailed) {
		if halt == nil {
			continue
		}
		if halt.State == outcome.Waiting {
			halt.After = cmp.Or(halt.After, p.Pace.Lag())
		}
		p.LookAgainWithin(halt.After)
		if first == nil || halt.State > first.State {
			first = halt
		}
	}
	if first == nil {
		return nil
	}
	return first
}

func (p *pass) staying() []*member {
	return p.some(func(m *member) bool { return m.instance != nil && !m.leaving() })
}

// count is the halt for a pool with more or fewer instances than its MachinePool asks for.
func (p *pass) count() *outcome.Halt {
	want, have := p.owner.Spec.Replicas, int32(len(p.staying()))
	if have <= want {
		p.Object.Status.LastReconciledReplicas = &want
	}
	switch waiting := p.waitingFor(); {
	case have < want:
		return outcome.Wait(infrav1.ScaleSetScalingUpReason, 0, "the pool has %d of %d instances%s", have, want, waiting)
	case have > want, slices.ContainsFunc(p.members, (*member).leaving):
		return outcome.Wait(infrav1.ScaleSetScalingDownReason, 0, "the pool is going down to %d instances%s", want, waiting)
	}
	return nil
}

// model is the halt for a pool whose scale set or instances are from an earlier spec.
func (p *pass) model() *outcome.Halt {
	const reason = infrav1.ScaleSetModelOutOfDateReason
	outdated := len(p.some(func(m *member) bool { return m.instance != nil && !p.sighting(m).UpToDate }))
	switch {
	case p.wanted == nil || !p.set.Has(p.wanted.Revision):
		return outcome.Wait(reason, 0, "%s does not have the present spec yet; the conditions Ready and SpecApplied say why", p.set.ID.Label())
	case outdated == 0:
		return nil
	case !p.replaces():
		return outcome.Wait(reason, 0, "%d of %d instances are out of date, and are not replaced while an autoscaler owns the count or "+
			"SkipMachinePoolModelReconciliation is on; delete their Machines to replace them", outdated, len(p.set.Instances))
	}
	return outcome.Wait(reason, 0, "%d of %d instances are out of date%s", outdated, len(p.set.Instances), p.waitingFor())
}

// waitingFor ends a message with whatever in Kubernetes the next step depends on.
func (p *pass) waitingFor() string {
	if draining := p.some(func(m *member) bool { return (m.removed || m.draining()) && !m.drained() }); len(draining) > 0 {
		return fmt.Sprintf("; waiting for Cluster API to drain Machine %s, whose Deleting condition says what holds it up", namesOf(draining))
	}
	if state, members := p.worstNodes(); state != capi.NodeReady {
		return "; " + poolmachine.NodeCondition(state, "the node of "+namesOf(members)).Message
	}
	return ""
}

func (p *pass) worstNodes() (capi.NodeState, []*member) {
	for _, state := range []capi.NodeState{capi.NodeUnready, capi.NodeAwaited, capi.NodeUnknown} {
		if members := slices.DeleteFunc(p.staying(), func(m *member) bool { return p.sighting(m).Node != state }); len(members) > 0 {
			return state, members
		}
	}
	return capi.NodeReady, nil
}

func (p *pass) unreachable() *outcome.Halt {
	if !p.Cluster.Unreachable() || len(p.staying()) == 0 {
		return nil
	}
	return outcome.Block(infrav1.WorkloadClusterUnreachableReason,
		"Cluster API cannot reach the workload cluster, so no instance is removed; see the RemoteConnectionProbe condition of Cluster %s", p.Cluster.Name)
}

func (p *pass) reportNodes(unreachable *outcome.Halt) {
	state, members := p.worstNodes()
	condition := poolmachine.NodeCondition(state, "the node of "+namesOf(members))
	if unreachable != nil {
		condition.Reason, condition.Message = unreachable.Reason, unreachable.Message
	}
	p.SetCondition(p.Object, condition)
}
