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
// ready gives an *UnavailableError.
func (g *Gate) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	objects, err := g.storeOf(into, key.Namespace)
	if err != nil {
		return err
	}
	object := objects.get(key)
	if object == nil {
		return apierrors.NewNotFound(objects.kind.groupResource(), key.Name)
	}
	assign(into, object.DeepCopyObject())
	return nil
}

// List reads objects from their kind's cache, ordered by namespace and name.
// client.MatchingFields selects by the kind's Indexes.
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
	slices.SortFunc(matches, func(a, b client.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	if options.Limit > 0 && int64(len(matches)) > options.Limit {
		matches = matches[:options.Limit]
	}

	shared := options.UnsafeDisableDeepCopy != nil && *options.UnsafeDisableDeepCopy
	items := make([]runtime.Object, len(matches))
	for i, object := range matches {
		if items[i] = object; !shared {
			items[i] = object.DeepCopyObject()
		}
	}
	return meta.SetList(into, items)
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
