package machinepool

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// deleteDrained deletes the instances whose nodes have been drained, and releases their objects once they are gone.
func (p *pool) deleteDrained(ctx context.Context) error {
	drained := p.members.where(func(m *member) bool {
		return m.drained() && !capi.Paused(m.object, nil) && !capi.Annotated(m.object, capi.DeleteForMoveAnnotation)
	})
	err := parallel.Each(drained, func(m *member) error {
		// Someone has deleted the object itself. Cluster API then drains nothing, and would keep the Machine.
		if m.hasLiveMachine() {
			if err := m.machine.Delete(ctx, p.env.Kube.Client); err != nil {
				return err
			}
		}
		if m.instance != nil || m.unlisted {
			return nil
		}
		return poolmachine.Release(ctx, p.env.Kube.Client, m.object)
	})
	var instances []*scaleset.Instance
	for _, m := range drained {
		if m.instance != nil && !m.instance.Deleting() {
			instances = append(instances, m.instance)
		}
	}
	if err != nil || len(instances) == 0 {
		return err
	}
	if err := p.checkMayReplace(ctx); err != nil {
		return err
	}
	return p.run(ctx, p.set.Remove(instances))
}

// checkMayReplace halts during a pause, and while the pool's own deletion is due. The deletion of an owner or of the
// namespace can reach the Machines first, and the pool's deletion policy is then to decide. It reads from the API
// server, because the cache could miss the start of any of these.
func (p *pool) checkMayReplace(ctx context.Context) error {
	last := p.members.lastDeleted()
	if last == nil {
		return nil
	}
	r := p.request
	live := p.env.Kube.Cache.Live()
	cluster, err := gather.Cluster(ctx, live, p.object)
	switch {
	case err != nil:
		return err
	case cluster != nil && cluster.Spec.Paused:
		return outcome.Wait(infrav1.PausedReason, p.env.Kube.Pace.Soon(),
			"nothing is done while paused; unset spec.paused on the Cluster")
	case capi.GoneOrDeleting(cluster):
		return p.awaitDeletion("Cluster " + r.Cluster.Name)
	}

	marked := last.GetDeletionTimestamp().Time
	if kept, err := r.WouldBeKept(ctx, marked); err != nil || !kept {
		return err
	}
	namespaceIsDeleted, err := r.NamespaceIsDeleted(ctx, marked)
	if err != nil {
		return err
	}
	if namespaceIsDeleted {
		return p.awaitDeletion("namespace " + p.object.Namespace)
	}
	name := capi.OwnerName(p.object, kinds.MachinePool.Name)
	if name == "" {
		return nil
	}
	owner, err := gather.MachinePool(ctx, live, p.object)
	if err == nil && capi.GoneOrDeleting(owner) {
		return p.awaitDeletion("MachinePool " + name)
	}
	return err
}

func (p *pool) awaitDeletion(owner string) error {
	return outcome.Wait(infrav1.DeletingReason, p.env.Kube.Pace.Lag(),
		"%s is being deleted, so the instances stay until this pool is deleted too", owner)
}

// deleteDrainedByRecord lets Machines be deleted while the pool lacks what it is built from. Like any deletion, that
// needs only the record.
func (p *pool) deleteDrainedByRecord(ctx context.Context) (err error) {
	r := p.request
	objects, _ := p.objects(ctx) // the pool already has another problem to report
	deleted := func(obj infrav1.AzureMachinePoolMachine) bool { return !obj.DeletionTimestamp.IsZero() }
	if !r.Record.HasPlace() || r.RecordIsOfAnotherCluster() || !slices.ContainsFunc(objects, deleted) {
		return nil
	}
	if p.engine, err = r.OpenRecorded(ctx, client.ObjectKey{}); err != nil {
		return err
	}
	if err := p.read(ctx); err != nil {
		return p.handleIfGone(ctx, err)
	}
	r.Kube.RequeueWithin(p.env.Kube.Pace.Lag())
	return p.deleteDrainedOnly(ctx)
}

// handleIfGone returns an error from reading the scale set. If that has vanished, it first says so in the status, and
// releases the drained members, for which nothing is left to delete.
func (p *pool) handleIfGone(ctx context.Context, unread error) error {
	if !errors.Is(unread, converge.ErrGone) {
		return unread
	}
	p.object.Status.Ready = false
	p.object.Status.ProvisioningState = infrav1.ProvisioningStateDeleted
	p.request.Kube.SetCondition(conditions.For(infrav1.ScaleSetRunningCondition, outcome.Of(unread)))
	p.set = &scaleset.ScaleSet{}
	if err := p.deleteDrainedOnly(ctx); err != nil {
		return err
	}
	return unread
}

// deleteDrainedOnly is deleteDrained for a reconcile that does nothing else with the members.
func (p *pool) deleteDrainedOnly(ctx context.Context) error {
	if !p.set.Exists() && p.request.Record.HasPlace() {
		// The release of the objects cannot be undone, so one read that found no scale set is not enough.
		live, err := p.engine.ObserveForDeletion(ctx, p.id())
		if errors.Is(err, converge.ErrAbsenceUnconfirmed) {
			p.request.Kube.RequeueWithin(outcome.Of(err).After)
			return nil
		}
		if err != nil || live.Exists() {
			return err
		}
	}
	if err := p.listMembers(ctx, p.env.Kube.Cache); err != nil {
		return err
	}
	if err := p.findUnlisted(ctx); err != nil {
		return err
	}
	if err := p.checkCRDs(ctx); err != nil {
		return err
	}
	return p.deleteDrained(ctx)
}

// checkCRDs halts if members are leaving only because their CRD was deleted, which is no order to delete or replace any
// instance.
func (p *pool) checkCRDs(ctx context.Context) error {
	last := p.members.lastDeleted()
	if last == nil {
		return nil
	}
	removed, err := poolmachine.RemovedKind(ctx, p.env.Kube.Cache, last)
	if removed != nil {
		return outcome.Block(infrav1.WaitingForCRDReason,
			"CRD %s was deleted, so the instances are left as they are; install it again", removed.CRD())
	}
	return err
}
