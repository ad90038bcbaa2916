// Package stall lets code that waits for a server say so to whoever runs the pass, which can then
// give the worker to another object.
package stall

import "context"

// Server is whose answer is awaited.
type Server int

// The servers that a tenant can choose, and that can therefore hang for one tenant alone.
const (
	// Azure is Resource Manager, and whatever issues the tokens for it.
	Azure Server = iota
	// Workload is a workload cluster's API server.
	Workload
)

// Listener hears of the start of a wait, and returns what is to be called at its end. Waits can overlap,
// and one that several passes share can outlast the pass that began it.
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
