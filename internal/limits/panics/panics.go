// Package panics turns a panic into an error, so that a bug which one object meets does not end the process.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"

	"k8s.io/klog/v2"
)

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
