package azuresim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// scaleSetOf is the scale set of an instance in either mode, or nil.
func (s *store) scaleSetOf(r *resource) *resource {
	switch r.typ {
	case ScaleSetVMs:
		return s.find(r.parent)
	case VirtualMachines:
		return s.find(r.doc.Text(scaleSetID))
	default:
		return nil
	}
}

// instancesOf has the oldest first.
func (s *store) instancesOf(set *resource) []*resource {
	instances := s.childrenOf(set.id, ScaleSetVMs)
	for _, l := range s.usersOf(set) {
		instances = append(instances, l.user)
	}
	slices.SortStableFunc(instances, func(a, b *resource) int { return cmp.Compare(a.ordinal, b.ordinal) })
	return instances
}

// countedInstances is those that make up the capacity.
func (s *store) countedInstances(set *resource) []*resource {
	return slices.DeleteFunc(s.instancesOf(set), func(r *resource) bool { return r.leaving })
}

// adjustInstances adds or removes instances to meet the capacity. They are ready, or gone, when lead ends, or at once
// if it is nil.
func (s *Simulator) adjustInstances(set *resource, lead *operation, by author) {
	instances := s.countedInstances(set)
	capacity := min(set.doc.number(capacityPath), maxCapacity)
	for _, r := range instances {
		set.ordinal = max(set.ordinal, r.ordinal+1)
		if r.typ == ScaleSetVMs && r.model != set.model && !set.doc.is("properties.upgradePolicy.mode", "Manual") {
			s.applyModel(set, r)
		}
	}
	for len(instances) > max(capacity, 0) {
		surplus := nextToRemove(instances)
		instances = slices.DeleteFunc(instances, func(r *resource) bool { return r == surplus })
		deletion := s.newDeletion(nil, surplus, by)
		surplus.leaving = true // the capacity is lower already
		leaveScaleSetWith(s, surplus, deletion)
		s.alongside(lead, deletion, stateDeleting)
	}
	var failure *Error
	for _, r := range instances {
		if s.options.Variants.FailedInstancesFailUpdates {
			failure = firstRefusal(failure, r.failure)
		}
	}
	if len(instances) < capacity && set.doc.flag("properties.overprovision") {
		set.ordinal++ // the spare that Azure makes and discards
	}
	for range capacity - len(instances) {
		if r := s.addInstance(set, emptiestZone(set, instances), by); r != nil {
			instances = append(instances, r)
			bootFailure := s.boot(set, r, lead)
			failure = firstRefusal(failure, bootFailure)
		}
	}
	if lead != nil {
		lead.failure = firstRefusal(lead.failure, failure)
	}
}

func zoneOf(r *resource) string {
	return strings.Join(r.doc.texts("zones"), "")
}

func countByZone(instances []*resource) map[string]int {
	counts := map[string]int{}
	for _, r := range instances {
		counts[zoneOf(r)]++
	}
	return counts
}

// nextToRemove is the newest instance of the fullest zone.
func nextToRemove(instances []*resource) *resource {
	counts := countByZone(instances)
	return slices.MaxFunc(instances, func(a, b *resource) int {
		return cmp.Or(cmp.Compare(counts[zoneOf(a)], counts[zoneOf(b)]), cmp.Compare(a.ordinal, b.ordinal))
	})
}

// emptiestZone is the zones of a new instance: one, or none.
func emptiestZone(set *resource, instances []*resource) []string {
	zones := set.doc.texts("zones")
	counts := countByZone(instances)
	if len(zones) == 0 {
		return nil
	}
	return []string{slices.MinFunc(zones, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })}
}

// addInstance returns nil for a seeded model that is too malformed to make a VM from.
func (s *Simulator) addInstance(set *resource, zones []string, by author) *resource {
	ordinal := set.ordinal
	set.ordinal++
	docs := []Resource{{"id": ScaleSetVMs.ID(set.id, strconv.Itoa(ordinal)), "zones": zones}}
	if flexible(set) {
		docs = s.flexibleInstance(set, ordinal, zones)
	}
	r := s.provide(by, docs...)
	if r != nil {
		r.ordinal = ordinal
		r.model = set.model
	}
	return r
}

// boot starts the creation of an instance, and returns how it is going to fail.
func (s *Simulator) boot(set, r *resource, lead *operation) *Error {
	op := s.newOperation(nil, r)
	if request := (Request{Method: http.MethodPut, ID: set.id, Type: ScaleSets}); lead != nil {
		op.failure = lead.failure
		if fault := s.strike(onNewInstance, request); fault != nil {
			op.failure = fault.err.about(Request{ID: r.id})
		}
	}
	failure := op.failure
	op.affected = []*resource{r}
	op.finish = func() *Error {
		powerOn(s, r)
		return nil
	}
	op.abandoned = func() {
		if failure != nil && failure.Code == ExtensionFailed().Code && op.status == statusFailed {
			r.power = Running
			r.bootFailed = true
		}
	}
	s.alongside(lead, op, stateCreating)
	return failure
}

