package gate

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ client.Reader = (*Gate)(nil)

// Get reads an object from its kind's cache. It never blocks: a kind that is not ready gives an *UnavailableError, and
// an undecodable object an *UndecodableError. It knows only the gate's kinds; Client knows all.
func (g *Gate) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	t, err := g.trackerOf(into)
	if err != nil {
		return err
	}
	key.Namespace = t.scoped(key.Namespace)
	objects, err := t.objectsIn(key.Namespace)
	if err != nil {
		return err
	}
	found, ok := objects.get(key)
	if !ok {
		return apierrors.NewNotFound(schema.ParseGroupResource(t.crd()), key.Name)
	}
	if err := t.check(found); err != nil {
		return err
	}
	assign(into, found.DeepCopyObject())
	return nil
}

// List reads objects from their kind's cache, ordered by namespace and name, with the same errors as Get.
// client.MatchingFields selects by the kind's indexes. See also WithUndecodable.
func (g *Gate) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	options := new(client.ListOptions).ApplyOptions(opts)
	if options.Continue != "" {
		return errors.New("a list from the cache cannot be continued; read it whole, or through Live")
	}
	t, err := g.trackerOf(into)
	if err != nil {
		return err
	}
	options.Namespace = t.scoped(options.Namespace)
	objects, err := t.objectsIn(options.Namespace)
	if err != nil {
		return err
	}
	matches, err := objects.selectBy(options.Namespace, options.FieldSelector, options.LabelSelector)
	if err != nil {
		return err
	}
	slices.SortFunc(matches, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	into.SetContinue("")
	if options.Limit > 0 && int64(len(matches)) > options.Limit {
		matches = matches[:options.Limit]
		// A caller who reads in pages then gets an error, and does not take the first page for all.
		into.SetContinue("continue-not-supported")
	}

	items, err := t.itemsOf(matches, opts)
	if err != nil {
		return err
	}
	if options.UnsafeDisableDeepCopy == nil || !*options.UnsafeDisableDeepCopy {
		for i, item := range items {
			items[i] = item.DeepCopyObject()
		}
	}
	return meta.SetList(into, items)
}

// itemsOf never leaves out an undecodable object, which would then be taken for absent.
func (t *tracker) itemsOf(selected []entry, opts []client.ListOption) ([]runtime.Object, error) {
	wanted := slices.Contains(opts, WithUndecodable)
	items := make([]runtime.Object, len(selected))
	for i, e := range selected {
		if e.decodeErr != nil && !wanted {
			return nil, t.undecodable(e)
		}
		items[i] = e.Object
	}
	return items, nil
}

// scoped drops the namespace from a read of a cluster-scoped kind, as the manager's client does.
func (t *tracker) scoped(namespace string) string {
	if known := t.location.Load(); known != nil && known.clusterScoped {
		return ""
	}
	return namespace
}

// objectsIn returns the store if it can answer for a namespace.
func (t *tracker) objectsIn(namespace string) (*store, error) {
	if !t.kind.covers(namespace) && t.location.Load() != nil {
		return nil, t.outsideNamespace(namespace)
	}
	return t.objects()
}

// assign overwrites one object with another of the same Go type.
func assign(into, from runtime.Object) {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from).Elem())
}
