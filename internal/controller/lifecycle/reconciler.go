package lifecycle

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Object is a bridge.
type Object = conditions.Object

// Steps are what differs between kinds. The text of their errors is fit for the Ready condition.
type Steps[T Object] interface {
	// Sync makes Azure match the object, and fills in its status. The Cluster exists.
	Sync(context.Context, *Visit[T]) error
	// Deletion says what is particular to deleting the object. The Cluster and the homes may have gone.
	Deletion(context.Context, *Visit[T], Homes) (Deletion, error)
}

// Config describes a controller.
type Config[T Object] struct {
	Name      string
	Kind      *gate.Kind
	Finalizer string
	// Owners are the kinds whose removal takes the objects along, which is no order to destroy anything.
	Owners  []*gate.Kind
	Watches []gate.Watch
	Workers int
	// Ignores, if set, picks objects that someone else manages.
	Ignores func(T) bool
	// Built, if set, reports whether that someone has finished one of them.
	Built func(T) bool
	Steps Steps[T]
}

type reconciler[T Object] struct {
	Config[T]
	env      *Env
	secrets  *secrets.Feed
	memories *memories
}

// Controller wraps a kind's steps in the lifecycle.
func Controller[T Object](env *Env, c Config[T]) gate.Controller {
	r := &reconciler[T]{Config: c, env: env, secrets: env.Secrets.Subscribe(), memories: &memories{}}
	return gate.Controller{
		Name: c.Name, For: c.Kind, Watches: append(c.Watches, env.watchFollowers(c.Kind)...), Workers: c.Workers, Reconciler: r,
		Predicates: []predicate.Predicate{r.memories.notOwnWrite()},
		Sources:    []source.Source{r.secrets, r.memories.forOneActivation(env.Clock)},
	}
}

func (r *reconciler[T]) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, err := r.current(ctx, req.NamespacedName)
	if apierrors.IsNotFound(err) || err == nil && !r.env.Handles(obj) {
		r.forget(req.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}

	if dryrun.Running(ctx) {
		defer r.memories.forget(req.NamespacedName) // they would be of writes that were never made
	}
	v := r.visit(obj)
	defer r.leave(v)
	fair.OnSilence(ctx, func() error { return r.reportSilence(ctx, req.NamespacedName) })
	switch {
	case r.Ignores != nil && r.Ignores(obj):
		defer r.forget(req.NamespacedName)
		return r.afterWrite(r.standAside(ctx, v))
	case obj.GetDeletionTimestamp().IsZero():
		err = parallel.Try(func() error { return r.sync(ctx, v) })
	default:
		err = parallel.Try(func() error { return r.finalize(ctx, v) })
		if err == nil {
			return r.afterWrite(v.letGo(ctx))
		}
	}
	return r.conclude(ctx, v, err)
}

// standAside drops the observed generation of what someone else has built. Nobody would keep it
// up, and to GitOps tools a stale one means that the object is still being built.
func (r *reconciler[T]) standAside(ctx context.Context, v *Visit[T]) error {
	if r.Built == nil || !r.Built(v.Object) || !v.Object.GetDeletionTimestamp().IsZero() {
		return v.letGo(ctx)
	}
	v.Object.SetObservedGeneration(0)
	return v.patchStatus(ctx, r.Kind)
}

// current reads from the cache, unless that has not caught up with our own last write.
func (r *reconciler[T]) current(ctx context.Context, key client.ObjectKey) (T, error) {
	obj := blank[T](key)
	if err := r.env.Gate.Get(ctx, key, obj); err != nil || !r.memories.of(obj).ahead(obj) {
		return obj, err
	}
	obj = blank[T](key)
	return obj, r.env.Gate.Live().Get(ctx, key, obj)
}

func (r *reconciler[T]) forget(key client.ObjectKey) {
	r.memories.forget(key)
	r.secrets.Forget(key)
}

func (r *reconciler[T]) sync(ctx context.Context, v *Visit[T]) (err error) {
	if v.Cluster, err = r.env.ClusterOf(ctx, v.Object); err != nil {
		return err
	}
	if err := v.heedPause(ctx); err != nil {
		return err
	}
	if err := v.readRecord(ctx); err != nil {
		return err
	}
	v.Record.CallOffDelete()
	if err := v.unlessCopy(ctx); err != nil {
		return err
	}
	if err := v.followHomes(ctx); err != nil {
		return err
	}
	if v.Cluster == nil {
		return NoOwner("Cluster")
	}
	if _, err := claims.PolicyOf(v.Object); err != nil {
		return err // better now than when the object is deleted
	}
	err = r.Steps.Sync(ctx, v)
	v.reportLeft(ctx)
	if r.Finalizer != "" && (v.Record.Provisioned() || !v.Record.Empty()) {
		// An object that lost its finalizer needs it back even if it halts before it saves anything.
		controllerutil.AddFinalizer(v.Object, r.Finalizer)
	}
	return err
}

// UnlessGoing halts if one of the object's owners is being deleted. The object's own turn can be
// long in coming, and nothing is to be created meanwhile.
func UnlessGoing(kind string, owner metav1.Object) error {
	if owner.GetDeletionTimestamp().IsZero() {
		return nil
	}
	return outcome.Block(infrav1.DeletingReason, "%s %s is being deleted; waiting for Cluster API to delete this object too", kind, owner.GetName())
}

// NoOwner is the halt for an object that Cluster API has not claimed.
func NoOwner(kind string) error {
	return outcome.Block(infrav1.WaitingForOwnerReason,
		"waiting for a %[1]s to own this object; create one whose spec.infrastructureRef names it, and check that Cluster API's manager is running", kind)
}

// heedPause lets clusterctl move a paused object, and halts.
func (v *Visit[T]) heedPause(ctx context.Context) error {
	v.paused = new(capi.Paused(v.Object, v.Cluster))
	if !*v.paused {
		return nil
	}
	delete(v.Object.GetAnnotations(), capi.BlockMoveAnnotation)
	if err := v.patch(ctx); err != nil {
		return err
	}
	return outcome.Block(infrav1.PausedReason,
		"nothing is done while paused; unset spec.paused on the Cluster and remove any %s annotation", capi.PausedAnnotation)
}

// afterWrite retries a lost race quietly; the change that won it is on its way as an event.
func (r *reconciler[T]) afterWrite(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: min(r.env.Pace.Soon(), time.Second)}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}
