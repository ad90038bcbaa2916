package azuresim

import (
	"regexp"
	"sync"
)

// Type is a Resource Manager type.
type Type string

// The types that name no stored resource. Each of the others is declared in its own type_*.go.
const (
	// AvailabilityStatuses is Resource Health, under a resource.
	AvailabilityStatuses Type = "Microsoft.ResourceHealth/availabilityStatuses"
	// Tags is the Tags API, under a group or a resource.
	Tags Type = "Microsoft.Resources/tags"
	// Resources is the generic list of a group or a subscription.
	Resources Type = "Microsoft.Resources/resources"
	// SKUs is the list of Compute's resource SKUs.
	SKUs Type = "Microsoft.Compute/skus"
	// Tokens stands for requests for a token. A Match applies to those only if it names this type.
	Tokens Type = "Entra/tokens"
)

// resourceType is a row of the table of types: all that sets a type apart. Paths are as in [Resource].
type resourceType struct {
	name     Type
	provider *provider
	protocol protocol
	names    *regexp.Regexp

	tracked   bool // has a location and tags, and shows in the generic list
	stateless bool // has no provisioningState
	maxTags   int  // 50 unless set
	lingers   bool // stays when its parent is deleted, and applies to the next resource of that name

	// inline is the parent's property that lists these children. A PUT of the parent replaces them, but for those that
	// survives spares; listed tells whether that PUT had the list at all.
	inline   string
	survives func(w *write, listed bool) bool

	defaults   Resource // by path
	generated  []string // set by the server and stored: ignored in a request, kept from the version before
	derived    []string // worked out on every read: ignored in a request
	writeOnly  []string // accepted, never returned
	immutable  []immutable
	references []reference

	// merge is for a type whose PUT does not replace: it adds to a request's body what is kept of old, a copy.
	merge func(w *write, doc, old Resource)
	// complete fills in what depends on other resources. check then refuses what Azure would; it is skipped when a test
	// acts as someone else. Both see the store as the write leaves it, and old is nil for a new resource.
	complete func(w *write, r *resource, old Resource) *Error
	check    func(w *write, r *resource, old Resource) *Error
	// carryOut starts what an accepted write means for other resources, to end with op. A test's write has no op.
	carryOut func(w *write, v version, op *operation)
	// succeeded runs when a write has ended well.
	succeeded func(s *Simulator, r *resource)
	// render adds the derived fields to a copy that is about to be read.
	render func(s *Simulator, r *resource, doc Resource, v view)

	// inUse is the refusal to delete something that user refers to, and checkDelete any other.
	inUse       func(r, user *resource) *Error
	checkDelete func(s *Simulator, r *resource) *Error
	// deleting runs when a deletion that takes time has been accepted, and removed after the resource has gone.
	deleting func(s *Simulator, r *resource, op *operation)
	removed  func(s *Simulator, r *resource, by author)

	// actions are the POSTs that a resource takes, by their names in lower case.
	actions map[string]action

	// etag is nil for a type that has none.
	etag func(s *Simulator, r *resource, v view) string
	// missing is the type's own 404, where it has one.
	missing func(a address) *Error

	inlineTypes []*resourceType // filled in by modelledTypes
}

type action func(s *Simulator, c *call, r *resource) (*reply, *Error)

// immutable is a field that only a creation may set.
type immutable struct {
	path    string
	refusal func(r *resource, path string) *Error
}

type typeTable map[string]*resourceType

// registered are the functions that make the rows of the table.
var registered []func() []*resourceType

// register adds types to the simulator. Each type_*.go calls it from init.
func register(rows func() []*resourceType) { registered = append(registered, rows) }

var modelledTypes = sync.OnceValue(func() typeTable {
	var rows []*resourceType
	for _, makeRows := range registered {
		rows = append(rows, makeRows()...)
	}
	table := typeTable{}
	for _, row := range rows {
		table[key(string(row.name))] = row
	}
	for _, row := range rows {
		if row.provider == network {
			row.etag = networkETag
		}
		if row.inline != "" {
			parent := table.of(row.name[:len(row.name)-len(row.name.leaf())-1])
			parent.inlineTypes = append(parent.inlineTypes, row)
		}
		for _, ref := range row.references {
			if ref.back.path != "" {
				target := table.of(ref.target)
				target.derived = append(target.derived, ref.back.path)
			}
		}
	}
	return table
})

func (t typeTable) models(name Type) bool {
	return t[key(string(name))] != nil
}

// of is the row of a type. Any other type can be seeded, read and deleted, but not written.
func (t typeTable) of(name Type) *resourceType {
	if row := t[key(string(name))]; row != nil {
		return row
	}
	return &resourceType{
		name: name, provider: resourceManager, tracked: true, stateless: true,
		protocol: protocol{remove: answer{status: 200}},
	}
}
