package takeover

import (
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// bequeath adds entries to an object's record. It takes nothing away, from an earlier run or from capaz.
func bequeath(owner *object, entries []record.Entry) error {
	r, err := record.Read(owner)
	if err == nil && !r.Pinned() {
		err = pin(r, owner, entries[0].ID.Subscription())
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		r.Inherit(entry)
		if entry.ID.Type() == arm.Subnets && owner.GetKind() == infrav1.AzureClusterKind {
			r.PinDefaults(plan.WithGuestSubnet(r.Defaults(), entry.ID))
		}
	}
	return record.Write(owner, r)
}

func pin(r *record.Record, owner *object, subscription string) error {
	name := capi.ClusterName(owner)
	if name == "" {
		return fmt.Errorf("it has no Cluster as owner and no label %s", capi.ClusterNameLabel)
	}
	place, ready, err := placeOf(owner, name, subscription)
	r.Pin(name, place)
	if ready {
		r.MarkProvisioned()
	}
	return err
}

func placeOf(owner *object, clusterName, subscription string) (place record.Place, ready bool, err error) {
	if owner.GetKind() == infrav1.AzureClusterKind {
		cluster, err := manifest.As[infrav1.AzureCluster](owner)
		if err != nil {
			return place, false, err
		}
		place, err = plan.PlaceOf(cluster, subscription)
		return place, cluster.Status.Ready, err
	}
	plane, err := manifest.As[infrav1.AzureManagedControlPlane](owner)
	if err != nil {
		return place, false, err
	}
	place, err = plan.ControlPlane{Object: plane, ClusterName: clusterName, DefaultSubscription: subscription}.Place()
	return place, plane.Status.Ready, err
}

func describe(news []record.Entry) string {
	var pieces []string
	for _, entry := range news {
		if entry.Guest {
			pieces = append(pieces, "that CAPZ made "+entry.ID.Label())
		} else {
			pieces = append(pieces, "the tags of "+entry.ID.Label())
		}
	}
	return text.Several(pieces)
}
