// Package lifecycle is what the controllers with Azure resources have in common: the record, signing in, the engine,
// and the order of deletion. A kind supplies only its Steps.
package lifecycle

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

// Env is what the controllers of a process share.
type Env struct {
	Kube       *reconcile.Kube
	Gather     *gather.Gatherer
	Identities *identity.Resolver
	Features   features.Gates
	// SigningKey gives the key with which records are signed. A dry run has none.
	SigningKey func(context.Context) (record.Key, error)
	// Writer gives what the engine writes through in a reconcile: Azure, or the recorder of a dry run.
	Writer func(context.Context) converge.Writer
}

// Steps are what differs between kinds. The text of their errors is fit for the Ready condition.
type Steps[T conditions.Object] interface {
	// Sync makes Azure match the object, and fills in its status. The Cluster exists. What Sync changes in the object
	// is stored when it returns.
	Sync(context.Context, *Request, T) error
	// Deletion says what is particular to deleting the object. The Cluster and the parents may have gone.
	Deletion(context.Context, *Request, T, Parents) (Deletion, error)
}

// Config describes a controller. What else is known about its kind is in kinds.Ours.
type Config[T conditions.Object] struct {
	Name    string
	Kind    *gate.Kind
	Workers int
	Watches []gate.Watch
	Steps   Steps[T]
}

// Controller wraps a kind's steps in the lifecycle.
func Controller[T conditions.Object](env *Env, c Config[T]) gate.Controller {
	kind := kinds.Of(c.Kind)
	return reconcile.Controller(env.Kube, reconcile.Config[T, memory]{
		Name:    c.Name,
		Kind:    c.Kind,
		Workers: c.Workers,
		Watches: append(c.Watches, env.watchChildren(c.Kind)...),
		Reconcile: func(ctx context.Context, kube *reconcile.Request, obj T, m *memory) error {
			r := &Request{Kube: kube, env: env, kind: kind, object: obj, memory: m}
			return r.run(ctx,
				func() error { return c.Steps.Sync(ctx, r, obj) },
				func(parents Parents) (Deletion, error) { return c.Steps.Deletion(ctx, r, obj, parents) },
			)
		},
	})
}

// run is one reconcile, with the kind's two steps.
func (r *Request) run(ctx context.Context, sync func() error, describe func(Parents) (Deletion, error)) error {
	r.begin()
	defer r.end()
	if err := r.Kube.FollowContract(ctx); err != nil {
		return err
	}
	if r.kind.ManagedElsewhere(r.object) {
		return r.standAside(ctx)
	}
	fair.OnSilence(ctx, r.silenceReporter(ctx))

	// A panic becomes an error here, so that the Ready condition tells of it.
	if !r.deleted() {
		return r.conclude(ctx, panics.Try(func() error { return r.sync(ctx, sync) }))
	}
	if err := panics.Try(func() error { return r.finalize(ctx, describe) }); err != nil {
		return r.conclude(ctx, err)
	}
	return r.Kube.RemoveFinalizer(ctx, r.kind.Finalizer)
}

// standAside handles an object that another program manages. Its status is stored as it was restated for the contract.
// Once it is provisioned, its observed generation is dropped: nobody would keep that up, and to GitOps tools a stale
// one means that the object is still being built.
func (r *Request) standAside(ctx context.Context) error {
	r.Kube.Forget()
	if r.deleted() {
		return r.Kube.RemoveFinalizer(ctx, r.kind.Finalizer)
	}
	if kinds.Provisioned(r.object) {
		r.object.SetObservedGeneration(0)
	}
	return r.Kube.PatchStatus(ctx)
}

func (r *Request) sync(ctx context.Context, step func() error) (err error) {
	if r.Cluster, err = gather.Cluster(ctx, r.env.Kube.Cache, r.object); err != nil {
		return err
	}
	if err := r.Kube.CheckPause(ctx, r.Cluster); err != nil {
		return err
	}
	if err := r.readRecord(ctx); err != nil {
		return err
	}
	r.Record.CallOffDelete()
	if err := r.checkNotCopy(ctx); err != nil {
		return err
	}
	if err := r.recordParentsPolicy(ctx); err != nil {
		return err
	}
	if r.Cluster == nil {
		return gather.NoCluster(r.object)
	}
	if _, err := claims.PolicyOf(r.object); err != nil {
		return err // a misspelt policy is better reported now than when the object is deleted
	}

	err = step()
	r.reportLeft(ctx)
	if r.kind.HasRecord() && (r.Record.Provisioned() || !r.Record.Empty()) {
		// An object that has lost its finalizer needs it back, even if the step halted before it saved the record.
		controllerutil.AddFinalizer(r.object, r.kind.Finalizer)
	}
	return err
}
