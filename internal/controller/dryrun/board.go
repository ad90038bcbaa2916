package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Board gathers the reports of all controllers. The zero value covers every namespace.
type Board struct {
	// Namespaces, unless empty, are the only ones whose objects are visited. Others are still read.
	Namespaces []string

	gate      *gate.Gate
	observers []*observer
}

// Observe turns a controller into one that reports. Call it before the manager starts.
func (b *Board) Observe(c gate.Controller, host Host) gate.Controller {
	o := &observer{Host: host, controller: c, entries: map[client.ObjectKey]entry{}}
	o.covers = func(obj client.Object) bool {
		return (len(b.Namespaces) == 0 || slices.Contains(b.Namespaces, obj.GetNamespace())) &&
			(c.For == kinds.AzureClusterIdentity || host.Handles(obj)) && predicate.And(c.Predicates...).Create(event.CreateEvent{Object: obj})
	}
	b.gate, b.observers = host.Gate, append(b.observers, o)
	observed := c
	observed.Reconciler = o
	return observed
}

// Result has a report on each object that exists. It is complete once every kind has been loaded, or
// found to be unreadable, and every object has been visited.
func (b *Board) Result(ctx context.Context) (result Result, complete bool) {
	status, complete := b.gate.Status(), true
	for _, kind := range status.Kinds {
		if kind.State == gate.Syncing || kind.State == gate.Degraded {
			result.Gaps, complete = append(result.Gaps, kind.Message), complete && kind.State != gate.Syncing
		}
	}

	reports, unvisited := map[target]*Report{}, map[target]bool{}
	for _, o := range b.observers {
		for _, key := range o.objects(ctx) {
			t := target{o.controller.For.Name, key}
			if e, known := o.entry(key); !known {
				unvisited[t] = true
			} else if reports[t] == nil {
				reports[t] = &e.report
			} else {
				reports[t].add(e.report)
			}
		}
	}
	if len(unvisited) > 0 {
		result.Gaps, complete = append(result.Gaps, fmt.Sprintf("objects that have not been looked at yet: %d", len(unvisited))), false
	}

	result.Objects = make([]Report, 0, len(reports))
	for t, report := range reports {
		if !unvisited[t] {
			result.Objects = append(result.Objects, *report)
		}
	}
	slices.SortFunc(result.Objects, func(a, b Report) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return result, complete
}

// objects are none for a kind that cannot be read.
func (o *observer) objects(ctx context.Context) (keys []client.ObjectKey) {
	list, _ := o.controller.For.List.DeepCopyObject().(client.ObjectList)
	if o.Gate.List(ctx, list, client.UnsafeDisableDeepCopy, gate.WithUndecodable) != nil {
		return nil
	}
	_ = meta.EachListItem(list, func(item runtime.Object) error { // the visit cannot fail
		if obj, ok := item.(client.Object); ok && o.covers(obj) {
			keys = append(keys, client.ObjectKeyFromObject(obj))
		}
		return nil
	})
	return keys
}

// ServeHTTP answers with the Result. It names resources and their settings, so it belongs behind authorization.
func (b *Board) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "only GET is allowed", http.StatusMethodNotAllowed)
		return
	}
	result, _ := b.Result(r.Context())
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(result) // it fails only if the caller has gone
}
