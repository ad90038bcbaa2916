package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Deletion is what a kind says about the deletion of one object. The lifecycle decides what to do, and in which order.
type Deletion struct {
	// CreatedBy are the kinds, besides those in kinds.Ours, that delete the object when they are deleted themselves.
	CreatedBy Creators
	// Locate completes the record from the spec, or starts one. It returns the plan of what else may exist, or nil.
	Locate func(context.Context) (graph.Plan, error)
	// AgentPools is set for an object that stands for pools of an AKS cluster.
	AgentPools *AgentPools
	// NeededBy, if set, is an AKS cluster that may need any of the object's resources.
	NeededBy arm.ID
	// Drain, if set, halts until the nodes have been drained.
	Drain func(context.Context) error
	// Open, if set, signs in for a kind that uses no AzureClusterIdentity.
	Open func(context.Context) (*converge.Engine, error)
	// Report puts the state of the resources in the object's status.
	Report func(converge.Result)
	// Finish, if set, tidies up in Kubernetes before the object goes.
	Finish func(ctx context.Context, kept bool) error
}

// Creators are kinds of one API group.
type Creators struct {
	Group string
	Kinds []string
}

// errReleased ends a deletion that has nothing more to do in Azure.
var errReleased = errors.New("the object may go")

// deletion is one reconcile of an object that is being deleted.
type deletion struct {
	request  *Request
	describe func(Parents) (Deletion, error)
	// unreadable is why the record could not be read.
	unreadable error

	// The steps fill in the rest, in this order.
	parents   Parents
	policy    infrav1.DeletionPolicy
	described Deletion
	hadRecord bool
	leftovers graph.Plan
	engine    *converge.Engine
}

// finalize returns nil when the object may go.
func (r *Request) finalize(ctx context.Context, describe func(Parents) (Deletion, error)) error {
	d := &deletion{request: r, describe: describe}
	d.unreadable = r.readRecord(ctx)

	// These steps hold every reason not to delete an object's resources, for every kind. Each one halts, releases the
	// object, or reads what the next ones need. docs/ownership.md gives the list in plain words.
	for _, step := range []func(context.Context) error{
		d.movedAway,
		d.crdDeleted,
		d.findCluster,
		d.paused,
		d.recordUnreadable,
		d.isCopy,
		d.recordOfAnotherCluster,
		d.gather,
		d.creatorsCRDDeleted,
		d.childrenRemain,
		d.policyKeepsAll,
		d.locate,
		d.manifestsKeep,
		d.poolsGoWithCluster,
		d.nothingOwned,
		d.nodesNotDrained,
		d.signIn,
		d.poolsCannotGo,
		d.deleteInAzure, // the engine's guard then decides on each resource
	} {
		err := step(ctx)
		if errors.Is(err, errReleased) {
			break
		}
		if err != nil {
			return err
		}
	}
	if d.described.Finish != nil {
		if err := d.described.Finish(ctx, d.policy == infrav1.DeletionPolicyKeepAll); err != nil {
			return err
		}
	}
	r.reportLeft(ctx)
	return nil
}

// leaveAll releases the object with all of its resources in Azure.
func (d *deletion) leaveAll(why string) error {
	d.request.Record.LeaveAll(why)
	return errReleased
}

// begun reports whether a delete has been sent to Azure. Until then, no decision rests on a cache.
func (d *deletion) begun() bool { return d.request.Record.Deleting() }

// marked is when the deletion was asked for.
func (d *deletion) marked() time.Time { return d.request.object.GetDeletionTimestamp().Time }

// movedAway releases an object that clusterctl has moved, or that is not ours to hold.
func (d *deletion) movedAway(context.Context) error {
	r := d.request
	if controllerutil.ContainsFinalizer(r.object, r.kind.Finalizer) &&
		!capi.Annotated(r.object, capi.DeleteForMoveAnnotation) {
		return nil
	}
	r.Record = &record.Record{} // what it lists is not this deletion's to report
	return errReleased
}

// crdDeleted releases an object that was marked because its CRD, or an owner's, was deleted.
func (d *deletion) crdDeleted(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	r := d.request
	among := append([]*gate.Kind{r.kind.Kind}, r.kind.GoesWith...)
	removed, err := kinds.FirstRemoved(ctx, r.env.Kube.Cache, d.marked(), among...)
	if removed != nil {
		return d.leaveAll("CRD " + removed.CRD() + " was deleted")
	}
	return err
}

// findCluster lets a deletion that has begun finish even if the Cluster's CRD has gone.
func (d *deletion) findCluster(ctx context.Context) (err error) {
	r := d.request
	namespace := r.object.GetNamespace()
	switch name := kinds.ClusterNameOf(r.object); {
	case name == "":
	case d.begun():
		r.Cluster, err = gather.Find[capi.Cluster](ctx, r.env.Kube.Cache, namespace, name)
		err = kinds.IgnoreAbsent(err)
	default:
		r.Cluster, err = gather.Find[capi.Cluster](ctx, r.env.Kube.Cache.Live(), namespace, name)
	}
	return err
}

