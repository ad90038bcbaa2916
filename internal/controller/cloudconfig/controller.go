// Package cloudconfig writes the Secrets from which nodes take the configuration of Azure's cloud
// provider, and tells the autoscaler what a machine template's nodes would be like.
package cloudconfig

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

const (
	clonedFromAnnotation = capi.Group + "/cloned-from-groupkind"
	templateGroupKind    = "AzureMachineTemplate.infrastructure.cluster.x-k8s.io"
)

// TemplateController gives each AzureMachineTemplate its Secret and its status.
func TemplateController(env *lifecycle.Env) gate.Controller {
	return controller(env, "azuremachinetemplate", kinds.AzureMachineTemplate, func(obj client.Object) []job {
		template, ok := obj.(*infrav1.AzureMachineTemplate)
		if !ok {
			return nil
		}
		return []job{writeSecret(template.Spec.Template.Spec), reportCapacity(template)}
	})
}

// MachineController gives a Secret to each AzureMachine that has no template to share one with.
func MachineController(env *lifecycle.Env) gate.Controller {
	return controller(env, "azurejsonmachine", kinds.AzureMachine, func(obj client.Object) []job {
		machine, ok := obj.(*infrav1.AzureMachine)
		if !ok || machine.Annotations[clonedFromAnnotation] == templateGroupKind {
			return nil
		}
		return []job{writeSecret(machine.Spec)}
	})
}

// job is something to do for an object. Its failure does not hold up the object's other jobs.
type job struct {
	// failure begins the warning that tells of it.
	failure string
	run     func(context.Context, *pass) error
}

type reconciler struct {
	env      *lifecycle.Env
	kind     *gate.Kind
	jobsOf   func(client.Object) []job
	secrets  *secrets.Feed
	memories *memories
}

func controller(env *lifecycle.Env, name string, kind *gate.Kind, jobsOf func(client.Object) []job) gate.Controller {
	r := &reconciler{env: env, kind: kind, jobsOf: jobsOf, secrets: env.Secrets.Subscribe(), memories: &memories{}}
	return gate.Controller{
		Name: name, For: kind, Predicates: lifecycle.Changed(differs), Workers: env.MachineWorkers, Reconciler: r,
		Watches: []gate.Watch{env.WatchClusters(kind), env.WatchAzureClusters(kind), env.WatchIdentities(kind)},
		Sources: []source.Source{r.secrets, r.memories},
	}
}

// differs overlooks the status and record of a machine, which change often and matter to no job.
func differs(a, b client.Object) bool {
	if _, isMachine := a.(*infrav1.AzureMachine); !isMachine {
		return true
	}
	facts := func(obj client.Object) []any {
		return []any{
			obj.GetUID(), obj.GetGeneration(), capi.ClusterName(obj),
			capi.Paused(obj, nil), obj.GetAnnotations()[clonedFromAnnotation],
		}
	}
	return !slices.Equal(facts(a), facts(b)) || !maps.Equal(a.GetLabels(), b.GetLabels())
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, _ := r.kind.Object.DeepCopyObject().(client.Object)
	var jobs []job
	switch err := r.env.Gate.Get(ctx, req.NamespacedName, obj); {
	case err != nil && !apierrors.IsNotFound(err):
		return reconcile.Result{}, err
	case err == nil && r.env.Handles(obj) && obj.GetDeletionTimestamp().IsZero():
		jobs = r.jobsOf(obj)
	}
	if len(jobs) == 0 {
		r.secrets.Forget(req.NamespacedName)
		r.memories.forget(req.NamespacedName)
		return reconcile.Result{}, nil
	}

	p := &pass{reconciler: r, object: obj, key: req.NamespacedName, memory: r.memories.of(obj)}
	active, err := p.findCluster(ctx)
	if !active {
		return reconcile.Result{}, err
	}
	for _, j := range jobs {
		err = errors.Join(err, p.conclude(ctx, j, j.run(ctx, p)))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.after}, nil
}
