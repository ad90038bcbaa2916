// Package stall lets code that waits for a server report that wait to the scheduler of the reconcile, which can
// then give the worker to another object.
package stall

import "context"

// Server is what a reconcile waits for.
type Server int

// A tenant can influence each of these, so each can hang for one tenant alone.
const (
	// Azure is Resource Manager, and whatever issues the tokens for it.
	Azure Server = iota
	// Workload is a workload cluster's API server.
	Workload
	// Subprocess is a process of the manager's own that works on a tenant's input.
	Subprocess
)

// Listener is called at the start of a wait, and returns the function to call at its end. Waits can overlap, and
// a wait that several reconciles share can outlast the reconcile that began it.
type Listener func(Server) (end func())

type key struct{}

// Listen reports all waits under the returned context to l.
func Listen(ctx context.Context, l Listener) context.Context { return context.WithValue(ctx, key{}, l) }

// Begin marks the start of a wait: defer stall.Begin(ctx, stall.Azure)().
func Begin(ctx context.Context, server Server) (end func()) {
	if l, ok := ctx.Value(key{}).(Listener); ok {
		return l(server)
	}
	return func() {}
}
