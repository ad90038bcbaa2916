// Package parallel runs work so that a panic in it becomes an error, and does not end the process.
package parallel

import (
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
)

// maxConcurrency bounds the requests that one reconcile has in flight.
const maxConcurrency = 8

// ErrPanicked is the error of work that panicked. It leaves out the panic's value, which could quote a secret
// to whoever reads a condition.
var ErrPanicked = errors.New("capaz has a bug that stopped this work; report it, with the panic in the manager's log")

// Safely calls do. If that panics, it logs the panic and returns ErrPanicked.
func Safely[R any](do func() (R, error)) (result R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			klog.Background().Error(fmt.Errorf("%v", cause), "Recovered from a panic", "stack", string(debug.Stack()))
			err = ErrPanicked
		}
	}()
	return do()
}

// Try is Safely for work that has no result.
func Try(do func() error) error {
	_, err := Safely(func() (struct{}, error) { return struct{}{}, do() })
	return err
}

// Run is Safely for work that cannot fail, and that a loop will repeat.
func Run(do func()) {
	_ = Try(func() error { // the panic has been logged
		do()
		return nil
	})
}

// Map calls do safely for every item, several at once. Results and errors are in the order of the items.
func Map[T, R any](items []T, do func(T) (R, error)) ([]R, []error) {
	results := make([]R, len(items))
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(maxConcurrency)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = Safely(func() (R, error) { return do(item) })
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
