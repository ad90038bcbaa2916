package converge

import (
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

const (
	// nameTag has the name of the resource that capaz or CAPZ put it on.
	nameTag         = "Name"
	ownedValue      = "owned"
	longestTagValue = 256
)

// Owner is on whose behalf a pass works.
type Owner struct {
	Namespace, Cluster string
	// Kind is that of the object.
	Kind string
	// Member is the name of a machine, or empty for the cluster itself.
	Member string

	// rivals has, for each resource that findRivals has looked up, the claim that makes it another's, or nil.
	rivals map[string]*record.Claim
}

// claim is how a resource's tags relate to an owner.
type claim int

const (
	// foreign resources belong to a user or to another cluster.
	foreign claim = iota
	ours
	// rival resources belong to a namesake: the same Cluster name in another namespace, or another
	// machine whose resources have the same names.
	rival
)

func (o Owner) hasClusterTag(live arm.Live) bool {
	return live.Tag(ClusterTagPrefix+o.Cluster) == ownedValue
}

func (o Owner) claimOn(live arm.Live) claim {
	if !o.hasClusterTag(live) {
		return foreign
	}
	switch live.Tag(OwnerTag) {
	case o.value(), o.wholeCluster().value():
		return ours
	case "":
		if o.rivals[live.ID.Key()] == nil {
			return ours
		}
	}
	return rival
}

// anotherCluster reports whether the resource's tags name a cluster other than the owner's.
func (o Owner) anotherCluster(live arm.Live) bool {
	if owner := live.Tag(OwnerTag); owner != "" {
		return !strings.HasPrefix(owner+"/", o.wholeCluster().value()+"/")
	}
	for name, value := range live.Tags {
		if cluster, ok := strings.CutPrefix(strings.ToLower(name), ClusterTagPrefix); ok && value == ownedValue && cluster != o.Cluster {
			return true
		}
	}
	return false
}

// barredFrom reports whether a resource is another Cluster's, so that it cannot be adopted.
func (o Owner) barredFrom(live arm.Live) bool {
	if live.Tag(OwnerTag) != "" {
		return o.anotherCluster(live)
	}
	return live.ID.Type() == arm.ManagedClusters && o.rivals[live.ID.Key()] != nil
}

// sameCluster reports whether a claim is that of an object of the owner's cluster.
func (o Owner) sameCluster(c record.Claim) bool {
	return c.Own || c.Object.Namespace == o.Namespace && c.Cluster == o.Cluster
}

// memberOf names the machine or pool of the owner's cluster that capaz made a resource for, if it did.
func (o Owner) memberOf(live arm.Live) string {
	member, found := strings.CutPrefix(live.Tag(OwnerTag), o.wholeCluster().value()+"/")
	if !found {
		return ""
	}
	return member
}

func (o Owner) tags() map[string]string {
	return map[string]string{ClusterTagPrefix + o.Cluster: ownedValue, OwnerTag: o.value()}
}

// isOwnTag reports whether a field's path is that of one of the ownership tags.
func (o Owner) isOwnTag(path string) bool {
	return strings.EqualFold(path, "tags."+OwnerTag) || strings.EqualFold(path, "tags."+ClusterTagPrefix+o.Cluster)
}

func (o Owner) wholeCluster() Owner { return Owner{Namespace: o.Namespace, Cluster: o.Cluster} }

func (o Owner) value() string {
	value := strings.TrimSuffix(o.Namespace+"/"+o.Cluster+"/"+o.Member, "/")
	if len(value) <= longestTagValue {
		return value
	}
	sum := hash(value)
	return value[:longestTagValue-len(sum)] + sum
}
