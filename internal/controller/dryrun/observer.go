package dryrun

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

// observer runs one controller's reconciles as dry runs, and keeps the latest report on each object.
type observer struct {
	kube       *reconcile.Kube
	controller gate.Controller
	// namespaces, unless empty, are the only ones whose objects are reported on.
	namespaces []string

	mu      sync.Mutex
	entries map[client.ObjectKey]entry
}

type entry struct {
	report              Report
	reconciled, changed time.Time
}

// Reconcile sets its own pace. The controller's assumes that its writes take effect, and would spin.
func (o *observer) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	obj := kinds.New(o.controller.For, req.NamespacedName)
	err := o.kube.Cache.Get(ctx, req.NamespacedName, obj)
	if broken, ok := errors.AsType[*gate.UndecodableError](err); ok {
		obj = broken.Partial // the controller halts on it, and the report says why
	} else if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if gone := apierrors.IsNotFound(err); gone || !o.covers(obj) {
		if o.drop(req.NamespacedName) && gone {
			o.dryRun(ctx, req) // so that the controller forgets it too
		}
		return ctrl.Result{}, nil
	}
	// Another manager may write the object all the time, and each reconcile costs reads in Azure.
	last, known := o.entry(req.NamespacedName)
	if early := o.kube.Pace.Soon() - o.kube.Clock.Since(last.reconciled); known && early > 0 {
		return ctrl.Result{RequeueAfter: early}, nil
	}

	d, after := o.dryRun(ctx, req)
	// A reconcile that ran out of time is a halt like any other, and replaces the last report.
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return ctrl.Result{}, err
	}
	if d.premature {
		return ctrl.Result{RequeueAfter: o.kube.Pace.AfterConflict()}, nil
	}

	report := d.finish()
	report.Kind = o.controller.For.Name
	report.Namespace = req.Namespace
	report.Name = req.Name
	report.Cluster = capi.ClusterName(obj)
	now := o.kube.Clock.Now()
	if !reflect.DeepEqual(report, last.report) {
		last.changed = now
		if known || report.State != Matches || len(report.Notes) > 0 {
			logr.FromContextOrDiscard(ctx).Info("Preview changed", "state", report.State, "report", report.Lines())
		}
	}
	o.keep(req.NamespacedName, entry{report: report, reconciled: now, changed: last.changed})
	if after > 0 || report.State == Changes || report.State == Halted {
		after = max(after, o.kube.Pace.Backoff(now.Sub(last.changed)))
	}
	return ctrl.Result{RequeueAfter: after}, nil
}

// dryRun silences the controller, whose log would tell of writes that it has not made.
func (o *observer) dryRun(ctx context.Context, req ctrl.Request) (d *draft, after time.Duration) {
	d = &draft{writes: map[target]*objectWrite{}}
	ctx = context.WithValue(logr.NewContext(ctx, logr.Discard()), draftKey{}, d)
	result, err := o.controller.Reconciler.Reconcile(ctx, req)
	d.AddHalt(reconcile.HaltOf(err))
	return d, result.RequeueAfter
}

// covers reports whether the controller would reconcile an object, and a report on it is wanted.
func (o *observer) covers(obj client.Object) bool {
	return (len(o.namespaces) == 0 || slices.Contains(o.namespaces, obj.GetNamespace())) &&
		o.kube.Handles(obj) &&
		predicate.And(o.controller.Predicates...).Create(event.CreateEvent{Object: obj})
}

// objects are those that it covers. A kind that cannot be read has none.
func (o *observer) objects(ctx context.Context) []client.Object {
	all := kinds.ListBestEffort(ctx, o.kube.Cache, o.controller.For)
	return slices.DeleteFunc(all, func(obj client.Object) bool { return !o.covers(obj) })
}

func (o *observer) entry(key client.ObjectKey) (entry, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	e, known := o.entries[key]
	return e, known
}

func (o *observer) keep(key client.ObjectKey, e entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.entries[key] = e
}

func (o *observer) drop(key client.ObjectKey) (known bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, known = o.entries[key]
	delete(o.entries, key)
	return known
}
