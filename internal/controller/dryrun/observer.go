package dryrun

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Host is what a preview needs of the process that the controllers run in.
type Host struct {
	Gate  *gate.Gate
	Clock clock.PassiveClock
	Pace  outcome.Pace
	// Handles is the watch filter.
	Handles func(metav1.Object) bool
	HaltOf  func(error) *outcome.Halt
}

// observer runs one controller's reconciles as rehearsals, and keeps the latest report on each object.
type observer struct {
	Host
	controller gate.Controller
	covers     func(client.Object) bool

	mu      sync.Mutex
	entries map[client.ObjectKey]entry
}

type entry struct {
	report           Report
	visited, changed time.Time
}

// Reconcile sets its own pace. The controller's assumes that its writes stick, and would spin.
func (o *observer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, _ := o.controller.For.Object.DeepCopyObject().(client.Object)
	err := o.Gate.Get(ctx, req.NamespacedName, obj)
	if broken, ok := errors.AsType[*gate.UndecodableError](err); ok {
		obj = broken.Partial // the controller halts on it, and the report says why
	} else if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if gone := apierrors.IsNotFound(err); gone || !o.covers(obj) {
		if o.drop(req.NamespacedName) && gone {
			o.rehearse(ctx, req) // so that the controller forgets it too
		}
		return reconcile.Result{}, nil
	}
	// Another manager writes the object all the time, and each visit costs reads in Azure.
	last, known := o.entry(req.NamespacedName)
	if early := o.Pace.Soon() - o.Clock.Since(last.visited); known && early > 0 {
		return reconcile.Result{RequeueAfter: early}, nil
	}

	d, after := o.rehearse(ctx, req)
	if err := ctx.Err(); errors.Is(err, context.Canceled) { // a visit that ran out of time is a halt, and outdates the last report
		return reconcile.Result{}, err
	}
	if d.premature {
		return reconcile.Result{RequeueAfter: min(o.Pace.Soon(), time.Second)}, nil
	}
	now, report := o.Clock.Now(), d.finish()
	report.Kind, report.Namespace, report.Name, report.Cluster = o.controller.For.Name, req.Namespace, req.Name, capi.ClusterName(obj)
	if !reflect.DeepEqual(report, last.report) {
		last.changed = now
		if known || report.State != Matches || len(report.Notes) > 0 {
			logr.FromContextOrDiscard(ctx).Info("Preview changed", "state", report.State, "report", report.Lines())
		}
	}
	o.keep(req.NamespacedName, entry{report: report, visited: now, changed: last.changed})
	if after > 0 || report.State == Changes || report.State == Halted {
		after = max(after, o.Pace.Backoff(now.Sub(last.changed)))
	}
	return reconcile.Result{RequeueAfter: after}, nil
}

// rehearse silences the controller, whose log would tell of writes that it has not made.
func (o *observer) rehearse(ctx context.Context, req reconcile.Request) (d *draft, after time.Duration) {
	d = &draft{writes: map[target]*shadow{}}
	ctx = converge.Rehearsing(logr.NewContext(ctx, logr.Discard()), d)
	result, err := o.controller.Reconciler.Reconcile(ctx, req)
	Halting(ctx, err, o.HaltOf(err))
	return d, result.RequeueAfter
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
