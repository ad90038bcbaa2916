// Package rules holds all that the engine knows about particular types of Azure resource. No other package of the
// engine names a type, and a test checks that.
//
// Each type that is special in some way has a row in network.go, compute.go, aks.go, management.go or manifests.go.
// Any other type needs only its model in test/harness/sdkmodel, and gets the ordinary rules.
package rules

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

//go:generate go run ../../../hack/readonly zz_generated.readonly.go

// Type is the row of one resource type.
type Type struct {
	// How a resource is created and updated.

	Update diff.Method
	Fields diff.FieldRules
	// Unsent has the paths of what a read shows and a write leaves out, besides UsedBy and all that Azure's models mark
	// as read-only. Azure keeps or works out these fields by itself.
	Unsent []string
	// Implicit is set if the creation of another resource makes this one. The engine only checks that the name
	// is free, and deletes the resource.
	Implicit bool
	// ScarceWrites is set if Azure allows few writes, and none to a child while the resource is busy.
	ScarceWrites bool
	// Abortable is set if a person can abort an operation, which leaves the resource Canceled.
	Abortable bool
	// FailsWithChildren is set if the resource turns Failed when an extension or an instance does, so that
	// writing it again would not help.
	FailsWithChildren bool
	// DuplicateCode is the error code with which Azure refuses a creation because an equivalent resource exists.
	DuplicateCode string
	// GoneRemedy is set if the resource is never rebuilt. It tells the user what to do when it has vanished.
	GoneRemedy string
	// PortRules names the list, under properties, whose items let traffic in.
	PortRules string

	// Whose a resource is.

	Tags    Tags
	Sharing Sharing

	// How a resource is deleted.

	Stage    Stage
	Deletion Deletion
	// HoldsData is set if a delete destroys what users have stored. Such a resource goes only if capaz created it.
	HoldsData bool
	// BeforeGroup is set if the resource cannot be left to the deletion of its group.
	BeforeGroup bool
	// Prunable is set if the resource is deleted when it leaves the graph.
	Prunable bool
	// UsedBy has the paths of the references with which Azure lists what uses the resource.
	UsedBy []string
	// FindUsers, if set, searches for the users of a resource that does not list them.
	FindUsers func(ctx context.Context, azure *arm.Client, id arm.ID) ([]arm.ID, error)
	// UnlistedUser is set if a resource of this type can use another without appearing in that one's UsedBy.
	UnlistedUser bool
	// Children, if set, lists the children that a delete takes along and that may be someone else's.
	Children func(ctx context.Context, azure *arm.Client, id arm.ID, live arm.Live) ([]arm.Live, error)
	// Service is set if the resource is a managed service.
	Service ManagedService

	schema *diff.Schema
}

// Tags says whose tags show who owns a resource.
type Tags int

const (
	// OwnTags is for a type that has tags.
	OwnTags Tags = iota
	// ParentTags is for a type without tags. Those of its parent count, unless the graph names another resource.
	ParentTags
	// ParentTagsOrRecord is ParentTags for a type that capaz also creates inside other people's resources.
	// Nothing in Azure shows who made such a guest, so only the record tells.
	ParentTagsOrRecord
	// NoTags is for a type whose parent says nothing about it. Only a resource that the graph names counts.
	NoTags
)

// Sharing says whether several objects can use one resource.
type Sharing int

const (
	// Borrowable resources are used as they are if they are someone else's.
	Borrowable Sharing = iota
	// Exclusive resources block the object if they are someone else's.
	Exclusive
	// ClusterWide resources belong to the cluster and not to the machine that made them. They stay for as long as
	// UsedBy lists a user, and the last machine deletes them.
	ClusterWide
)

// Stage orders a deletion. All resources of one stage are gone before the next stage begins.
type Stage int

const (
	stageAttachments Stage = iota
	stageCompute
	stageMachineParts
	stageLoadBalancers
	stageSubnets
	stageNetworks
	stageSubnetSettings
	stageReferenced
	stagePrefixes
	stageGroups
)

// Deletion says how the deletion of a resource depends on that of another.
type Deletion int

const (
	// Independent resources are deleted in their own stage.
	Independent Deletion = iota
	// WithParent resources are left to their parent's deletion, because deleting them first takes long or is refused.
	WithParent
	// AsSetting resources are settings of the resource whose tags count for them. They stay if that one stays, and
	// are never a reason to keep it.
	AsSetting
)

// ManagedService describes a resource, such as an AKS cluster, for which Azure runs nodes in a resource group of
// their own and deletes that group with it. The engine treats such a resource specially in two more ways. It can be
// adopted without tags, and then belongs to the first object that has it on record. And nothing in Azure shows which
// identities, roles and networks it depends on, so all of them stay while it runs.
type ManagedService interface {
	// OwnerNoun is what a person calls an object that owns such a resource.
	OwnerNoun() string
	// NodeGroup returns the resource group of the nodes. It is empty if the service does not exist.
	NodeGroup(id arm.ID, service arm.Live) arm.ID
	// Pools lists the service's pools of nodes.
	Pools(id arm.ID, service arm.Live) []arm.ID
	// BusyPool names a pool whose operation makes Azure refuse an update of the service, if there is one.
	BusyPool(service arm.Live) string
	// MayHaveMade returns a test of whether the service may have made a resource in its node group.
	MayHaveMade(service arm.Live) func(listed arm.Live) bool
}

var (
	// ordinary is for a type that has a model in the SDK and no row. It has tags, is updated by a PUT, is
	// pruned, and is deleted after the resources that could refer to it.
	ordinary = Type{Stage: stageReferenced, Prunable: true}
	// untouched is for a type that capaz only reads, or that only the record of a later release can name.
	untouched = Type{Update: diff.NoUpdate, Sharing: Exclusive}
	unknown   = compile("", untouched)

	byType = compileAll(networkTypes, computeTypes, aksTypes, managementTypes, manifestTypes)
)

// For returns the rules of a resource's type. The caller must not change them.
func For(id arm.ID) *Type {
	if row, found := byType[id.Type()]; found {
		return row
	}
	return unknown
}

// All returns the types that have rules, in no particular order.
func All() iter.Seq2[arm.Type, *Type] { return maps.All(byType) }

func compileAll(tables ...map[arm.Type]Type) map[arm.Type]*Type {
	all := map[arm.Type]*Type{}
	for t := range readOnly {
		if t.Known() {
			all[t] = compile(t, ordinary)
		}
	}
	for _, table := range tables {
		for t, row := range table {
			all[t] = compile(t, row)
		}
	}
	return all
}

func compile(t arm.Type, row Type) *Type {
	row.schema = diff.NewSchema(row.Update, row.Fields, slices.Concat(readOnly[t], row.UsedBy, row.Unsent)...)
	return &row
}

// Schema returns Update and Fields in the form that package diff takes.
func (t *Type) Schema() *diff.Schema { return t.schema }

// HasTags reports whether a resource carries the ownership tags itself.
func (t *Type) HasTags() bool { return t.Tags == OwnTags }

// NeverRebuilt reports whether a resource that has existed is never created a second time.
func (t *Type) NeverRebuilt() bool { return t.GoneRemedy != "" }
