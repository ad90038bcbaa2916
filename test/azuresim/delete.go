package azuresim

import (
	"net/http"
	"slices"
)

func (s *Simulator) delete(c *call) (*reply, *Error) {
	a := c.address
	t := s.types.of(c.address.typ)
	first := t.protocol.remove
	if first.status == 0 {
		return nil, unsupported(c.Method, a)
	}
	r := s.find(a.id)
	if r == nil {
		return s.deleteMissing(a)
	}
	if r.typ == NetworkInterfaces && s.options.Variants.NICDeletesAnswer200 {
		first.status = http.StatusOK
	}
	answer := newReply(first.status, nil)
	if op := s.unit(r).operation; op != nil && op.deletes && op.resource == r {
		// A deletion is running already, so this client polls the same one.
		op.host = c.Host
		op.apiVersion = c.APIVersion
		return s.announce(answer, op, first), nil
	}
	if err := firstRefusal(s.checkNotBusy(c, t, r), s.checkConditions(c, t, r), s.checkDeletable(r)); err != nil {
		return nil, err
	}
	c.Applied = true
	if !first.polled() {
		if r.typ == RoleAssignments {
			answer = newReply(first.status, s.render(r, c.view()))
		}
		s.remove(r, byRequest)
		return answer, nil
	}
	op := s.newDeletion(c, r, byRequest)
	s.schedule(op, c, s.durationOf(r.typ))
	s.startDeletion(op)
	return s.announce(answer, op, first), nil
}

func (s *Simulator) deleteMissing(a address) (*reply, *Error) {
	if a.typ.is(ResourceGroups) && !s.options.Variants.MissingGroupsDeleteQuietly {
		return nil, groupNotFound(a)
	}
	if err := s.checkParent(a); err != nil && !a.typ.is(PrivateDNSLinks) {
		return nil, err
	}
	return newReply(http.StatusNoContent, nil), nil
}

// checkDeletable never refuses a group, because what blocks its deletion shows only when the operation ends.
func (s *Simulator) checkDeletable(r *resource) *Error {
	if r.typ == ResourceGroups {
		return nil
	}
	if err := s.checkUnused(s.subtree(r)); err != nil || r.kind.checkDelete == nil {
		return err
	}
	return r.kind.checkDelete(s, r)
}

func (s *Simulator) newDeletion(c *call, r *resource, by author) *operation {
	op := s.newOperation(c, r)
	op.deletes = true
	op.affected = []*resource{r}
	op.finish = func() *Error { return s.removeUnused(r, by) }
	return op
}

func (s *Simulator) startDeletion(op *operation) {
	s.start(op, stateDeleting)
	if deleting := op.resource.kind.deleting; deleting != nil {
		deleting(s, op.resource, op)
	}
}

// removeUnused removes a resource. Of a group it removes all that nothing outside uses, and fails if any is left.
func (s *Simulator) removeUnused(r *resource, by author) *Error {
	for progress := r.typ == ResourceGroups; progress; {
		progress = false
		var blocked *Error
		for _, child := range slices.Clone(s.children[key(r.id)]) {
			if child.gone {
				continue
			}
			if err := s.checkUnused(s.subtree(child)); err != nil {
				blocked = err
				continue
			}
			s.remove(child, by)
			progress = true
		}
		if blocked != nil && !progress {
			return refusal(http.StatusConflict, "ResourceGroupDeletionBlocked",
				"Deletion of resource group '%s' failed as some "+
					"resources could not be deleted. The provisioning state of the resource group will be "+
					"rolled back.", r.name).
				withDetail(blocked.Code, "%s", blocked.Message)
		}
	}
	s.remove(r, by)
	return nil
}

// remove takes a resource and all under it out of the store, with nothing checked.
func (s *Simulator) remove(r *resource, by author) {
	s.touch(r)
	removed := s.subtree(r)
	if r.typ == ResourceGroups {
		removed = s.inScope(r.id) // with role assignments on things that the simulator does not hold
	}
	removed = slices.DeleteFunc(removed, func(each *resource) bool { return each.kind.lingers && each != r })
	for _, each := range removed {
		s.drop(each)
	}
	for _, each := range removed {
		s.afterRemoval(each, by)
	}
}

// afterRemoval tidies up after a resource that has left the store for good.
func (s *Simulator) afterRemoval(r *resource, by author) {
	if by == byRequest {
		s.journal.deleted[key(r.id)]++
	}
	s.detach(r)
	for _, op := range slices.Clone(s.running) {
		switch {
		case op.resource != r:
		case op.deletes:
			s.retire(op, statusSucceeded, nil)
		default:
			s.retire(op, statusCanceled, &op.provider.canceled)
		}
	}
	if r.kind.removed != nil {
		r.kind.removed(s, r, by)
	}
}