func (d *deletion) paused(ctx context.Context) error {
	return d.request.Kube.CheckPause(ctx, d.request.Cluster)
}

func (d *deletion) recordUnreadable(context.Context) error { return d.unreadable }

func (d *deletion) isCopy(ctx context.Context) error {
	if d.begun() {
		return nil
	}
	why, err := d.request.whyCopy(ctx, d.request.env.Kube.Cache.Live())
	if why != "" {
		return d.leaveAll(why)
	}
	return err
}

// recordOfAnotherCluster releases an object whose record may be forged to delete by another Cluster's tags.
func (d *deletion) recordOfAnotherCluster(context.Context) error {
	if r := d.request; len(r.Record.Unverified()) > 0 && r.RecordIsOfAnotherCluster() {
		return d.leaveAll("the record is unverified, and is that of another Cluster than the object's")
	}
	return nil
}

// gather reads the parents and the policy, and asks the kind. It halts on a policy that is misspelt.
func (d *deletion) gather(ctx context.Context) (err error) {
	findParents := d.request.liveParents
	if d.begun() {
		findParents = d.request.cachedParents
	}
	if d.parents, err = findParents(ctx); err != nil {
		return err
	}
	if d.policy, err = d.request.policy(ctx, d.parents, d.marked()); err != nil {
		return err
	}
	d.described, err = d.describe(d.parents)
	return err
}

func (d *deletion) creatorsCRDDeleted(ctx context.Context) error {
	creators := d.described.CreatedBy
	if d.begun() || creators.Group == "" {
		return nil
	}
	crd, err := d.request.env.Kube.Cache.Terminating(ctx, creators.Group, creators.Kinds...)
	if crd != "" {
		return d.leaveAll("CRD " + crd + " was deleted")
	}
	return err
}

func (d *deletion) policyKeepsAll(ctx context.Context) error {
	if d.policy != infrav1.DeletionPolicyKeepAll {
		return nil
	}
	r := d.request
	if claims.KeepsAll(r.object) && d.parents.controlPlane() != nil {
		if !r.Record.HasPlace() {
			_, _ = d.described.Locate(ctx) // keep-all must release the object even if its spec says too little
		}
		if err := d.tellControlPlane(ctx, r.Record.IDs(), kept); err != nil {
			return err
		}
	}
	return d.leaveAll("the deletion policy is " + string(d.policy))
}

// locate halts if nothing tells where the resources are.
func (d *deletion) locate(ctx context.Context) (err error) {
	d.hadRecord = d.request.Record.HasPlace()
	d.leftovers, err = d.described.Locate(ctx)
	return err
}

// manifestsKeep leaves the resources whose manifests have the reconcile policy detach-on-delete.
func (d *deletion) manifestsKeep(ctx context.Context) error {
	rec := d.request.Record
	detached := slices.DeleteFunc(rec.IDs(), func(id arm.ID) bool { return !rec.Entry(id).Keep })
	for _, id := range detached {
		rec.Leave(id, "its manifest has the reconcile policy detach-on-delete")
	}
	return d.tellControlPlane(ctx, detached, kept)
}

// nothingOwned releases an object that never made anything, or has let go of it all. Such an object needs no identity.
func (d *deletion) nothingOwned(context.Context) error {
	if d.request.Record.Empty() && (d.leftovers == nil || d.hadRecord) {
		return errReleased
	}
	return nil
}

// nodesNotDrained does not wait while the Cluster is being deleted, because Cluster API then drains nothing.
func (d *deletion) nodesNotDrained(ctx context.Context) error {
	if d.described.Drain == nil || d.begun() || capi.GoneOrDeleting(d.request.Cluster) {
		return nil
	}
	return d.described.Drain(ctx)
}

func (d *deletion) signIn(ctx context.Context) (err error) {
	if d.described.Open != nil {
		d.engine, err = d.described.Open(ctx)
	} else {
		d.engine, err = d.request.OpenRecorded(ctx, d.namedIdentity())
	}
	return err
}

// namedIdentity is the identity that the object or a parent names. If it is empty, the record may still have one.
func (d *deletion) namedIdentity() client.ObjectKey {
	for _, obj := range append([]client.Object{d.request.object}, d.parents.objects...) {
		if named, _ := gather.IdentityOf(obj); named != (client.ObjectKey{}) {
			return named
		}
	}
	return client.ObjectKey{}
}

func (d *deletion) deleteInAzure(ctx context.Context) error {
	kind := d.request.kind
	withCluster := !kind.Member && capi.GoneOrDeleting(d.request.Cluster)
	result := d.engine.Delete(ctx, converge.DeleteOptions{
		Leftovers:    d.leftovers,
		Sweep:        kind.Sweeps,
		WholeCluster: kind.Sweeps || kind.Waits == kinds.WaitsForAll || withCluster,
		NeededBy:     d.described.NeededBy,
		Groups:       groupPolicyOf(d.policy),
	})
	d.described.Report(result)
	return d.leaveWhatAKSUses(ctx, result)
}