// joinScaleSet counts an instance that was not made by its scale set.
func joinScaleSet(w *write, v version, _ *operation) {
	set := w.scaleSetOf(v.resource)
	if set == nil || v.old != nil {
		return
	}
	if v.typ == VirtualMachines {
		v.ordinal = set.ordinal
		v.model = set.model
	}
	set.ordinal = max(set.ordinal, v.ordinal+1)
	if count := len(w.countedInstances(set)); count > set.doc.number(capacityPath) {
		w.setCapacity(set, count)
	}
}

// leaveScaleSet takes an instance out of its scale set's capacity.
func (s *Simulator) leaveScaleSet(r *resource) {
	set := s.scaleSetOf(r)
	if set == nil {
		return
	}
	if !r.leaving {
		r.leaving = true
		s.setCapacity(set, max(0, set.doc.number(capacityPath)-1))
	}
	failed := func(other *resource) bool { return other.state == stateFailed }
	if r.gone && set.state == stateFailed && !slices.ContainsFunc(s.instancesOf(set), failed) {
		set.state = stateSucceeded
		set.failure = nil
	}
}

// leaveScaleSetWith lowers the capacity as soon as a deletion is accepted, and gives it back if that fails.
func leaveScaleSetWith(s *Simulator, r *resource, deletion *operation) {
	s.leaveScaleSet(r)
	deletion.abandoned = func() {
		if set := s.scaleSetOf(r); set != nil && r.leaving {
			r.leaving = false
			s.setCapacity(set, set.doc.number(capacityPath)+1)
		}
	}
}

// setCapacity changes the number alone. An agent pool's count is that of its scale set.
func (s *Simulator) setCapacity(set *resource, capacity int) {
	set.doc.Set(capacityPath, capacity)
	s.touch(set)
	if pool := set.peer; pool != nil {
		pool.doc.Set(poolCount, capacity)
	}
}

// chosenInstances is those that the body of an action names.
func (s *Simulator) chosenInstances(c *call, set *resource) ([]*resource, *Error) {
	ids := c.Body.texts("instanceIds")
	all := s.instancesOf(set)
	if len(ids) == 0 {
		return nil, missingParameter("instanceIds")
	}
	if slices.Contains(ids, "*") {
		return all, nil
	}
	var chosen []*resource
	for _, id := range ids {
		i := slices.IndexFunc(all, func(r *resource) bool { return strings.EqualFold(r.name, id) })
		if i < 0 {
			return nil, inactiveInstance(id)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// actOnInstances starts the operation of a scale set in which something is done to each of some instances.
func (s *Simulator) actOnInstances(c *call, set *resource, act func(r *resource, lead *operation)) (*reply, *Error) {
	chosen, err := s.chosenInstances(c, set)
	if err := firstRefusal(s.checkNotBusy(c, set.kind, set), err); err != nil {
		return nil, err
	}
	c.Applied = true
	lead := s.newOperation(c, set)
	lead.affected = []*resource{set}
	lead.bodiless = true
	s.schedule(lead, c, s.durationOf(ScaleSetVMs))
	s.start(lead, stateUpdating)
	for _, r := range chosen {
		if r.state != stateDeleting {
			act(r, lead)
		}
	}
	return s.announce(newReply(http.StatusAccepted, nil), lead, answer{async: true, location: true}), nil
}

func deleteInstances(s *Simulator, c *call, set *resource) (*reply, *Error) {
	return s.actOnInstances(c, set, func(r *resource, lead *operation) {
		op := s.newDeletion(nil, r, byRequest)
		op.failure = lead.failure
		s.alongside(lead, op, stateDeleting)
		leaveScaleSetWith(s, r, op)
	})
}

func upgradeInstances(s *Simulator, c *call, set *resource) (*reply, *Error) {
	if flexible(set) {
		return nil, unsupported(c.Action, c.address)
	}
	return s.actOnInstances(c, set, func(r *resource, lead *operation) {
		op := s.newOperation(nil, r)
		op.affected = []*resource{r}
		op.failure = lead.failure
		op.finish = func() *Error {
			s.applyModel(set, r)
			powerOn(s, r)
			return nil
		}
		s.alongside(lead, op, stateUpdating)
	})
}
