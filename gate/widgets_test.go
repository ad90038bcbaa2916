package gate_test

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
)

// A widget stands for something in a cloud, and may belong to an owner.
type (
	widget     = example[struct{ widget bool }]
	widgetList = exampleList[struct{ widget bool }]
	owner      = example[struct{ owner bool }]
	ownerList  = exampleList[struct{ owner bool }]
)

// example has a type parameter only to give each kind a Go type of its own.
type example[K any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Owner string `json:"owner"`
		Size  int    `json:"size"`
	} `json:"spec"`
}

func (t *example[K]) DeepCopyObject() runtime.Object {
	clone := *t
	t.DeepCopyInto(&clone.ObjectMeta)
	return &clone
}

type exampleList[K any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []example[K] `json:"items"`
}

func (l *exampleList[K]) DeepCopyObject() runtime.Object {
	clone := *l
	clone.Items = slices.Clone(l.Items)
	for i := range l.Items {
		l.Items[i].DeepCopyInto(&clone.Items[i].ObjectMeta)
	}
	return &clone
}

func (l *exampleList[K]) names() []string {
	names := make([]string, len(l.Items))
	for i := range l.Items {
		names[i] = l.Items[i].Name
	}
	return names
}

func testKinds(group string) (widgets, owners *gate.Kind) {
	versions := []string{"v2", "v1"}
	byOwner := func(o client.Object) []string { return []string{o.(*widget).Spec.Owner} }
	widgets = &gate.Kind{
		Group: group, Name: "Widget", Resource: "widgets", Versions: versions, Object: &widget{}, List: &widgetList{},
		Indexes: map[string]client.IndexerFunc{"owner": byOwner},
	}
	owners = &gate.Kind{
		Group:    group,
		Name:     "Owner",
		Resource: "owners",
		Versions: versions,
		Object:   &owner{},
		List:     &ownerList{},
	}
	return widgets, owners
}

// scheme has the built-in kinds, and the fixture's at v1.
func (f *fixture) scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	version := schema.GroupVersion{Group: f.group, Version: "v1"}
	for _, k := range []*gate.Kind{f.widgets, f.owners} {
		scheme.AddKnownTypeWithName(version.WithKind(k.Name), k.Object)
		scheme.AddKnownTypeWithName(version.WithKind(k.Name+"List"), k.List)
	}
	metav1.AddToGroupVersion(scheme, version)
	return scheme
}

// counters counts and remembers by name, for many goroutines.
type counters struct {
	mu     sync.Mutex
	counts map[string]int
	notes  map[string]string
}

func (t *counters) add(name string, n int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
	return t.counts[name]
}

func (t *counters) count(name string) int { return t.add(name, 0) }

func (t *counters) note(name, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.notes == nil {
		t.notes = map[string]string{}
	}
	t.notes[name] = text
}

func (t *counters) noted(name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.notes[name]
}

// widgetReconciler holds a finalizer on each widget. It destroys the widget's
// resource when the widget is deleted or its owner does not exist, so any
// mistaken "not found" or "not removing" from the gate shows as a destruction.
type widgetReconciler struct {
	gate            *gate.Gate
	writer          dynamic.Interface
	widgets, owners *gate.Kind
	// during, if set, runs inside each reconcile.
	during func(context.Context, reconcile.Request) error

	// reconciles notes what each widget's last reconcile found.
	reconciles, destroyed, busy, overlaps counters
}

func (r *widgetReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if r.busy.add(request.Name, 1) > 1 {
		r.overlaps.add("", 1)
	}
	defer r.busy.add(request.Name, -1)
	defer r.reconciles.add(request.Name, 1)
	if r.during != nil {
		if err := r.during(ctx, request); err != nil {
			return reconcile.Result{}, err
		}
	}

	var w widget
	if err := r.gate.Get(ctx, request.NamespacedName, &w); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if w.DeletionTimestamp != nil {
		return reconcile.Result{}, r.finalize(ctx, &w)
	}
	if len(w.Finalizers) == 0 {
		return reconcile.Result{}, r.setFinalizers(ctx, &w, `["gate.test/resource"]`)
	}

	var o owner
	found := "alone"
	if w.Spec.Owner != "" {
		switch err := r.gate.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: w.Spec.Owner}, &o); {
		case apierrors.IsNotFound(err):
			found = "orphaned"
		case gate.IsUnavailable(err):
			found = err.Error()
		case err != nil:
			return reconcile.Result{}, err
		default:
			found = fmt.Sprintf("owner of size %d at %s", o.Spec.Size, o.GroupVersionKind().Version)
		}
	}
	if found == "orphaned" {
		r.destroyed.add(w.Name, 1)
	}
	r.reconciles.note(w.Name, found)
	return reconcile.Result{}, nil
}

func (r *widgetReconciler) finalize(ctx context.Context, w *widget) error {
	destroy := true
	for _, k := range []*gate.Kind{r.widgets, r.owners} {
		removing, err := r.gate.Removing(ctx, k.Object, w.DeletionTimestamp.Time)
		if err != nil {
			return err
		}
		destroy = destroy && !removing
	}
	// A cached widget may be one whose finalizer was already released.
	if err := r.gate.Live().Get(ctx, client.ObjectKeyFromObject(w), w); err != nil || w.DeletionTimestamp == nil {
		return client.IgnoreNotFound(err)
	}
	if destroy {
		r.destroyed.add(w.Name, 1)
	}
	return r.setFinalizers(ctx, w, "null")
}

func (r *widgetReconciler) setFinalizers(ctx context.Context, w *widget, finalizers string) error {
	patch := fmt.Sprintf(`{"metadata":{"resourceVersion":%q,"finalizers":%s}}`, w.ResourceVersion, finalizers)
	_, err := r.writer.Resource(w.GroupVersionKind().GroupVersion().WithResource(r.widgets.Resource)).
		Namespace(w.Namespace).
		Patch(ctx, w.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// widgetsOf maps an owner to its widgets, through the index.
func (r *widgetReconciler) widgetsOf(ctx context.Context, o client.Object) []reconcile.Request {
	var list widgetList
	if r.gate.List(ctx, &list, client.InNamespace(o.GetNamespace()),
		client.MatchingFields{"owner": o.GetName()}) != nil {
		return nil
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}
