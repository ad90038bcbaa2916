package machinepool

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// member is an instance, its AzureMachinePoolMachine and its Machine. Any two of them can be nil.
type member struct {
	name     string
	instance *scaleset.Instance
	object   *infrav1.AzureMachinePoolMachine
	machine  *capi.Machine
	// removed is set once this reconcile has asked for the member's deletion.
	removed bool
	// unlisted is set if the instance exists, though Azure's list lacked it.
	unlisted bool
}

func (m *member) hasInstance() bool { return m.instance != nil }

// drained reports whether Cluster API is done with the node, and has asked for the instance to be deleted.
func (m *member) drained() bool { return m.object != nil && !m.object.DeletionTimestamp.IsZero() }

func (m *member) draining() bool { return m.machine != nil && !m.machine.DeletionTimestamp.IsZero() }

// hasLiveMachine reports whether the member has a Machine that is not being deleted.
func (m *member) hasLiveMachine() bool { return m.machine != nil && !m.draining() }

func (m *member) leaving() bool {
	return m.removed || m.drained() || m.draining() || m.instance != nil && m.instance.Deleting()
}

func (m *member) staying() bool { return m.hasInstance() && !m.leaving() }

func (m *member) annotated(annotation string) bool {
	return m.machine != nil && capi.Annotated(m.machine, annotation) ||
		m.object != nil && capi.Annotated(m.object, annotation)
}

func (m *member) providerID() string {
	switch {
	case m.object != nil:
		return m.object.Spec.ProviderID
	case m.instance != nil:
		return m.instance.ID.ProviderID()
	}
	return m.machine.Spec.ProviderID
}

// members are ordered by name, and shorter names come first.
type members []*member

func (all members) where(matches func(*member) bool) members {
	return slices.DeleteFunc(slices.Clone(all), func(m *member) bool { return !matches(m) })
}

// String names a few of them, for a message.
func (all members) String() string {
	var names []string
	for _, m := range all {
		names = append(names, m.name)
	}
	return text.Few(names)
}

// lastDeleted is the object or Machine that was deleted last, or nil if none is being deleted.
func (all members) lastDeleted() client.Object {
	var last client.Object
	for _, m := range all {
		var deleted client.Object
		switch {
		case m.drained():
			deleted = m.object
		case m.draining():
			deleted = m.machine
		default:
			continue
		}
		if last == nil || last.GetDeletionTimestamp().Before(deleted.GetDeletionTimestamp()) {
			last = deleted
		}
	}
	return last
}

// match puts a pool's instances, objects and Machines together. Copies of objects, and their Machines, are no members.
func match(
	pool *infrav1.AzureMachinePool,
	instances []*scaleset.Instance,
	objects []infrav1.AzureMachinePoolMachine,
	machines []capi.Machine,
) members {
	byName := map[string]*member{}
	named := func(name string) *member {
		if byName[name] == nil {
			byName[name] = &member{name: name}
		}
		return byName[name]
	}

	originals := poolmachine.OriginalsAmong(objects)
	copies := map[string]bool{}
	for i, obj := range objects {
		if originals.Taken(obj.Spec.ProviderID, obj.Name) {
			copies[obj.Name] = true
		} else {
			named(obj.Name).object = &objects[i]
		}
	}
	for _, instance := range instances {
		if obj := originals.Of(instance.ID.ProviderID()); obj != nil {
			named(obj.Name).instance = instance
			continue
		}
		// If an object for something else has the instance's name, that object has to go first.
		if name := poolmachine.Name(pool, instance); !copies[name] && named(name).object == nil {
			named(name).instance = instance
		}
	}
	ownerLabel := capi.LabelValue(capi.OwnerName(pool, kinds.MachinePool.Name))
	for i := range machines {
		machine := &machines[i]
		name := machine.Spec.InfrastructureRef.Name
		if copies[name] || byName[name] == nil && originals.Taken(machine.Spec.ProviderID, name) {
			continue // if this Machine were deleted, Cluster API would delete the original's Node
		}
		if isOfInstance(machine) && (byName[name] != nil || machine.Labels[capi.PoolNameLabel] == ownerLabel) {
			named(name).machine = machine
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *member) int {
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
}
