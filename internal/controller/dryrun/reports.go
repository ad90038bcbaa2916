package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

// Reports gathers the reports of all controllers. The zero value covers every namespace.
type Reports struct {
	// Namespaces, unless empty, are the only ones whose objects are reported on. Others are still read.
	Namespaces []string

	gate      *gate.Gate
	observers []*observer
}

// Observe turns a controller into one that reports. Call it before the manager starts.
func (r *Reports) Observe(g *gate.Gate, kube *reconcile.Kube, c gate.Controller) gate.Controller {
	o := &observer{kube: kube, controller: c, namespaces: r.Namespaces, entries: map[client.ObjectKey]entry{}}
	r.gate = g
	r.observers = append(r.observers, o)
	c.Reconciler = o
	return c
}

// Result has a report on each object that exists. It is complete once every kind has been loaded or found to be
// unreadable, and every object has been reconciled.
func (r *Reports) Result(ctx context.Context) (result Result, complete bool) {
	complete = true
	for _, kind := range r.gate.Status().Kinds {
		if kind.State == gate.Syncing || kind.State == gate.Degraded {
			result.Gaps = append(result.Gaps, kind.Message)
			complete = complete && kind.State != gate.Syncing
		}
	}

	reports, pending := r.byObject(ctx)
	if len(pending) > 0 {
		result.Gaps = append(result.Gaps, fmt.Sprintf("objects that have not been looked at yet: %d", len(pending)))
		complete = false
	}
	result.Objects = make([]Report, 0, len(reports))
	for t, report := range reports {
		if !pending[t] {
			result.Objects = append(result.Objects, *report)
		}
	}
	slices.SortFunc(result.Objects, func(a, b Report) int {
		return cmp.Or(
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Cluster, b.Cluster),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return result, complete
}

// byObject merges the reports of an object's controllers. An object is pending until each of them has reported.
func (r *Reports) byObject(ctx context.Context) (reports map[target]*Report, pending map[target]bool) {
	reports = map[target]*Report{}
	pending = map[target]bool{}
	for _, o := range r.observers {
		for _, obj := range o.objects(ctx) {
			t := target{kind: o.controller.For.Name, key: client.ObjectKeyFromObject(obj)}
			switch e, known := o.entry(t.key); {
			case !known:
				pending[t] = true
			case reports[t] == nil:
				reports[t] = &e.report
			default:
				reports[t].add(e.report)
			}
		}
	}
	return reports, pending
}

// ServeHTTP answers with the Result. That names resources and their settings, so it belongs behind authorization.
func (r *Reports) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "only GET is allowed", http.StatusMethodNotAllowed)
		return
	}
	result, _ := r.Result(req.Context())
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(result) // it fails only if the caller has gone
}
