package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// Deletion is what a kind says of the deletion of one object. The lifecycle decides what to do, and in which order.
type Deletion struct {
	// MadeBy are the kinds, besides Config.Owners, that delete the object when they go themselves.
	MadeBy Makers
	// Locate completes the record from the spec, or starts one. It returns what else the spec suggests
	// may exist, or nil.
	Locate func(context.Context) (converge.Plan, error)
	// AgentPools is set for an object that stands for pools of an AKS cluster.
	AgentPools *AgentPools
	// NeededBy, if set, is an AKS cluster that may need any of the object's resources.
	NeededBy arm.ID
	// Drain, if set, halts until the nodes have been drained.
	Drain func(context.Context) error

	// Identity is the one that the spec names, if any. Open, if set, signs in another way.
	Identity client.ObjectKey
	Open     func(context.Context) (*converge.Pass, error)

	// Report puts the state of the resources in the object's status.
	Report func(converge.Result)
	// Finish, if set, tidies up in Kubernetes before the object goes.
	Finish func(ctx context.Context, kept bool) error
}

// Makers are kinds of one API group.
type Makers struct {
	Group string
	Kinds []string
}

// errReleased ends a deletion that has nothing more to do in Azure.
var errReleased = errors.New("the object may go")

// deletion is one visit to an object that is being deleted.
type deletion[T Object] struct {
	config Config[T]
	v      *Visit[T]
	// unreadable is why the record could not be read.
	unreadable error
	// recorded is set if the object had a record when the visit began.
	recorded bool
	homes    Homes
	policy   infrav1.DeletionPolicy
	asked    Deletion
	remains  converge.Plan
	azure    *converge.Pass
}

// finalize returns nil when the object may go.
func (r *reconciler[T]) finalize(ctx context.Context, v *Visit[T]) error {
	d := &deletion[T]{config: r.Config, v: v, unreadable: v.readRecord(ctx)}

	// This is every reason not to delete an object's resources, for every kind. Each step halts, releases
	// the object, or lets the next one decide. docs/ownership.md gives the list in plain words.
	for _, step := range []func(context.Context) error{
		d.movedAway,
		d.crdDeleted,
		d.paused,
		d.recordUnreadable,
		d.isCopy,
		d.recordOfAnotherCluster,
		d.gather,
		d.makersCRDDeleted,
		d.followersRemain,
		d.policyKeepsAll,
		d.locationUnknown,
		d.manifestsKeep,
		d.poolsGoWithCluster,
		d.nothingOwned,
		d.nodesNotDrained,
		d.signIn,
		d.poolsCannotGo,
		d.deleteInAzure, // the guard in converge then decides on each resource
	} {
		if err := step(ctx); errors.Is(err, errReleased) {
			break
		} else if err != nil {
			return err
		}
	}
	if d.asked.Finish != nil {
		if err := d.asked.Finish(ctx, d.policy == infrav1.DeletionPolicyKeepAll); err != nil {
			return err
		}
	}
	v.reportLeft(ctx)
	return nil
}

// leaveAll releases the object with all of its resources in Azure.
func (d *deletion[T]) leaveAll(why string) error {
	d.v.Record.ReleaseAll(why)
	return errReleased
}

// begun reports whether a delete has been sent. Until then no decision rests on a cache.
func (d *deletion[T]) begun() bool { return d.v.Record.Deleting() }

func (d *deletion[T]) reader() client.Reader {
	if d.begun() {
		return d.v.env.Gate
	}
	return d.v.env.Gate.Live()
}

func (d *deletion[T]) movedAway(context.Context) error {
	obj := d.v.Object
	if !controllerutil.ContainsFinalizer(obj, d.config.Finalizer) || capi.Annotated(obj, capi.DeleteForMoveAnnotation) {
		d.v.Record = &record.Record{} // what it lists is not this deletion's to report
		return errReleased
	}
	return nil
}

// crdDeleted releases an object that was marked because its CRD, or an owner's, was deleted.
func (d *deletion[T]) crdDeleted(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	var unknown error
	for _, kind := range append([]*gate.Kind{d.config.Kind}, d.config.Owners...) {
		removing, err := d.v.env.Gate.Removing(ctx, kind, d.v.Object.GetDeletionTimestamp().Time)
		if removing {
			return d.leaveAll("CRD " + kind.CRD() + " was deleted")
		}
		unknown = cmp.Or(unknown, err)
	}
	return unknown
}

// paused also finds the Cluster. A deletion that has begun is finished even if the Cluster's kind has gone.
func (d *deletion[T]) paused(ctx context.Context) (err error) {
	v := d.v
	if name := ClusterNameOf(v.Object); name != "" {
		v.Cluster, err = find[capi.Cluster](ctx, d.reader(), v.Object.GetNamespace(), name)
	}
	if d.begun() {
		err = kinds.IgnoreAbsent(err)
	}
	if err != nil {
		return err
	}
	return v.heedPause(ctx)
}

