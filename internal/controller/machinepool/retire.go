package machinepool

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// retire deletes the instances whose nodes have been drained, and lets their objects go once they are gone.
func (p *pass) retire(ctx context.Context) error {
	drained := p.some(func(m *member) bool {
		return m.drained() && !capi.Paused(m.object, nil) && !capi.Annotated(m.object, capi.DeleteForMoveAnnotation)
	})
	err := parallel.Each(drained, func(m *member) error {
		// Someone deleted the object itself. Cluster API then drains nothing, and would keep the Machine.
		if m.machine != nil && !m.draining() {
			if err := m.machine.Delete(ctx, p.Client); err != nil {
				return err
			}
		}
		if m.instance != nil || m.unlisted {
			return nil
		}
		return poolmachine.Release(ctx, p.Client, m.object)
	})
	var doomed []*plan.Instance
	for _, m := range drained {
		if m.instance != nil && !m.instance.Deleting() {
			doomed = append(doomed, m.instance)
		}
	}
	if err != nil || len(doomed) == 0 {
		return err
	}
	if err := p.mayReplaceInstances(ctx); err != nil {
		return err
	}
	return p.act(ctx, p.set.Remove(doomed))
}

// mayReplaceInstances halts during a pause, and while the pool's own deletion is due: deleting an owner or
// the namespace can reach the Machines first, and the deletion policy is then to decide. It reads past the
// cache, which could miss the start of any of these.
func (p *pass) mayReplaceInstances(ctx context.Context) error {
	latest := p.lastMarked()
	if latest == nil {
		return nil
	}
	marked := latest.GetDeletionTimestamp().Time
	var cluster capi.Cluster
	err := p.Gate.Live().Get(ctx, client.ObjectKeyFromObject(p.Cluster), &cluster)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case cluster.Spec.Paused:
		return outcome.Wait(infrav1.PausedReason, p.Pace.Soon(), "nothing is done while paused; unset spec.paused on the Cluster")
	case err != nil, !cluster.DeletionTimestamp.IsZero():
		return p.awaitDeletion("Cluster " + p.Cluster.Name)
	}
	if kept, err := p.WouldBeKept(ctx, marked); err != nil || !kept {
		return err
	}
	if going, err := p.NamespaceIsGoing(ctx, p.Object.Namespace, marked); err != nil {
		return err
	} else if going {
		return p.awaitDeletion("namespace " + p.Object.Namespace)
	}
	name := capi.OwnerName(p.Object, "MachinePool")
	if name == "" {
		return nil
	}
	var owner capi.MachinePool
	err = p.Gate.Live().Get(ctx, client.ObjectKey{Namespace: p.Object.Namespace, Name: name}, &owner)
	if apierrors.IsNotFound(err) || !owner.DeletionTimestamp.IsZero() {
		return p.awaitDeletion("MachinePool " + name)
	}
	return err
}

func (p *pass) awaitDeletion(owner string) error {
	return outcome.Wait(infrav1.DeletingReason, p.Pace.Lag(), "%s is being deleted, so the instances stay until this pool is deleted too", owner)
}

// retireOnly serves the deletion of Machines while the pool lacks what it is built from. Like any
// deletion, that needs only the record. One that names another Cluster would go by that Cluster's tags.
func (p *pass) retireOnly(ctx context.Context) (err error) {
	objects, _ := p.objects(ctx) // whatever is wrong here, the pool has something else to report
	deleted := func(obj infrav1.AzureMachinePoolMachine) bool { return !obj.DeletionTimestamp.IsZero() }
	if !p.Record.Pinned() || p.Record.Cluster() != p.Cluster.Name || !slices.ContainsFunc(objects, deleted) {
		return nil
	}
	if p.azure, err = p.OpenToDelete(ctx, client.ObjectKey{}); err != nil {
		return err
	}
	if err := p.read(ctx); err != nil {
		return p.reportGone(ctx, err)
	}
	p.LookAgainWithin(p.Pace.Lag())
	return p.retireAsRead(ctx)
}

func (p *pass) retireAsRead(ctx context.Context) error {
	if !p.set.Exists() && p.Record.Pinned() {
		// Letting the objects go cannot be undone, so one read that found no scale set is not enough.
		live, err := p.azure.ObserveSurely(ctx, plan.ScaleSetID(p.Record.Place(), p.Object))
		if halt := outcome.Of(err); halt != nil && halt.Reason == infrav1.DeletingReason {
			p.LookAgainWithin(halt.After)
			return nil
		} else if err != nil || live.Exists() {
			return err
		}
	}
	if err := p.muster(ctx, p.Gate); err != nil {
		return err
	}
	if err := p.findUnlisted(ctx); err != nil {
		return err
	}
	if err := p.heedRemovedCRDs(ctx); err != nil {
		return err
	}
	return p.retire(ctx)
}

// heedRemovedCRDs halts if members are leaving only because their CRD was deleted, which is no
// order to delete or replace any instance.
func (p *pass) heedRemovedCRDs(ctx context.Context) error {
	latest := p.lastMarked()
	if latest == nil {
		return nil
	}
	removed, err := poolmachine.RemovedKind(ctx, p.Gate, latest)
	if removed != nil {
		return outcome.Block(infrav1.WaitingForCRDReason, "CRD %s was deleted, so the instances are left as they are; install it again", removed.CRD())
	}
	return err
}

// lastMarked is the member's object or Machine that was deleted last, or nil if none is being deleted.
func (p *pass) lastMarked() (latest client.Object) {
	mark := func(obj client.Object) {
		if latest == nil || latest.GetDeletionTimestamp().Before(obj.GetDeletionTimestamp()) {
			latest = obj
		}
	}
	for _, m := range p.members {
		if m.drained() {
			mark(m.object)
		} else if m.draining() {
			mark(m.machine)
		}
	}
	return latest
}
