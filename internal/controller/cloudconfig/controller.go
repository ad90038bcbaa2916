// Package cloudconfig writes the Secrets with azure.json, from which nodes take the configuration of Azure's cloud
// provider. It also tells the autoscaler what a machine template's nodes would be like.
package cloudconfig

import (
	"context"
	"maps"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

const (
	clonedFromAnnotation = capi.Group + "/cloned-from-groupkind"
	templateGroupKind    = "AzureMachineTemplate.infrastructure.cluster.x-k8s.io"
)

// TemplateController gives each AzureMachineTemplate its Secret and its status.
func TemplateController(env *lifecycle.Env, workers int) gate.Controller {
	jobsOf := func(template *infrav1.AzureMachineTemplate) []job {
		return []job{secretJob(vmplan.SpecOfMachine(template.Spec.Template.Spec)), capacityJob(template)}
	}
	return controller(env, "azuremachinetemplate", kinds.AzureMachineTemplate, workers, nil, jobsOf)
}

// MachineController gives a Secret to each AzureMachine that has no template to share one with.
func MachineController(env *lifecycle.Env, workers int) gate.Controller {
	jobsOf := func(machine *infrav1.AzureMachine) []job {
		if machine.Annotations[clonedFromAnnotation] == templateGroupKind {
			return nil
		}
		return []job{secretJob(vmplan.SpecOfMachine(machine.Spec))}
	}
	return controller(env, "azurejsonmachine", kinds.AzureMachine, workers, watches.Changed(machineDiffers), jobsOf)
}

// PoolController gives each AzureMachinePool its Secret.
func PoolController(env *lifecycle.Env, workers int) gate.Controller {
	jobsOf := func(pool *infrav1.AzureMachinePool) []job { return []job{secretJob(vmplan.SpecOfPool(pool))} }
	c := controller(env, "azurejsonmachinepool", kinds.AzureMachinePool, workers, watches.Changed(poolDiffers), jobsOf)
	c.Watches = append(c.Watches, watches.For(env.Kube.Cache, kinds.AzureMachinePool).ManagedControlPlanes())
	return c
}

// machineDiffers overlooks a machine's status and record, which change often and matter to no job.
func machineDiffers(a, b *infrav1.AzureMachine) bool {
	return a.UID != b.UID ||
		a.Generation != b.Generation ||
		capi.ClusterName(a) != capi.ClusterName(b) ||
		capi.Paused(a, nil) != capi.Paused(b, nil) ||
		a.Annotations[clonedFromAnnotation] != b.Annotations[clonedFromAnnotation] ||
		!maps.Equal(a.Labels, b.Labels)
}

// poolDiffers overlooks a pool's status, record and list of instances.
func poolDiffers(a, b *infrav1.AzureMachinePool) bool {
	return a.UID != b.UID ||
		!a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		capi.Paused(a, nil) != capi.Paused(b, nil) ||
		!maps.Equal(a.Labels, b.Labels) ||
		!reflect.DeepEqual(vmplan.SpecOfPool(a), vmplan.SpecOfPool(b))
}

func controller[T client.Object](
	env *lifecycle.Env,
	name string,
	kind *gate.Kind,
	workers int,
	predicates []predicate.Predicate,
	jobsOf func(T) []job,
) gate.Controller {
	watch := watches.For(env.Kube.Cache, kind)
	return reconcile.Controller(env.Kube, reconcile.Config[T, memory]{
		Name:       name,
		Kind:       kind,
		Workers:    workers,
		Predicates: predicates,
		Watches:    []gate.Watch{watch.Clusters(), watch.AzureClusters(), watch.Identities()},
		Reconcile: func(ctx context.Context, r *reconcile.Request, obj T, m *memory) error {
			jobs := jobsOf(obj)
			if len(jobs) == 0 || !obj.GetDeletionTimestamp().IsZero() {
				r.Forget()
				return nil
			}
			s := &syncer{env: env, request: r, kind: kind, object: obj, memory: m}
			return s.sync(ctx, jobs)
		},
	})
}