func (d *deletion[T]) recordUnreadable(context.Context) error { return d.unreadable }

func (d *deletion[T]) isCopy(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	why, err := d.v.whyCopy(ctx, d.reader())
	if why != "" {
		return d.leaveAll(why)
	}
	return err
}

// recordOfAnotherCluster keeps a forged record from having the object pass for another Cluster's, and sweep by its tags.
func (d *deletion[T]) recordOfAnotherCluster(context.Context) error {
	r, cluster := d.v.Record, capi.ClusterName(d.v.Object)
	if len(r.Unverified()) == 0 || cluster == "" || r.Cluster() == cluster {
		return nil
	}
	return d.leaveAll("the record is unverified, and is that of another Cluster than the object's")
}

// gather halts on a policy that is misspelt.
func (d *deletion[T]) gather(ctx context.Context) (err error) {
	if d.homes, err = d.v.findHomes(ctx, !d.begun()); err != nil {
		return err
	}
	if d.policy, err = d.v.policy(ctx, d.homes, d.v.Object.GetDeletionTimestamp().Time); err != nil {
		return err
	}
	d.asked, err = d.config.Steps.Deletion(ctx, d.v, d.homes)
	return err
}

func (d *deletion[T]) makersCRDDeleted(ctx context.Context) error {
	makers := d.asked.MadeBy
	if d.begun() || makers.Group == "" {
		return nil
	}
	crd, err := d.v.env.Gate.Terminating(ctx, makers.Group, makers.Kinds...)
	if crd != "" {
		return d.leaveAll("CRD " + crd + " was deleted")
	}
	return err
}

func (d *deletion[T]) policyKeepsAll(ctx context.Context) error {
	if d.policy != infrav1.DeletionPolicyKeepAll {
		return nil
	}
	if claims.KeepsAll(d.v.Object) && d.homes.controlPlane() != nil {
		if !d.v.Record.Pinned() {
			_, _ = d.asked.Locate(ctx) // keep-all must release the object even if its spec says too little
		}
		if err := d.tellControlPlane(ctx, d.v.Record.IDs(), true); err != nil {
			return err
		}
	}
	return d.leaveAll("the deletion policy is " + string(d.policy))
}

func (d *deletion[T]) locationUnknown(ctx context.Context) (err error) {
	d.recorded = d.v.Record.Pinned()
	d.remains, err = d.asked.Locate(ctx)
	return err
}

// Unplaced is the halt for deleting an object that has a finalizer and no record, when nothing else
// says where its resources are either.
func Unplaced(why string) error {
	return outcome.Block(infrav1.InvalidSpecReason,
		"cannot tell where this object's resources are, because %s. To leave them in Azure, annotate it %s=%s",
		why, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
}

// manifestsKeep releases the resources whose manifests have the reconcile policy detach-on-delete.
func (d *deletion[T]) manifestsKeep(ctx context.Context) error {
	r := d.v.Record
	detached := slices.DeleteFunc(r.IDs(), func(id arm.ID) bool { return !r.Entry(id).Keep })
	for _, id := range detached {
		r.Release(id, "its manifest has the reconcile policy detach-on-delete")
	}
	return d.tellControlPlane(ctx, detached, true)
}

func (d *deletion[T]) nothingOwned(context.Context) error {
	// With a record that lists nothing, the object never made anything or has let go of all, and needs no identity.
	if d.v.Record.Empty() && (d.remains == nil || d.recorded) {
		return errReleased
	}
	return nil
}

// nodesNotDrained does not wait when the Cluster is going, since Cluster API then drains nothing.
func (d *deletion[T]) nodesNotDrained(ctx context.Context) error {
	if d.asked.Drain == nil || d.begun() || aks.Going(d.v.Cluster) {
		return nil
	}
	return d.asked.Drain(ctx)
}

func (d *deletion[T]) signIn(ctx context.Context) (err error) {
	if d.asked.Open != nil {
		d.azure, err = d.asked.Open(ctx)
	} else {
		d.azure, err = d.v.OpenToDelete(ctx, d.asked.Identity)
	}
	return err
}

func (d *deletion[T]) deleteInAzure(ctx context.Context) error {
	r := relationOf(d.config.Kind)
	d.azure.Groups = groupPolicyOf(d.policy)
	result := d.azure.Delete(ctx, converge.Removal{
		Remains: d.remains, Sweep: r.sweeps, NeededBy: d.asked.NeededBy,
		WholeCluster: r.sweeps || r.waits == waitsForAll || !r.member && aks.Going(d.v.Cluster),
	})
	d.asked.Report(result)
	return d.leaveWhatAKSUses(ctx, result)
}
