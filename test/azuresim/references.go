package azuresim

import (
	"net/http"
	"slices"
	"strings"
)

// reference is a place in a body where {"id": ...} names another resource. The path may pass through lists.
type reference struct {
	path   string
	target Type
	back   backReference
	// weak: the target may be in another region, and may be deleted while it is referred to.
	weak bool
	// taken, if set, is the refusal of a second user.
	taken func(target, holder *resource) *Error
}

// backReference is where a target shows its users.
type backReference struct {
	path   string
	single bool // an object, not a list
	shout  bool // names in upper case
	parent bool // the user's parent, not the user
}

func listedIn(property string) backReference { return backReference{path: "properties." + property} }

func shownAs(property string) backReference {
	return backReference{path: "properties." + property, single: true}
}

// link is one use of a resource.
type link struct {
	user *resource
	via  *reference
}

// eachReference visits every object in a body that refers to something.
func (t *resourceType) eachReference(doc Resource, visit func(via *reference, holder Resource)) {
	for i := range t.references {
		for _, holder := range doc.all(t.references[i].path) {
			if holder.ID() != "" {
				visit(&t.references[i], holder)
			}
		}
	}
}

func (s *store) link(r *resource) {
	r.kind.eachReference(r.doc, func(via *reference, holder Resource) {
		target := key(holder.ID())
		s.users[target] = append(s.users[target], link{r, via})
	})
}

func (s *store) unlink(r *resource) {
	r.kind.eachReference(r.doc, func(_ *reference, holder Resource) {
		removeFrom(s.users, key(holder.ID()), func(l link) bool { return l.user == r })
	})
}

// usersOf is sorted, so that what is read does not depend on the order of writes.
func (s *store) usersOf(r *resource) []link {
	users := slices.Clone(s.users[key(r.id)])
	slices.SortFunc(users, func(a, b link) int { return strings.Compare(a.user.id, b.user.id) })
	return users
}

// normalizeReferences reduces a Network reference to its ID, spelled as its target is.
func (s *store) normalizeReferences(t *resourceType, doc Resource) {
	if t.provider != network {
		return
	}
	t.eachReference(doc, func(_ *reference, holder Resource) {
		id := holder.ID()
		if target := s.find(id); target != nil {
			id = target.id
		}
		clear(holder)
		holder["id"] = id
	})
}

func (w *write) checkReferences(r *resource, old Resource) *Error {
	before := map[string]bool{}
	r.kind.eachReference(old, func(_ *reference, holder Resource) { before[key(holder.ID())] = true })
	var err *Error
	r.kind.eachReference(r.doc, func(via *reference, holder Resource) {
		if err == nil {
			err = w.checkReference(r, via, holder.ID(), !before[key(holder.ID())])
		}
	})
	return err
}

func (w *write) checkReference(r *resource, via *reference, id string, isNew bool) *Error {
	if a, ok := parseAddress(id); !ok || a.name == "" || !a.typ.is(via.target) {
		return gatewayError(http.StatusBadRequest, "LinkedInvalidPropertyId",
			"Property id '%s' at path '%s.id' is invalid. Expect the ID of a resource of type %s.",
			id, via.path, via.target)
	}
	target := w.find(id)
	switch {
	case via.weak && !isNew:
		return nil
	case target == nil || !via.weak && w.locationOf(target) != w.locationOf(r):
		return r.kind.provider.missingReference(r, id)
	case !isNew:
		return nil
	}
	for _, other := range w.users[key(id)] {
		if via.taken != nil && other.user != r && !other.via.weak {
			return via.taken(target, other.user)
		}
	}
	return w.checkReady(r, target)
}

// checkReady refuses a new reference to something that is being deleted or, within Network, not yet Succeeded.
func (w *write) checkReady(r, target *resource) *Error {
	const code, format = "ReferencedResourceNotProvisioned",
		"Cannot proceed with operation because resource %s used by " +
			"resource %s is not in Succeeded state. Resource is in %s state."
	state := w.stateOf(target)
	if w.root(target).state == stateDeleting {
		state = stateDeleting
	}
	switch {
	case state == stateSucceeded || w.root(target) == w.root(r):
		return nil
	case state != stateDeleting && r.kind.provider != network:
		return nil
	case state == stateUpdating && w.options.Variants.AcceptUnreadyReferences:
		return nil
	case state == stateUpdating && r.typ != Peerings:
		err := retryable(code, format, target.id, r.owner(), state)
		err.Gateway = target.typ == Subnets // as recorded: the header does not tell this 429 from throttling
		return err
	}
	return networkError(code, format, target.id, r.owner(), state)
}

// checkUnused refuses to delete resources while one that stays refers to any of them.
func (s *Simulator) checkUnused(removed []*resource) *Error {
	for _, r := range removed {
		for _, l := range s.usersOf(r) {
			if l.via.weak || slices.Contains(removed, l.user) || s.dropsReference(r, l.user) {
				continue
			}
			if r.kind.inUse == nil {
				return networkError("InUseResourceCannotBeDeleted",
					"Resource %s is in use by %s and cannot be deleted.", r.id, l.user.id)
			}
			return r.kind.inUse(r, l.user)
		}
	}
	return nil
}

// dropsReference tells whether a user simply loses its reference when r is deleted.
func (s *Simulator) dropsReference(r, user *resource) bool {
	return s.options.Variants.DetachLoadBalancerMembers && user.typ == nicConfigurations &&
		(r.typ == BackendPools || r.typ == InboundNATRules)
}

// detach takes the references to r out of all that need it to exist.
func (s *Simulator) detach(r *resource) {
	for _, l := range s.usersOf(r) {
		if l.via.weak {
			continue
		}
		s.unlink(l.user)
		withoutReference(l.user.doc, strings.Split(l.via.path, "."), r.id)
		s.link(l.user)
		s.touch(l.user)
	}
}

// withoutReference removes the reference at a path or, if the path passes through a list, the element that has it.
func withoutReference(doc Resource, path []string, id string) {
	refers := func(value any) bool {
		for _, step := range path[1:] {
			value = member(value, step)
		}
		target, _ := member(value, "id").(string)
		return strings.EqualFold(target, id)
	}
	switch value := doc[path[0]].(type) {
	case []any:
		doc[path[0]] = slices.DeleteFunc(value, refers)
	case map[string]any:
		if len(path) > 1 {
			withoutReference(value, path[1:], id)
		} else if refers(value) {
			delete(doc, path[0])
		}
	}
}

func (s *Simulator) renderReferences(r *resource, doc Resource) {
	for _, l := range s.usersOf(r) {
		back := l.via.back
		id := l.user.id
		if back.parent {
			id = l.user.parent
		}
		if back.shout {
			id = upperCaseNames(id)
		}
		if back.single {
			doc.Set(back.path, Resource{"id": id})
		} else if back.path != "" {
			list := doc.list(back.path)
			doc.object("properties")[strings.TrimPrefix(back.path, "properties.")] = append(list,
				map[string]any{"id": id})
		}
	}
	if s.options.Variants.UpperCaseReferences {
		r.kind.eachReference(doc, func(_ *reference, holder Resource) { holder["id"] = upperCaseGroup(holder.ID()) })
	}
}

// holds tells whether an ID is that of a stored resource of a type. It is for the IDs that a body gives as text.
func (s *store) holds(t Type, id string) bool {
	r := s.find(id)
	return r != nil && r.typ == t
}
