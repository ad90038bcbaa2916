package gate

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// route leads from the object or list that a caller passes to the cache that can fill it.
type route struct {
	goType reflect.Type
	// gvk is set only for the Go types that serve every kind.
	gvk schema.GroupVersionKind
}

func routeOf(value runtime.Object) route {
	if !isGeneric(value) {
		return route{goType: reflect.TypeOf(value)}
	}
	return routeAs(value, itemKind(value, value.GetObjectKind().GroupVersionKind()))
}

func routeAs(value runtime.Object, gvk schema.GroupVersionKind) route {
	if !isGeneric(value) {
		return route{goType: reflect.TypeOf(value)}
	}
	return route{goType: reflect.TypeOf(value), gvk: gvk}
}

// itemKind turns the kind of a list into that of its items, and leaves that of an object alone.
func itemKind(value runtime.Object, gvk schema.GroupVersionKind) schema.GroupVersionKind {
	if _, isObject := value.(client.Object); !isObject {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	return gvk
}

// isGeneric reports whether the Go type of value serves every kind.
func isGeneric(value runtime.Object) bool {
	switch value.(type) {
	case *unstructured.Unstructured, *unstructured.UnstructuredList,
		*metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return true
	}
	return false
}

// declare returns the one tracker of a kind, which all controllers share.
func (g *Gate) declare(declared *Kind) (*tracker, error) {
	k, err := g.withDefaults(declared)
	if err != nil {
		return nil, err
	}
	var routes []route
	for _, version := range k.Versions {
		gvk := k.groupKind().WithVersion(version)
		routes = append(routes, routeAs(k.Object, gvk), routeAs(k.List, gvk))
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.started {
		return nil, errStarted
	}
	for _, r := range routes {
		switch other := g.byRoute[r]; {
		case other == nil:
		case other.declared == declared:
			return other, nil
		case other.kind.groupKind() == k.groupKind():
			return nil, fmt.Errorf("%s is declared twice; put one *Kind in Options.Kinds, and share it", k.CRD())
		default:
			return nil, fmt.Errorf("%s and %s share a Go type, by which reads are routed; give each its own",
				k.CRD(), other.kind.CRD())
		}
	}
	t := newTracker(g, declared, k)
	g.trackers = append(g.trackers, t)
	g.byGroupKind[k.groupKind()] = append(g.byGroupKind[k.groupKind()], t)
	for _, r := range routes {
		g.byRoute[r] = t
	}
	return t, nil
}

// declareObject is declare for a caller that has only an object. A kind that is new gets the defaults.
func (g *Gate) declareObject(object client.Object) (*tracker, error) {
	if err := checkObject(object); err != nil {
		return nil, err
	}
	if t := g.find(object); t != nil {
		return g.declare(t.declared)
	}
	k := &Kind{Object: object}
	if err := k.fillFromScheme(g.manager.GetScheme()); err != nil {
		return nil, err
	}
	t, err := g.declare(k)
	if err == nil {
		_, isUnstructured := object.(*unstructured.Unstructured)
		t.readsLive.Store(isUnstructured)
	}
	return t, err
}

// find returns the tracker whose cache can fill an object or a list, or nil.
func (g *Gate) find(value runtime.Object) *tracker {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.byRoute[routeOf(value)]
}

// findKind returns a tracker of a kind, whatever its Go type, or nil. It prefers one that reads the version.
func (g *Gate) findKind(gvk schema.GroupVersionKind) *tracker {
	g.mu.RLock()
	defer g.mu.RUnlock()
	trackers := g.byGroupKind[gvk.GroupKind()]
	if len(trackers) == 0 {
		return nil
	}
	readsIt := slices.IndexFunc(trackers, func(t *tracker) bool {
		return slices.Contains(t.kind.Versions, gvk.Version)
	})
	return trackers[max(0, readsIt)]
}

// trackerOf is find for a caller that cannot go on without the kind.
func (g *Gate) trackerOf(value runtime.Object) (*tracker, error) {
	if t := g.find(value); t != nil {
		return t, nil
	}
	name := fmt.Sprintf("%T", value)
	if r := routeOf(value); !r.gvk.Empty() {
		name += " of " + r.gvk.GroupVersion().String() + " " + r.gvk.Kind
	}
	return nil, fmt.Errorf("the gate has no kind with the Go type %s; watch it, or put it in Options.Kinds", name)
}

var _ client.FieldIndexer = (*Gate)(nil)

// IndexField adds an index to a kind's cache, and declares the kind if it is new. It takes the place of the manager's
// field indexer, which fails while the CRD is missing. Call it before the manager starts.
func (g *Gate) IndexField(_ context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	if err := checkIndex(field, extract); err != nil {
		return err
	}
	t, err := g.declareObject(object)
	if err != nil {
		return fmt.Errorf("adding index %q: %w", field, err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.kind.Indexes[field] != nil {
		return fmt.Errorf("kind %s already has an index %q; add it once, and all controllers can use it",
			t.kind.Name, field)
	}
	if t.kind.Indexes == nil {
		t.kind.Indexes = map[string]client.IndexerFunc{}
	}
	t.kind.Indexes[field] = extract
	t.readsLive.Store(false)
	return nil
}
