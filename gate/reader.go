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
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ client.Reader = (*Gate)(nil)

// Get reads an object from its kind's cache. It never blocks: a kind that is not
// ready gives an *UnavailableError, and an undecodable object an *UndecodableError.
func (g *Gate) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	objects, err := g.storeOf(into, key.Namespace)
	if err != nil {
		return err
	}
	found, ok := objects.get(key)
	if !ok {
		return apierrors.NewNotFound(objects.kind.groupResource(), key.Name)
	}
	if err := found.err(objects.kind); err != nil {
		return err
	}
	assign(into, found.DeepCopyObject())
	return nil
}

// List reads objects from their kind's cache, ordered by namespace and name.
// client.MatchingFields selects by the kind's Indexes. See also WithUndecodable.
func (g *Gate) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	options := new(client.ListOptions).ApplyOptions(opts)
	if options.Continue != "" {
		return errors.New("a list from the cache cannot be continued")
	}
	objects, err := g.storeOf(into, options.Namespace)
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
	if options.Limit > 0 && int64(len(matches)) > options.Limit {
		matches = matches[:options.Limit]
	}

	items, err := itemsOf(objects.kind, matches, opts)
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
func itemsOf(k *Kind, selected []entry, opts []client.ListOption) ([]runtime.Object, error) {
	wanted := slices.Contains(opts, WithUndecodable)
	items := make([]runtime.Object, len(selected))
	for i, e := range selected {
		if e.decodeErr != nil && !wanted {
			return nil, e.undecodable(k)
		}
		items[i] = e.Object
	}
	return items, nil
}

// storeOf returns the cache that can answer for a Go type in a namespace.
func (g *Gate) storeOf(value any, namespace string) (*store, error) {
	t, err := g.trackerOf(value)
	if err != nil {
		return nil, err
	}
	if watched := g.options.Namespace; watched != "" && namespace != "" && namespace != watched {
		return nil, &UnavailableError{Kind: t.kind, State: Degraded, Reason: ReasonOutsideNamespace, subject: namespace}
	}
	return t.objects()
}

// assign overwrites one object with another of the same Go type.
func assign(into, from runtime.Object) {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from).Elem())
}
