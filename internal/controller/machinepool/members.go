package machinepool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// RemovingInstanceEvent is the reason of the event that says why Machines are deleted.
const RemovingInstanceEvent = "RemovingInstance"

// member is an instance, its AzureMachinePoolMachine and its Machine. Any two can be nil.
type member struct {
	name     string
	instance *plan.Instance
	object   *infrav1.AzureMachinePoolMachine
	machine  *capi.Machine
	// removed is set once this pass has asked for the member's deletion.
	removed bool
	// unlisted is set if the instance exists, though the list lacked it.
	unlisted bool
}

// drained reports whether Cluster API is done with the node, and has asked for the instance to go.
func (m *member) drained() bool { return m.object != nil && !m.object.DeletionTimestamp.IsZero() }

func (m *member) draining() bool { return m.machine != nil && !m.machine.DeletionTimestamp.IsZero() }

func (m *member) leaving() bool {
	return m.removed || m.drained() || m.draining() || m.instance != nil && m.instance.Deleting()
}

func (m *member) annotated(annotation string) bool {
	return m.machine != nil && capi.Annotated(m.machine, annotation) || m.object != nil && capi.Annotated(m.object, annotation)
}

func (m *member) providerID() string {
	switch {
	case m.object != nil:
		return m.object.Spec.ProviderID
	case m.instance != nil:
		return plan.ProviderID(m.instance.ID)
	}
	return m.machine.Spec.ProviderID
}

func namesOf(members []*member) string {
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	return text.Few(names)
}

func (p *pass) objects(ctx context.Context) ([]infrav1.AzureMachinePoolMachine, error) {
	var list infrav1.AzureMachinePoolMachineList
	err := p.Gate.List(ctx, &list, poolmachine.OfPool(p.Object)...)
	return list.Items, err
}

