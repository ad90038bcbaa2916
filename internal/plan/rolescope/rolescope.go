// Package rolescope decides where a machine's role is granted if its spec names no scope.
//
// In a new cluster the role is granted on the cluster's resource groups. A cluster that CAPZ or capaz v2.0 built keeps
// the whole subscription, because its workloads may depend on that. The cluster's record says which of the two applies.
// A tag in Azure says so too, in case the record is lost.
package rolescope

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Scope is where a cluster's default roles are granted.
type Scope string

// The scopes, as the record and the tag spell them.
const (
	Groups       Scope = "groups"
	Subscription Scope = "subscription"
)

// Tag marks the resources of a cluster whose scope is Groups.
const Tag = "capaz_role_scope"

const pin = "roleScope"

// Evidence says where to find out whether a cluster is new.
type Evidence struct {
	// Defaults are those in the cluster's record.
	Defaults map[string]string
	// AKSCluster and LoadBalancers are deleted with their cluster, so one that exists shows that it was built before.
	AKSCluster    arm.ID
	LoadBalancers []arm.ID
	// LongLived resources can be left over from a deleted cluster of the same name, so they count only with HasRun.
	LongLived []arm.ID
	HasRun    bool
	// AdditionalTags are the cluster's. If they leave no room for Tag, then its absence means nothing.
	AdditionalTags plan.Tags
}

// Scope is Groups, unless something shows that the cluster was built with the subscription as its scope. The tag
// outranks the record, which anyone who can edit the object can change.
func (e Evidence) Scope(d *plan.Draft) Scope {
	pinned := Scope(e.Defaults[pin])
	if pinned == Groups || e.TaggedOnGroups(d) {
		return Groups
	}
	if pinned != "" {
		return Subscription
	}
	built := d.Exists(e.AKSCluster) || slices.ContainsFunc(e.LoadBalancers, d.Observed.Owns) ||
		e.HasRun && slices.ContainsFunc(e.LongLived, d.Observed.Owns)
	if len(e.Defaults) > 0 || built && hasRoomForTag(e.AdditionalTags) {
		return Subscription
	}
	return Groups
}

// TaggedOnGroups reports whether one of the cluster's resources has Tag.
func (e Evidence) TaggedOnGroups(d *plan.Draft) bool {
	oursAndTagged := func(id arm.ID) bool { return d.Observed.Owns(id) && hasTag(d, id) }
	return slices.ContainsFunc(slices.Concat(e.LongLived, e.LoadBalancers), oursAndTagged) ||
		e.AKSCluster != "" && hasTag(d, e.AKSCluster)
}

// Pin puts the scope into the cluster's plan. It must come before NeedsTag and TagsFor.
func (e Evidence) Pin(d *plan.Draft) { d.NewPins[pin] = string(e.Scope(d)) }

// NeedsTag reports whether one of the resources that Evidence lists is to have Tag. One that exists without the tag
// does not get it, so that adopting it shows no difference.
func NeedsTag(d *plan.Draft, id arm.ID, additionalTags plan.Tags) bool {
	return GrantsOnGroups(d.NewPins) && hasRoomForTag(additionalTags) && (!d.Exists(id) || hasTag(d, id))
}

// TagsFor is the cluster's additionalTags, with Tag if the resource needs it.
func TagsFor(d *plan.Draft, id arm.ID, additionalTags plan.Tags) plan.Tags {
	if NeedsTag(d, id, additionalTags) {
		return additionalTags.With(Tag, string(Groups))
	}
	return additionalTags
}

// GrantsOnGroups reports whether the defaults in a cluster's record confine its machines' roles to its groups.
func GrantsOnGroups(defaults map[string]string) bool { return Scope(defaults[pin]) == Groups }

// Pinned returns, of the defaults in a cluster's record, only the scope. ASO removes Tag from what it manages, so the
// scope outlasts a time under CAPZ only on the record.
func Pinned(defaults map[string]string) map[string]string {
	if defaults[pin] == "" {
		return nil
	}
	return map[string]string{pin: defaults[pin]}
}

func hasTag(d *plan.Draft, id arm.ID) bool { return Scope(d.Observed.Get(id).Tag(Tag)) == Groups }

func hasRoomForTag(additionalTags plan.Tags) bool { return len(additionalTags) < plan.MaxClusterTags }
