package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// AgentPools is what the deletion of agent pools must know of their AKS cluster, in either API.
type AgentPools struct {
	// Borrowed is set if the AKS cluster is someone else's, and Detached if it is ours and is not deleted.
	Borrowed, Detached bool
	// InFlight is set while a request that creates the AKS cluster with these pools may yet take effect.
	InFlight bool
}

// controlPlane is the AKS control plane among the homes, or nil.
func (h Homes) controlPlane() client.Object {
	if plane := HomeOf[*infrav1.AzureManagedControlPlane](h); plane != nil {
		return plane
	}
	if plane := HomeOf[*infrav1.AzureASOManagedControlPlane](h); plane != nil {
		return plane
	}
	return nil
}

func (d *deletion[T]) controlPlaneIsGoing() bool {
	plane := d.homes.controlPlane()
	return plane == nil || plane.GetDeletionTimestamp() != nil
}

func (d *deletion[T]) aksIsEnding() bool { return aks.Going(d.v.Cluster) || d.controlPlaneIsGoing() }

func (d *deletion[T]) agentPools() []arm.ID {
	if d.asked.AgentPools == nil {
		return nil
	}
	return slices.DeleteFunc(d.v.Record.IDs(), func(id arm.ID) bool { return id.Type() != arm.AgentPools })
}

// poolsGoWithCluster asks nothing of Azure for a pool that shares the fate of its AKS cluster. The control
// plane waits for no pool, so neither can hold the other up.
func (d *deletion[T]) poolsGoWithCluster(ctx context.Context) error {
	pools := d.agentPools()
	if len(pools) == 0 || !d.aksIsEnding() || d.asked.AgentPools.Borrowed {
		return nil
	}
	for _, id := range pools {
		if d.asked.AgentPools.Detached {
			d.v.Record.Release(id, "the AKS cluster is detached")
		} else {
			d.v.Record.Forget(id)
		}
	}
	return d.tellControlPlane(ctx, pools, false) // an earlier object may have kept the pool that this one adopted
}

// poolsCannotGo holds a pool that AKS would refuse to delete or, if the whole cluster is ending, leaves it.
func (d *deletion[T]) poolsCannotGo(ctx context.Context) error {
	for _, id := range d.agentPools() {
		live, err := d.azure.ObserveSurely(ctx, id.Parent()) // the engine then also sees when the cluster is busy
		if err != nil {
			return err
		}
		cluster, err := aks.ReadCluster(live)
		if err != nil {
			return err
		}
		anothers := !d.asked.AgentPools.Borrowed && d.azure.Taken(live) != nil
		switch last := cluster.CanSpare(id.Name()); {
		case !cluster.Exists() && d.asked.AgentPools.InFlight:
			return outcome.Wait(infrav1.DeletingReason, 0, "waiting to see whether the AKS cluster is being created with this pool")
		case cluster.Doomed(), anothers:
			d.v.Record.Forget(id)
		case last != nil && d.aksIsEnding():
			d.v.Record.Release(id, "AKS cannot do without its last system pool")
		case last != nil:
			return last
		}
	}
	return nil
}

// leaveWhatAKSUses passes on what the AKS cluster still uses, such as the pool's subnet. Cluster API deletes
// the control plane only when every pool has gone, so waiting would never end.
func (d *deletion[T]) leaveWhatAKSUses(ctx context.Context, result converge.Result) error {
	if d.asked.AgentPools == nil || !aks.Going(d.v.Cluster) || d.controlPlaneIsGoing() {
		return result.Err
	}
	used := slices.DeleteFunc(result.Resources, func(s converge.Status) bool { return s.Halt.Reason != infrav1.ResourceInUseReason })
	if len(used) == 0 {
		return result.Err
	}
	for _, home := range d.homes.objects {
		err := d.editRecordOf(ctx, home, func(r *record.Record) {
			for _, s := range used {
				r.TakeFromPool(s.ID)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, s := range used {
		d.v.Record.Release(s.ID, "the AKS cluster, which goes after its pools, still uses it. Unless its network or group is deleted too")
	}
	if err := d.v.save(ctx); err != nil {
		return err
	}
	return outcome.Wait(infrav1.DeletingReason, d.v.env.Pace.Soon(), "deleting what the AKS cluster does not use")
}

// tellControlPlane has the control plane remember whether pools are kept, since deleting the AKS cluster
// would take them along after this object and its record have gone.
func (d *deletion[T]) tellControlPlane(ctx context.Context, ids []arm.ID, kept bool) error {
	plane := d.homes.controlPlane()
	if plane == nil {
		return nil
	}
	return d.editRecordOf(ctx, plane, func(r *record.Record) {
		for _, id := range ids {
			if converge.IsPool(id) {
				r.KeepForPool(id, kept)
			}
		}
	})
}

// editRecordOf stores a change to the record of a home, provided that nobody has changed that meanwhile.
func (d *deletion[T]) editRecordOf(ctx context.Context, home client.Object, edit func(*record.Record)) error {
	r, err := record.ReadSigned(home, d.v.signingKey)
	if err != nil {
		return err
	}
	before, after := copyOf(home), copyOf(home)
	if err := record.WriteSigned(before, r, d.v.signingKey); err != nil {
		return err
	}
	edit(r)
	err = record.WriteSigned(after, r, d.v.signingKey)
	if err != nil || maps.Equal(before.GetAnnotations(), after.GetAnnotations()) {
		return err
	}
	err = d.v.env.Client.Patch(ctx, after, client.MergeFromWithOptions(home, client.MergeFromWithOptimisticLock{}))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the record of %s: %w", home.GetName(), err)
	}
	return nil
}
