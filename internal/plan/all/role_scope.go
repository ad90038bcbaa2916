package plan

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// A role that names no scope is granted on the cluster's groups. Clusters that CAPZ or capaz v2.0 built keep the
// subscription, which their workloads may depend on. A cluster's record says which of the two it is, and a tag
// in Azure says so too, for when the record is lost.
const (
	roleScopePin = "roleScope"
	roleScopeTag = "capaz_role_scope"

	onGroups       = "groups"
	onSubscription = "subscription"
)

// history is where to find out whether a cluster is new.
type history struct {
	pinned map[string]string
	// aks and balancers go with their cluster, so one that exists shows that the cluster was built before.
	aks       arm.ID
	balancers []arm.ID
	// lasting resources can be left over from a deleted cluster of the same name, and count only if this one has run.
	lasting []arm.ID
	hasRun  bool
	// tagsFull is set if the spec's tags leave no room for roleScopeTag, whose absence then means nothing.
	tagsFull bool
}

func (l *layout) history() history {
	h := history{
		pinned: l.facts.Defaults, lasting: []arm.ID{l.group(), l.network()}, tagsFull: l.tagsFull(),
		hasRun: l.facts.Object.Status.Ready || l.spec.NetworkSpec.Vnet.ID != "",
	}
	for _, b := range []*loadBalancer{l.apiServer, l.nodeOutbound} {
		if b != nil {
			h.balancers = append(h.balancers, b.id)
		}
	}
	return h
}

func (c ControlPlane) history() history {
	return history{pinned: c.Defaults, aks: c.ID(), tagsFull: len(c.Object.Spec.AdditionalTags) >= mostClusterTags}
}

func (l *layout) tagsFull() bool { return len(l.extra) >= mostClusterTags }

// roleScope is onGroups or onSubscription. It takes evidence to make it the subscription.
func (d *draft) roleScope(h history) string {
	pinned := h.pinned[roleScopePin]
	if pinned == onGroups || d.taggedOnGroups(h) { // the tag outranks the record
		return onGroups
	}
	if pinned != "" {
		return onSubscription
	}
	built := d.exists(h.aks) || slices.ContainsFunc(h.balancers, d.seen.Owns) ||
		h.hasRun && slices.ContainsFunc(h.lasting, d.seen.Owns)
	if len(h.pinned) > 0 || built && !h.tagsFull {
		return onSubscription
	}
	return onGroups
}

func (d *draft) taggedOnGroups(h history) bool {
	tagged := func(id arm.ID) bool { return d.seen.Owns(id) && d.hasScopeTag(id) }
	return slices.ContainsFunc(slices.Concat(h.lasting, h.balancers), tagged) || h.aks != "" && d.hasScopeTag(h.aks)
}

func (d *draft) hasScopeTag(id arm.ID) bool { return d.seen.Get(id).Tag(roleScopeTag) == onGroups }

// takesScopeTag is false for what exists without the tag, so that adopting it shows no difference.
func (l *layout) takesScopeTag(id arm.ID) bool {
	return l.pins[roleScopePin] == onGroups && !l.tagsFull() && (!l.exists(id) || l.hasScopeTag(id))
}

// clusterTags are the spec's tags for a resource that history looks at.
func (l *layout) clusterTags(id arm.ID) tags {
	if l.takesScopeTag(id) {
		return l.extra.with(roleScopeTag, onGroups)
	}
	return l.extra
}

// GrantsOnGroups reports whether the defaults in a cluster's record confine its machines' roles to its groups.
func GrantsOnGroups(defaults map[string]string) bool { return defaults[roleScopePin] == onGroups }
