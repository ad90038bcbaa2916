package machinepool

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// RemovingInstanceEvent is the reason of the event that says why Machines are deleted.
const RemovingInstanceEvent = "RemovingInstance"

func (p *pool) objects(ctx context.Context) ([]infrav1.AzureMachinePoolMachine, error) {
	var list infrav1.AzureMachinePoolMachineList
	err := p.env.Kube.Cache.List(ctx, &list, poolmachine.OfPool(p.object)...)
	return list.Items, err
}

// listMembers finds the members, and reads their Machines from the given reader.
func (p *pool) listMembers(ctx context.Context, from client.Reader) error {
	// A missing CRD must not hold up the pool's deletion.
	failed := func(err error) bool {
		return err != nil && (p.object.DeletionTimestamp.IsZero() || kinds.IgnoreAbsent(err) != nil)
	}
	objects, err := p.objects(ctx)
	if failed(err) {
		return err
	}
	var machines capi.MachineList
	err = from.List(ctx, &machines,
		client.InNamespace(p.object.Namespace),
		client.MatchingLabels{capi.ClusterNameLabel: p.request.Record.Cluster()},
		client.HasLabels{capi.PoolNameLabel})
	if failed(err) {
		return err
	}
	p.members = match(p.object, p.set.Instances, objects, machines.Items)
	return nil
}

// syncObjects gives each instance an object with its status, and removes the members that have no instance.
func (p *pool) syncObjects(ctx context.Context) error {
	if err := p.listMembers(ctx, p.env.Kube.Cache); err != nil {
		return err
	}
	if err := p.findUnlisted(ctx); err != nil {
		return err
	}
	for _, m := range p.members.where(hasVanished) {
		if err := p.remove(ctx, "is gone from Azure", members{m}); err != nil {
			return err
		}
	}
	return parallel.Each(p.members.where((*member).hasInstance), func(m *member) error { return p.syncObject(ctx, m) })
}

// hasVanished reports whether a member's instance has gone or is going, and Kubernetes does not know yet.
func hasVanished(m *member) bool {
	inAzure := m.unlisted || m.instance != nil && !m.instance.Deleting()
	inKubernetes := m.object != nil || m.machine != nil
	return !inAzure && inKubernetes && !m.drained() && !m.draining()
}

func (p *pool) syncObject(ctx context.Context, m *member) error {
	if m.object == nil && !m.leaving() && !p.ownerIsDeleted() {
		if err := p.createObject(ctx, m); err != nil {
			return err
		}
	}
	if m.object == nil || capi.Paused(m.object, nil) {
		return nil
	}
	if !m.drained() && !p.ownerIsDeleted() {
		if err := poolmachine.EnsureOwners(ctx, p.env.Kube.Client, m.object, p.object, p.request.Cluster); err != nil {
			return err
		}
	}
	return poolmachine.Report(ctx, p.env.Kube, m.object, p.stateOf(m))
}

// ownerIsDeleted reports whether the pool is about to be deleted, so that nothing may be added to it.
func (p *pool) ownerIsDeleted() bool {
	return capi.GoneOrDeleting(p.owner) || capi.GoneOrDeleting(p.request.Cluster)
}

func (p *pool) createObject(ctx context.Context, m *member) error {
	obj := poolmachine.New(p.object, p.owner, p.request.Cluster, m.instance)
	err := p.env.Kube.Client.Create(ctx, obj)
	switch {
	case apierrors.IsAlreadyExists(err):
		// The cache is behind. If the object has gone again, that event requeues the pool.
		if err := p.env.Kube.Cache.Live().Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return client.IgnoreNotFound(err)
		}
	case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err), apierrors.IsNotFound(err):
		return outcome.Block(infrav1.WaitingForMachinesReason,
			"cannot create AzureMachinePoolMachine %s: %s; check its CRD, the namespace and the manager's role",
			obj.Name, err)
	case err != nil:
		return fmt.Errorf("creating AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	m.object = obj
	return nil
}

// findUnlisted reads each instance that Azure's list lacks. A list can lag, and neither a drain nor the release of an
// object can be undone.
func (p *pool) findUnlisted(ctx context.Context) error {
	missing := p.members.where(func(m *member) bool {
		return p.ours && m.instance == nil && (m.object != nil || !m.draining())
	})
	err := parallel.Each(missing, func(m *member) error {
		id, inScaleSet := p.instanceID(m)
		if !inScaleSet {
			return nil
		}
		live, err := p.request.Login().Azure.Get(ctx, id)
		if err != nil {
			return fmt.Errorf("reading %s: %w", id.Label(), err)
		}
		// A drained member is not kept waiting for a VM that no list will ever show.
		m.unlisted = live.Exists() && !live.Deleting() && (!m.drained() || p.set.Lists(live))
		return nil
	})
	if slices.ContainsFunc(missing, func(m *member) bool { return m.unlisted }) {
		p.request.Kube.RequeueWithin(p.env.Kube.Pace.Lag())
	}
	return err
}

// instanceID parses a member's provider ID, and reports whether that could be an instance of the scale set.
func (p *pool) instanceID(m *member) (arm.ID, bool) {
	id, err := arm.ParseID(m.providerID())
	switch {
	case err != nil:
		return "", false
	case p.set.Flexible():
		return id, id.Type() == arm.VMs && id.Within(p.set.ID.Group())
	}
	return id, id.Type() == arm.ScaleSetInstances && id.Within(p.set.ID)
}

// remove deletes the members' Machines, so that Cluster API drains the nodes and then deletes the objects. An object
// that has no Machine is deleted directly.
func (p *pool) remove(ctx context.Context, why string, chosen members) error {
	kube := p.env.Kube
	err := parallel.Each(chosen, func(m *member) error {
		m.removed = true
		if m.machine == nil {
			return poolmachine.Delete(ctx, kube.Client, m.object)
		}
		return m.machine.Delete(ctx, kube.Client)
	})
	if err == nil && len(chosen) > 0 {
		kube.Events.Eventf(p.object, corev1.EventTypeNormal, RemovingInstanceEvent, "Removing what %s: %s", why, chosen)
	}
	return err
}

// stateOf is for a member that has an instance.
func (p *pool) stateOf(m *member) poolmachine.State {
	state := poolmachine.State{
		Instance: m.instance,
		Machine:  m.machine,
		Spot:     p.set.Spot(),
		UpToDate: !p.set.Replaceable(m.instance),
	}
	if p.wanted != nil {
		state.UpToDate = m.instance.Has(p.wanted.Revision)
	}
	if m.machine != nil && !p.request.Cluster.Unreachable() {
		state.Node = m.machine.Node()
	}
	return state
}
