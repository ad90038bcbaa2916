package lifecycle

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

// An object that CAPZ built has a finalizer and no record. The functions in this file tell where its resources are.

// Unplaced is the halt for deleting such an object when nothing tells.
func Unplaced(why string) error {
	return outcome.Block(infrav1.InvalidSpecReason,
		"cannot tell where this object's resources are, because %s. To leave them in Azure, annotate it %s=%s",
		why, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
}

// PlaceFromSpec starts a record at the place that the object's own spec gives, unless there is one. Invalid is why the
// spec gives no place. It reports whether the spec describes what is at the record's place.
func (r *Request) PlaceFromSpec(cluster string, place record.Place, invalid error) (describes bool, _ error) {
	switch {
	case r.Record.HasPlace():
		return invalid == nil && r.Record.Place().Is(place), nil
	case cluster == "":
		return false, Unplaced("it has no Cluster as owner and no label " + capi.ClusterNameLabel)
	case invalid != nil:
		return false, Unplaced(invalid.Error())
	}
	r.Record.SetPlace(cluster, place)
	return true, nil
}

// PlaceFromParents starts a record for a machine or a scale set, at the place of its parent. If that has gone, nothing
// tells where the resources are, because CAPZ never stored it. They are then left in Azure, for the given reason.
func (r *Request) PlaceFromParents(parents Parents, whyLeft string) (placed bool, _ error) {
	place, err := r.parentPlace(parents)
	switch {
	case err != nil:
		return false, err
	case place == record.Place{}:
		r.Record.LeaveAll(whyLeft)
		return false, nil
	}
	r.Record.SetPlace(kinds.ClusterNameOf(r.object), place)
	return true, nil
}

// parentPlace is zero if the parents have gone.
func (r *Request) parentPlace(parents Parents) (record.Place, error) {
	if parent := ParentOf[*infrav1.AzureCluster](parents); parent != nil {
		theirs, err := record.Read(parent)
		if err != nil || theirs.HasPlace() {
			return theirs.Place(), err
		}
		place, err := r.env.Gather.ClusterPlace(parent)
		if err != nil {
			return record.Place{}, Unplaced("AzureCluster " + parent.Name + " is invalid")
		}
		return place, nil
	}
	if parent := ParentOf[*infrav1.AzureManagedControlPlane](parents); parent != nil {
		plane, err := r.env.Gather.ControlPlane(parent, r.Cluster)
		if err != nil {
			return record.Place{}, Unplaced(err.Error())
		}
		return plane.Facts.Network().Place, nil
	}
	return record.Place{}, nil
}

// ParentNetwork is the network of a machine or a scale set. It is nil if the parents have gone or are invalid, and a
// deletion then misses the inbound NAT rules and the roles on subnets that no record lists.
func (r *Request) ParentNetwork(parents Parents) *clusterplan.Network {
	if parent := ParentOf[*infrav1.AzureCluster](parents); parent != nil {
		theirs, _ := record.Read(parent) // one that cannot be read is empty
		if planned, err := clusterplan.New(r.env.Gather.ClusterFacts(parent, r.Cluster, theirs)); err == nil {
			return planned.Network()
		}
	} else if parent := ParentOf[*infrav1.AzureManagedControlPlane](parents); parent != nil {
		if plane, err := r.env.Gather.ControlPlane(parent, r.Cluster); err == nil {
			return plane.Facts.Network()
		}
	}
	return nil
}
