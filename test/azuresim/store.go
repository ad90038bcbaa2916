package azuresim

import (
	"slices"
	"strings"
	"time"
)

// Provisioning states.
const (
	stateCreating  = "Creating"
	stateUpdating  = "Updating"
	stateDeleting  = "Deleting"
	stateSucceeded = "Succeeded"
	stateFailed    = "Failed"
)

// resource is anything with an ID of its own: a group, a network, a subnet, the IP configuration of a NIC.
type resource struct {
	address
	kind *resourceType
	// doc is the body without its ID, name, type, etag, state, inline children and derived fields.
	doc    Resource
	hidden Resource // write-only values, by path

	state     string
	failure   *Error // why the state is Failed
	operation *operation
	stamp     string // changes with every write
	revision  int
	gone      bool

	readableAt, listedAt time.Time

	// What only some types have.
	power         PowerState // of a VM or a managed cluster; "" until its creation has succeeded
	reservedFor   string     // the VM for which a NIC is held
	reservedUntil time.Time
	// The other half of a peering, once they have met; an agent pool's scale set, and the reverse.
	peer   *resource
	health *Health
	roles  []Role // of a group; nil for an Owner's
	membership
}

// membership is what scale sets and their instances have.
type membership struct {
	model      int    // counts a scale set's models; of an instance, the one that it has
	digest     string // of a scale set's model
	ordinal    int    // an instance's number; of a scale set, that of its next instance
	leaving    bool   // the instance no longer counts towards the capacity
	bootFailed bool   // the instance runs, but its extensions failed
}

// owner is the ID by which Azure's messages name the resource: that of a NIC for its IP configuration.
func (r *resource) owner() string {
	if r.embedded() {
		return r.parent
	}
	return r.id
}

// embedded tells whether the resource can be written only as a part of its parent.
func (r *resource) embedded() bool {
	return r.kind.inline != "" && r.kind.protocol.create.status == 0
}

// store holds the resources and two indexes. All keys are IDs in lower case.
type store struct {
	resources map[string]*resource
	children  map[string][]*resource // in the order of their creation
	users     map[string][]link
}

func newStore() store {
	return store{resources: map[string]*resource{}, children: map[string][]*resource{}, users: map[string][]link{}}
}

func (s *store) find(id string) *resource {
	return s.resources[key(id)]
}

func (s *store) add(r *resource) {
	r.gone = false
	s.resources[key(r.id)] = r
	s.children[key(r.parent)] = append(s.children[key(r.parent)], r)
	s.link(r)
}

func (s *store) drop(r *resource) {
	r.gone = true
	s.unlink(r)
	delete(s.resources, key(r.id))
	removeFrom(s.children, key(r.parent), func(child *resource) bool { return child == r })
}

func removeFrom[T any](index map[string][]T, at string, unwanted func(T) bool) {
	index[at] = slices.DeleteFunc(index[at], unwanted)
	if len(index[at]) == 0 {
		delete(index, at)
	}
}

func (s *store) childrenOf(parent string, t Type) []*resource {
	var found []*resource
	for _, child := range s.children[key(parent)] {
		if child.typ.is(t) {
			found = append(found, child)
		}
	}
	return found
}

// siblings is the other resources of the same type and parent.
func (s *store) siblings(r *resource) []*resource {
	return slices.DeleteFunc(s.childrenOf(r.parent, r.typ), func(other *resource) bool { return other == r })
}

// subtree is a resource and all under it, parents first.
func (s *store) subtree(r *resource) []*resource {
	found := []*resource{r}
	for i := 0; i < len(found); i++ {
		found = append(found, s.children[key(found[i].id)]...)
	}
	return found
}

// inScope is sorted by ID.
func (s *store) inScope(scope string) []*resource {
	var found []*resource
	for _, r := range s.resources {
		if within(r.id, scope) {
			found = append(found, r)
		}
	}
	sortByID(found)
	return found
}

func sortByID(resources []*resource) {
	slices.SortFunc(resources, func(a, b *resource) int { return strings.Compare(key(a.id), key(b.id)) })
}

// root is the top-level resource that r is, or is under.
func (s *store) root(r *resource) *resource {
	for r.nested() {
		parent := s.find(r.parent)
		if parent == nil {
			break
		}
		r = parent
	}
	return r
}

func (s *store) locationOf(r *resource) string {
	return s.root(r).doc.Text("location")
}

// unit is the resource that carries the etag and the running operation of r.
func (s *store) unit(r *resource) *resource {
	if r.kind.provider.oneWriter {
		return s.root(r)
	}
	return r
}

// touch gives a resource a new etag.
func (s *Simulator) touch(r *resource) {
	r = s.unit(r)
	r.revision++
	r.stamp = s.newGUID()
}