// muster puts the members together, with their Machines from the given reader. For a pool that is
// being deleted, a kind that is not served has no objects. Copies and their Machines are no members.
func (p *pass) muster(ctx context.Context, from client.Reader) error {
	objects, errObjects := p.objects(ctx)
	var machines capi.MachineList
	errMachines := from.List(ctx, &machines, client.InNamespace(p.Object.Namespace), client.MatchingLabels{capi.ClusterNameLabel: p.Record.Cluster()}, client.HasLabels{capi.PoolNameLabel})
	if !p.Object.DeletionTimestamp.IsZero() {
		errObjects, errMachines = kinds.IgnoreAbsent(errObjects), kinds.IgnoreAbsent(errMachines)
	}
	if err := cmp.Or(errObjects, errMachines); err != nil {
		return err
	}

	byName, copies := map[string]*member{}, map[string]bool{}
	named := func(name string) *member {
		byName[name] = cmp.Or(byName[name], &member{name: name})
		return byName[name]
	}
	originals := poolmachine.OriginalsAmong(objects)
	for i, obj := range objects {
		if copies[obj.Name] = originals.Taken(obj.Spec.ProviderID, obj.Name); !copies[obj.Name] {
			named(obj.Name).object = &objects[i]
		}
	}
	for _, instance := range p.set.Instances {
		if obj := originals.Of(plan.ProviderID(instance.ID)); obj != nil {
			named(obj.Name).instance = instance
		} else if name := poolmachine.Name(p.Object, instance); !copies[name] && named(name).object == nil {
			named(name).instance = instance // or else an object for something else has the name, and has to go first
		}
	}
	ownerLabel := capi.LabelValue(capi.OwnerName(p.Object, "MachinePool"))
	for i := range machines.Items {
		machine := &machines.Items[i]
		name := machine.Spec.InfrastructureRef.Name
		if copies[name] || byName[name] == nil && originals.Taken(machine.Spec.ProviderID, name) {
			continue // Cluster API would answer its deletion by deleting the original's Node.
		}
		if ofAnInstance(machine) && (byName[name] != nil || machine.Labels[capi.PoolNameLabel] == ownerLabel) {
			named(name).machine = machine
		}
	}
	p.members = slices.SortedFunc(maps.Values(byName), func(a, b *member) int {
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	return nil
}

// mirror gives each instance an object with its status, and removes the members that have no instance.
func (p *pass) mirror(ctx context.Context) error {
	if err := p.muster(ctx, p.Gate); err != nil {
		return err
	}
	if err := p.findUnlisted(ctx); err != nil {
		return err
	}
	for _, m := range p.some(func(m *member) bool { return m.instance == nil || m.instance.Deleting() }) {
		if err := p.removeIfVanished(ctx, m); err != nil {
			return err
		}
	}
	return parallel.Each(p.some(func(m *member) bool { return m.instance != nil }), func(m *member) error {
		if m.object == nil && !m.leaving() && !p.ending() {
			if err := p.createObject(ctx, m); err != nil {
				return err
			}
		}
		if m.object == nil || capi.Paused(m.object, nil) {
			return nil
		}
		if !m.drained() && !p.ending() {
			if err := poolmachine.EnsureOwners(ctx, p.Client, m.object, p.Object, p.Cluster); err != nil {
				return err
			}
		}
		return poolmachine.Report(ctx, p.Env, m.object, p.sighting(m))
	})
}

// ending reports whether the pool is about to be deleted, so that nothing may be added to it.
func (p *pass) ending() bool {
	return !p.owner.DeletionTimestamp.IsZero() || !p.Cluster.DeletionTimestamp.IsZero()
}

func (p *pass) createObject(ctx context.Context, m *member) error {
	obj := poolmachine.New(p.Object, p.owner, p.Cluster, m.instance)
	err := p.Client.Create(ctx, obj)
	switch {
	case apierrors.IsAlreadyExists(err):
		// The cache is behind. If the object has gone again, that wakes the pool.
		if err := p.Gate.Live().Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return client.IgnoreNotFound(err)
		}
	case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err), apierrors.IsNotFound(err):
		return outcome.Block(infrav1.WaitingForMachinesReason,
			"cannot create AzureMachinePoolMachine %s: %s; check its CRD, the namespace and the manager's role", obj.Name, err)
	case err != nil:
		return fmt.Errorf("creating AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	m.object = obj
	return nil
}

// findUnlisted asks for each missing instance itself before it believes a list, since neither a
// drain nor letting an object go can be undone.
func (p *pass) findUnlisted(ctx context.Context) error {
	missing := p.some(func(m *member) bool { return p.ours && m.instance == nil && (m.object != nil || !m.draining()) })
	err := parallel.Each(missing, func(m *member) error {
		if id, err := arm.ParseID(m.providerID()); err == nil && p.couldHold(id) {
			live, err := p.azure.Azure.Get(ctx, id)
			if err != nil {
				return fmt.Errorf("reading %s: %w", id.Label(), err)
			}
			// Once drained, what no list will ever show is not waited for.
			m.unlisted = live.Exists() && !live.Deleting() && (!m.drained() || p.set.Lists(live))
		}
		return nil
	})
	if slices.ContainsFunc(missing, func(m *member) bool { return m.unlisted }) {
		p.LookAgainWithin(p.Pace.Lag())
	}
	return err
}

func (p *pass) removeIfVanished(ctx context.Context, m *member) error {
	if m.unlisted || m.drained() || m.draining() || m.object == nil && m.machine == nil {
		return nil
	}
	return p.remove(ctx, "is gone from Azure", m)
}

func (p *pass) couldHold(id arm.ID) bool {
	if p.set.Flexible() {
		return id.Type() == arm.VMs && id.Within(p.set.ID.Group())
	}
	return id.Type() == arm.ScaleSetInstances && id.Within(p.set.ID)
}

// remove deletes the members' Machines, so that Cluster API drains the nodes and then deletes the
// objects. An object that has no Machine is deleted directly.
func (p *pass) remove(ctx context.Context, why string, members ...*member) error {
	err := parallel.Each(members, func(m *member) error {
		if m.removed = true; m.machine == nil {
			return p.deleteObject(ctx, m)
		}
		return m.machine.Delete(ctx, p.Client)
	})
	if err == nil && len(members) > 0 {
		p.Events.Eventf(p.Object, corev1.EventTypeNormal, RemovingInstanceEvent, "Removing what %s: %s", why, namesOf(members))
	}
	return err
}

func (p *pass) deleteObject(ctx context.Context, m *member) error {
	return poolmachine.Delete(ctx, p.Client, m.object)
}

func (p *pass) sighting(m *member) poolmachine.Sighting {
	s := poolmachine.Sighting{Instance: m.instance, Machine: m.machine, Spot: p.set.Spot(), UpToDate: !p.set.Replaceable(m.instance)}
	if p.wanted != nil {
		s.UpToDate = m.instance.Has(p.wanted.Revision)
	}
	if m.machine != nil && !p.Cluster.Unreachable() {
		s.Node = m.machine.Node()
	}
	return s
}
