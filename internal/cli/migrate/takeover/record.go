package takeover

import (
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// record stores in the objects of CAPZ what would be lost with ASO's objects.
func (t *takeover) record(ctx context.Context, s *state) ([]migrate.Action, error) {
	actions, err := t.giveConsents(ctx, s)
	if err != nil || !s.handingOver() {
		return actions, err
	}
	f, err := t.inspect(ctx, s)
	if err != nil {
		return nil, err
	}
	actions = append(actions, f.records...)
	if !t.Apply {
		return actions, nil // The first step has listed the stops.
	}
	return actions, f.stops.Err()
}

// addToRecord adds entries to an object's record. It removes nothing that an earlier run or capaz has put there.
func addToRecord(owner *object, entries []record.Entry) error {
	r, err := record.Read(owner)
	if err != nil {
		return err
	}
	if !r.HasPlace() {
		if err := pin(r, owner, entries[0].ID.Subscription()); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		r.Inherit(entry)
		if entry.ID.Type() == arm.Subnets && owner.GetKind() == infrav1.AzureClusterKind {
			r.SetDefaults(clusterplan.WithCreatedSubnet(r.Defaults(), entry.ID))
		}
	}
	return record.Write(owner, r)
}

// pin begins a record with the object's Cluster and its place in Azure.
func pin(r *record.Record, owner *object, subscription string) error {
	name := capi.ClusterName(owner)
	if name == "" {
		return fmt.Errorf("it has no Cluster as owner and no label %s", capi.ClusterNameLabel)
	}
	place, ready, err := placeOf(owner, name, subscription)
	if err != nil {
		return err
	}
	r.SetPlace(name, place)
	if ready {
		r.MarkProvisioned()
	}
	return nil
}

func placeOf(owner *object, clusterName, subscription string) (place record.Place, ready bool, err error) {
	if owner.GetKind() == infrav1.AzureClusterKind {
		cluster, err := manifest.As[infrav1.AzureCluster](owner)
		if err != nil {
			return place, false, err
		}
		place, err = clusterplan.PlaceOf(cluster, subscription)
		return place, cluster.Status.Ready, err
	}
	plane, err := manifest.As[infrav1.AzureManagedControlPlane](owner)
	if err != nil {
		return place, false, err
	}
	facts := managedplan.ControlPlane{Object: plane, ClusterName: clusterName, DefaultSubscription: subscription}
	place, err = facts.Place()
	return place, plane.Status.Ready, err
}

func describeEntries(entries []record.Entry) string {
	var pieces []string
	for _, entry := range entries {
		if entry.Guest {
			pieces = append(pieces, "that CAPZ made "+entry.ID.Label())
		} else {
			pieces = append(pieces, "the tags of "+entry.ID.Label())
		}
	}
	return text.Several(pieces)
}
