package machinepool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

var conditionTypes = map[arm.Type]string{
	arm.ScaleSets:       infrav1.ScaleSetRunningCondition,
	arm.RoleAssignments: infrav1.VMIdentitiesReadyCondition,
}

// reportCapacity leaves alone what others state, such as GPUs. A size that is not offered is for the plan to report.
func (p *pool) reportCapacity(catalog *arm.Catalog) {
	spec := vmplan.SpecOfPool(p.object)
	size, _ := catalog.Size(spec.VMSize)
	node, err := vmplan.Capacity(size, spec)
	if err != nil {
		return
	}
	status := &p.object.Status
	status.NodeInfo = node.NodeInfo
	status.Capacity = maps.Collect(maps.All(status.Capacity))
	maps.Copy(status.Capacity, node.Capacity)
}

// reportScaleSet fills in what Cluster API reads. That deletes the Node of any provider ID that leaves the list, so an
// ID stays until its instance is known to be gone.
func (p *pool) reportScaleSet() {
	spec := &p.object.Spec
	spec.ProviderIDList = nil
	for _, m := range p.members {
		if m.instance != nil || m.unlisted || m.object != nil && !m.leaving() {
			spec.ProviderIDList = append(spec.ProviderIDList, m.providerID())
		}
	}
	slices.Sort(spec.ProviderIDList)
	// One failed instance fails the whole scale set, and must not keep the others from Cluster API.
	succeeded := func(i *scaleset.Instance) bool { return i.Succeeded() }
	if p.set.Succeeded() || slices.ContainsFunc(p.set.Instances, succeeded) {
		spec.ProviderID = cmp.Or(spec.ProviderID, p.set.ID.ProviderID())
	}

	status := &p.object.Status
	status.Replicas = new(int32(len(spec.ProviderIDList)))
	status.ProvisioningState = infrav1.ProvisioningState(p.set.State)
	status.Ready = spec.ProviderID != ""
	status.Initialization.Provisioned = status.Ready

	// Only CAPZ sets these.
	status.FailureReason = ""
	status.FailureMessage = ""
	status.LongRunningOperationStates = nil
	conditions.Remove(p.object, infrav1.BootstrapSucceededCondition)
}

// conclude sets the conditions on the count, the model and the nodes. It returns what Ready is to say.
func (p *pool) conclude(applyErr, deleteErr, scaleErr error) error {
	for _, err := range []error{applyErr, deleteErr, scaleErr} {
		if err != nil && reconcile.HaltOf(err).State == outcome.Failed {
			return err
		}
	}
	count := p.countHalt()
	model := p.modelHalt()
	unreachable := p.unreachableHalt()
	p.request.Kube.SetCondition(conditions.For(infrav1.ScaleSetDesiredReplicasCondition, count))
	p.request.Kube.SetCondition(conditions.For(infrav1.ScaleSetModelUpdatedCondition, model))
	p.reportNodes(unreachable)
	if !p.replacesOutdated() {
		model = nil
	}
	if count == nil && model == nil {
		unreachable = nil // it holds nothing up
	}

	halts := []*outcome.Halt{
		reconcile.HaltOf(deleteErr), reconcile.HaltOf(scaleErr), p.engine.ActionInProgress(), unreachable, model, count,
	}
	for _, m := range p.members {
		if m.instance != nil && (!m.leaving() || m.instance.Failed()) {
			halts = append(halts, p.stateOf(m).Halt())
		}
	}
	// A scale set that has failed only knows that one of its instances did, so the instances speak first.
	written := reconcile.HaltOf(applyErr)
	if written != nil && written.Reason == infrav1.FailedReason && p.set.Failed() {
		return p.gravest(append(halts, written))
	}
	return p.gravest(slices.Insert(halts, 0, written))
}

