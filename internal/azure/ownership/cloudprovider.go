package ownership

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// A cluster's cloud provider makes load balancers, addresses and private link services for Services. They are on no
// record and have no ownership tag, so the deletion of the cluster takes only those that are provably its own.

// Group is what is known of the resource group that such a resource is in.
type Group struct {
	// Ours is set if the group is the cluster's own.
	Ours bool
	// Alone is the result of AloneIn.
	Alone bool
	// NameIsUnique is set if no other cluster in the group can go by the Cluster's name.
	NameIsUnique bool
}

// Backends says whose nodes a load balancer sends traffic to.
type Backends struct{ Ours, Others bool }

// MayBeFromCloudProvider reports whether a resource is named or tagged as this cluster's cloud provider would do it.
func (j *Judge) MayBeFromCloudProvider(live arm.Live) bool {
	name := rules.CloudProviderCluster(live)
	if name == "" || j.owner.OfAnotherCluster(live) {
		return false
	}
	// If azure.json names the nodes' outbound load balancer, the internal one is named after that.
	namedAfterOurs := rules.IsBalancer(live.ID) && j.record.Has(rules.BalancerID(live.ID.Group(), name))
	return name == rules.DefaultClusterName || name == j.owner.Cluster || namedAfterOurs
}

// CloudProviderCandidates returns the resources in a group's list that could be proved to be from this cluster's
// cloud provider, in the order in which to try.
func (j *Judge) CloudProviderCandidates(listed []arm.Live) []arm.ID {
	var ids []arm.ID
	for _, t := range rules.CloudProviderTypes {
		for _, live := range listed {
			if live.ID.Type() != t || j.record.Has(live.ID) || j.record.IsLeft(live.ID) {
				continue
			}
			// What is attached to a load balancer can have any cluster name, and still be proved by the load balancer.
			attachable := !rules.IsBalancer(live.ID) && rules.CloudProviderCluster(live) != ""
			if attachable || j.MayBeFromCloudProvider(live) {
				ids = append(ids, live.ID)
			}
		}
	}
	return ids
}

// IsOurNode reports whether a VM, scale set or interface belongs to one of the cluster's machines or pools.
func (j *Judge) IsOurNode(live arm.Live, claims []record.Claim) bool {
	return j.owner.ofMember(live) || slices.ContainsFunc(claims, func(c record.Claim) bool {
		return !c.Unverified && j.owner.sameCluster(c) && j.owner.covers(c, live)
	})
}

// AloneIn reports whether a group's list and the claims in it show no other cluster, and no nodes that could be one's.
func (j *Judge) AloneIn(listed []arm.Live, claims []record.Claim) bool {
	if slices.ContainsFunc(claims, func(c record.Claim) bool { return !j.owner.sameCluster(c) }) {
		return false
	}
	return !slices.ContainsFunc(listed, func(live arm.Live) bool {
		// The list may still show CAPZ's machines after their objects and records have gone.
		taggedByCAPZ := j.owner.HasClusterTag(live) && !tagsAreInherited(live)
		ours := taggedByCAPZ || j.record.Has(live.ID) || j.IsOurNode(live, claims)
		return j.owner.OfAnotherCluster(live) || rules.RunsNodes(live.ID) && !ours
	})
}

// NameIsShared reports whether the Cluster's name is the default one, or the claims in a group show another cluster
// of that name.
func (j *Judge) NameIsShared(claims []record.Claim) bool {
	return j.owner.Cluster == rules.DefaultClusterName || slices.ContainsFunc(claims, func(c record.Claim) bool {
		return c.Cluster == j.owner.Cluster && !j.owner.sameCluster(c)
	})
}

// MayBeOfSameName reports whether a resource may belong to a cluster of the same name that another manager runs.
// That cluster has no claims here, and if its manager is CAPZ, its only tag is the one with the name.
func (j *Judge) MayBeOfSameName(live arm.Live, claims []record.Claim) bool {
	if !j.owner.HasClusterTag(live) || tagsAreInherited(live) {
		return false
	}
	onRecord := j.record.Has(live.ID) || j.IsOurNode(live, claims)
	taggedAsOurs := live.Tag(graph.OwnerTag) != "" && !j.owner.OfAnotherCluster(live)
	return !onRecord && !taggedAsOurs
}

// ProvesAttachment reports whether an address or a private link service is from this cluster's cloud provider. One
// that is attached follows what it is attached to.
func (j *Judge) ProvesAttachment(live arm.Live, group Group) bool {
	if attachedTo := rules.AttachedTo(live); attachedTo != "" {
		return rules.CloudProviderCluster(live) != "" && j.record.Has(attachedTo)
	}
	return j.MayBeFromCloudProvider(live) && (group.Ours && group.Alone || j.namesOurCluster(live, group))
}

// MayProveBalancer reports whether it is worth finding a load balancer's Backends for ProvesBalancer.
func (j *Judge) MayProveBalancer(live arm.Live) bool {
	balancer := rules.ReadBalancer(live)
	return j.MayBeFromCloudProvider(live) && len(balancer.Subnets)+len(balancer.Addresses) > 0
}

// ProvesBalancer reports whether a load balancer is from this cluster's cloud provider, and serves no other cluster.
func (j *Judge) ProvesBalancer(live arm.Live, backends Backends, group Group) bool {
	balancer := rules.ReadBalancer(live)
	switch {
	case !j.MayProveBalancer(live), backends.Others, balancer.HasIPBackends && !group.Alone:
		return false
	case backends.Ours, group.Ours && group.Alone, slices.ContainsFunc(j.record.Balancers(), live.ID.Is):
		return true
	case len(balancer.Subnets) > 0:
		notOurs := func(subnet arm.ID) bool { return !j.record.Has(subnet) }
		return group.Alone && !slices.ContainsFunc(balancer.Subnets, notOurs)
	}
	return slices.ContainsFunc(balancer.Addresses, func(id arm.ID) bool {
		return j.namesOurCluster(j.reads.Get(id), group)
	})
}

func (j *Judge) namesOurCluster(live arm.Live, group Group) bool {
	name := rules.CloudProviderCluster(live)
	return group.NameIsUnique && name != "" && name == j.owner.Cluster
}
