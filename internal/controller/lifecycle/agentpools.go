package lifecycle

import (
	"context"
	"errors"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// AgentPools is what the deletion of agent pools must know about their AKS cluster, in either API.
type AgentPools struct {
	// Borrowed is set if the AKS cluster is someone else's, and Detached if it is ours and is not deleted.
	Borrowed, Detached bool
	// InFlight is set while a request that creates the AKS cluster with these pools may yet take effect.
	InFlight bool
}

// fate says whether a pool stays in Azure when its object goes.
type fate bool

const (
	kept    fate = true
	notKept fate = false
)

func (d *deletion) controlPlaneIsDeleted() bool {
	plane := d.parents.controlPlane()
	return plane == nil || plane.GetDeletionTimestamp() != nil
}

func (d *deletion) aksIsDeleted() bool {
	return capi.GoneOrDeleting(d.request.Cluster) || d.controlPlaneIsDeleted()
}

func (d *deletion) agentPools() []arm.ID {
	if d.described.AgentPools == nil {
		return nil
	}
	return slices.DeleteFunc(d.request.Record.IDs(), func(id arm.ID) bool { return id.Type() != arm.AgentPools })
}

// poolsGoWithCluster asks nothing of Azure for a pool that is deleted or kept with its AKS cluster. The control plane
// waits for no pool either, so neither can hold the other up.
func (d *deletion) poolsGoWithCluster(ctx context.Context) error {
	pools := d.agentPools()
	if len(pools) == 0 || !d.aksIsDeleted() || d.described.AgentPools.Borrowed {
		return nil
	}
	for _, id := range pools {
		if d.described.AgentPools.Detached {
			d.request.Record.Leave(id, "the AKS cluster is detached")
		} else {
			d.request.Record.Forget(id)
		}
	}
	return d.tellControlPlane(ctx, pools, notKept) // an earlier object may have kept the pool that this one adopted
}

// poolsCannotGo halts for a pool that AKS would refuse to delete. If the whole cluster is being deleted, it leaves the
// pool instead.
func (d *deletion) poolsCannotGo(ctx context.Context) error {
	for _, id := range d.agentPools() {
		// Read through the engine, which then also sees when the cluster is busy.
		live, err := d.engine.ObserveForDeletion(ctx, id.Parent())
		if err != nil {
			return err
		}
		cluster, err := aks.ReadCluster(live)
		if err != nil {
			return err
		}
		ofAnotherCluster := !d.described.AgentPools.Borrowed && d.engine.CheckOwner(live) != nil
		lastSystemPool := cluster.CanLoseSystemPool(id.Name())
		switch {
		case !cluster.Exists() && d.described.AgentPools.InFlight:
			return outcome.Wait(infrav1.DeletingReason, 0,
				"waiting to see whether the AKS cluster is being created with this pool")
		case cluster.GoneOrDeleting(), ofAnotherCluster:
			d.request.Record.Forget(id)
		case lastSystemPool != nil && d.aksIsDeleted():
			d.request.Record.Leave(id, "AKS cannot do without its last system pool")
		case lastSystemPool != nil:
			return lastSystemPool
		}
	}
	return nil
}

// leaveWhatAKSUses hands to the parents what the AKS cluster still uses, such as the pool's subnet. Cluster API deletes
// the control plane only when every pool has gone, so waiting for that would never end.
func (d *deletion) leaveWhatAKSUses(ctx context.Context, result converge.Result) error {
	r := d.request
	if d.described.AgentPools == nil || !capi.GoneOrDeleting(r.Cluster) || d.controlPlaneIsDeleted() {
		return result.Err
	}
	var used []arm.ID
	for _, status := range result.Resources {
		if status.Halt != nil && errors.Is(status.Halt, converge.ErrInUse) {
			used = append(used, status.ID)
		}
	}
	if len(used) == 0 {
		return result.Err
	}
	// A security group or route table that is left keeps its rules or routes, because the nodes still depend on them.
	inside := slices.DeleteFunc(r.Record.IDs(), func(id arm.ID) bool { return !slices.ContainsFunc(used, id.Within) })
	used = append(used, inside...)
	for _, parent := range d.parents.objects {
		err := r.editRecordOf(ctx, parent, func(theirs *record.Record) {
			for _, id := range used {
				theirs.NoteLeftByPool(id)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, id := range used {
		r.Record.Leave(id,
			"the AKS cluster, which goes after its pools, still uses it. Unless its network or group is deleted too")
	}
	if err := r.SaveRecord(ctx); err != nil {
		return err
	}
	return outcome.Wait(infrav1.DeletingReason, r.env.Kube.Pace.Soon(), "deleting what the AKS cluster does not use")
}

// tellControlPlane notes the fate of pools in the control plane's record. Otherwise deleting the AKS cluster would take
// kept pools along, once this object and its record have gone.
func (d *deletion) tellControlPlane(ctx context.Context, ids []arm.ID, f fate) error {
	plane := d.parents.controlPlane()
	if plane == nil {
		return nil
	}
	return d.request.editRecordOf(ctx, plane, func(theirs *record.Record) {
		for _, id := range ids {
			if rules.IsPool(id) {
				theirs.KeepForPool(id, f == kept)
			}
		}
	})
}