// gravest returns the first problem, or else the first wait. The pool is requeued in time for all of them.
func (p *pool) gravest(halts []*outcome.Halt) error {
	var first *outcome.Halt
	for _, halt := range halts {
		if halt == nil {
			continue
		}
		if halt.State == outcome.Waiting {
			halt.After = cmp.Or(halt.After, p.env.Kube.Pace.Lag())
		}
		p.request.Kube.RequeueWithin(halt.After)
		if first == nil || halt.State > first.State {
			first = halt
		}
	}
	if first == nil {
		return nil
	}
	return first
}

// countHalt is for a pool with more or fewer instances than its MachinePool asks for.
func (p *pool) countHalt() *outcome.Halt {
	want := p.owner.Spec.Replicas
	have := int32(len(p.members.where((*member).staying)))
	if have <= want {
		p.object.Status.LastReconciledReplicas = &want
	}
	switch {
	case have < want:
		return outcome.Wait(infrav1.ScaleSetScalingUpReason, 0,
			"the pool has %d of %d instances%s", have, want, p.waitingFor())
	case have > want, slices.ContainsFunc(p.members, (*member).leaving):
		return outcome.Wait(infrav1.ScaleSetScalingDownReason, 0,
			"the pool is going down to %d instances%s", want, p.waitingFor())
	}
	return nil
}

// modelHalt is for a pool whose scale set or instances are from an earlier spec.
func (p *pool) modelHalt() *outcome.Halt {
	const reason = infrav1.ScaleSetModelOutOfDateReason
	outdated := len(p.members.where(func(m *member) bool { return m.instance != nil && !p.stateOf(m).UpToDate }))
	all := len(p.set.Instances)
	switch {
	case p.wanted == nil || !p.set.Has(p.wanted.Revision):
		return outcome.Wait(reason, 0,
			"%s does not have the present spec yet; the conditions Ready and SpecApplied say why", p.set.ID.Label())
	case outdated == 0:
		return nil
	case !p.replacesOutdated():
		return outcome.Wait(reason, 0,
			"%d of %d instances are out of date, and are not replaced while an autoscaler owns the count or "+
				"SkipMachinePoolModelReconciliation is on; delete their Machines to replace them", outdated, all)
	}
	return outcome.Wait(reason, 0, "%d of %d instances are out of date%s", outdated, all, p.waitingFor())
}

// waitingFor ends a message with whatever in Kubernetes the next step depends on.
func (p *pool) waitingFor() string {
	draining := p.members.where(func(m *member) bool { return (m.removed || m.draining()) && !m.drained() })
	if len(draining) > 0 {
		return fmt.Sprintf(
			"; waiting for Cluster API to drain Machine %s, whose Deleting condition says what holds it up", draining)
	}
	if nodes := p.nodesCondition(); nodes.Status != metav1.ConditionTrue {
		return "; " + nodes.Message
	}
	return ""
}

// nodesCondition tells of the nodes that are in the worst state.
func (p *pool) nodesCondition() infrav1.Condition {
	for _, state := range []capi.NodeState{capi.NodeUnready, capi.NodeAwaited, capi.NodeUnknown} {
		worst := p.members.where(func(m *member) bool { return m.staying() && p.stateOf(m).Node == state })
		if len(worst) > 0 {
			return poolmachine.NodeCondition(state, "the node of "+worst.String())
		}
	}
	return poolmachine.NodeCondition(capi.NodeReady, "")
}

func (p *pool) unreachableHalt() *outcome.Halt {
	cluster := p.request.Cluster
	if !cluster.Unreachable() || !slices.ContainsFunc(p.members, (*member).staying) {
		return nil
	}
	return outcome.Block(infrav1.WorkloadClusterUnreachableReason,
		"Cluster API cannot reach the workload cluster, so no instance is removed; "+
			"see the RemoteConnectionProbe condition of Cluster %s", cluster.Name)
}

func (p *pool) reportNodes(unreachable *outcome.Halt) {
	condition := p.nodesCondition()
	if unreachable != nil {
		condition.Reason = unreachable.Reason
		condition.Message = unreachable.Message
	}
	p.request.Kube.SetCondition(condition)
}
