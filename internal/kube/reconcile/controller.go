package reconcile

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

// Config describes a controller of objects of type T. M is what it remembers of each object between reconciles. That
// starts as the zero value, and is lost at a restart.
type Config[T client.Object, M any] struct {
	Name    string
	Kind    *gate.Kind
	Workers int
	// Predicates filter the events of Kind. Without any, all but the controller's own writes cause a reconcile.
	Predicates []predicate.Predicate
	Watches    []gate.Watch

	// Reconcile returns nil if the object is done. An *outcome.Halt that waits or is blocked requeues the object
	// without logging an error.
	Reconcile func(context.Context, *Request, T, *M) error
	// Gone, if set, tidies up after an object that no longer exists.
	Gone func(context.Context, client.ObjectKey, *secrets.Feed, *M) error
}

// Controller declares a controller, for the gate to run.
func Controller[T client.Object, M any](kube *Kube, c Config[T, M]) gate.Controller {
	r := &reconciler[T, M]{config: c, kube: kube, secrets: kube.Secrets.Subscribe()}
	r.memories.clock = kube.Clock
	if c.Predicates == nil {
		c.Predicates = []predicate.Predicate{r.memories.notOwnWrite()}
	}
	return gate.Controller{
		Name:       c.Name,
		For:        c.Kind,
		Options:    controller.Options{MaxConcurrentReconciles: c.Workers},
		Predicates: c.Predicates,
		Watches:    c.Watches,
		Sources:    []source.Source{r.secrets, &r.memories},
		Reconciler: r,
	}
}

type reconciler[T client.Object, M any] struct {
	config   Config[T, M]
	kube     *Kube
	secrets  *secrets.Feed
	memories memories[M]
}

func (r *reconciler[T, M]) Reconcile(ctx context.Context, key ctrl.Request) (ctrl.Result, error) {
	obj, err := r.read(ctx, key.NamespacedName)
	switch {
	case apierrors.IsNotFound(err), err == nil && !r.kube.Handles(obj):
		return r.kube.retryConflict(r.gone(ctx, key.NamespacedName))
	case err != nil:
		return ctrl.Result{}, err
	case r.memories.ofAnother(obj):
		// The object was deleted and created again since its last reconcile.
		if err := r.gone(ctx, key.NamespacedName); err != nil {
			return r.kube.retryConflict(err)
		}
	}

	remembered := r.memories.of(obj)
	req := r.kube.newRequest(ctx, r.config.Kind, obj, &remembered.common)
	req.Secrets = r.secrets

	remembered.common.writes.beginReconcile()
	err = panics.Try(func() error { return r.config.Reconcile(ctx, req, obj, &remembered.own) })
	if changed := remembered.common.writes.endReconcile(); changed {
		r.memories.requeue(key)
	}
	if req.forgotten {
		r.forget(key.NamespacedName)
	}
	return req.result(ctx, err)
}

// read uses the cache, unless the controller's own writes show that it is wrong about the object.
func (r *reconciler[T, M]) read(ctx context.Context, key client.ObjectKey) (T, error) {
	obj, _ := kinds.New(r.config.Kind, key).(T)
	if err := r.kube.Cache.Get(ctx, key, obj); err != nil || !r.memories.isStale(obj) {
		return obj, err
	}
	obj, _ = kinds.New(r.config.Kind, key).(T)
	return obj, r.kube.Cache.Live().Get(ctx, key, obj)
}

func (r *reconciler[T, M]) gone(ctx context.Context, key client.ObjectKey) error {
	if r.config.Gone != nil {
		if err := r.config.Gone(ctx, key, r.secrets, r.memories.last(key)); err != nil {
			return err
		}
	}
	r.forget(key)
	return nil
}

func (r *reconciler[T, M]) forget(key client.ObjectKey) {
	r.memories.forget(key)
	r.secrets.Forget(key)
}
