// Package pages lists objects from the API server a page at a time, so that a long list is never in memory whole.
package pages

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 250

// Each calls do for every object, until do returns an error. The empty list only says which kind to read, and into
// which Go type. It is not changed.
func Each(
	ctx context.Context, r client.Reader, empty client.ObjectList, do func(client.Object) error,
	options ...client.ListOption,
) error {
	readPage := func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		list := empty.DeepCopyObject().(client.ObjectList)
		position := []client.ListOption{client.Limit(page.Limit), client.Continue(page.Continue)}
		return list, r.List(ctx, list, slices.Concat(options, position)...)
	}
	// Without a buffer, the pager reads only one page ahead.
	pages := pager.ListPager{PageSize: pageSize, PageFn: readPage}
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		return do(item.(client.Object))
	})
}
