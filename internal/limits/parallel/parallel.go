// Package parallel does the same work for several items, a few at a time. A panic fails only its own item.
package parallel

import (
	"golang.org/x/sync/errgroup"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

// maxConcurrency bounds the requests that one reconcile has in flight.
const maxConcurrency = 8

// Map calls do for every item, several at once. Results and errors are in the order of the items.
func Map[T, R any](items []T, do func(T) (R, error)) ([]R, []error) {
	results := make([]R, len(items))
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(maxConcurrency)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = panics.Safely(func() (R, error) { return do(item) })
			return nil
		})
	}
	_ = group.Wait() // Every error is in errs.
	return results, errs
}

// Each is Map for work that has no result. It returns the error of the first item that has one.
func Each[T any](items []T, do func(T) error) error {
	_, errs := Map(items, func(item T) (struct{}, error) { return struct{}{}, do(item) })
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
