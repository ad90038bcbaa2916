package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client returns a client to use in place of the manager's. It reads the gate's kinds from the gate's caches, and
// passes all other reads, and all writes, to the manager's client.
//
// Where one of the gate's kinds is unavailable, a read gives an *UnavailableError. So does a write to one that is not
// served. A read of a kind that is being loaded waits for that, until Timing.Warmup has passed since the loading began.
//
// Two sorts of read of the gate's kinds go to the API server:
//
//   - Those of unstructured objects, as with the manager's client, unless the kind has a Kind or an index.
//   - Those in a form that the gate does not cache, such as the whole of an object whose metadata it has. The manager's
//     cache would start a watch that outlives the CRD.
func (g *Gate) Client() client.Client { return gatedClient{Client: g.manager.GetClient(), gate: g} }

type gatedClient struct {
	client.Client
	gate *Gate
}

func (c gatedClient) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption,
) error {
	return c.read(ctx, into, func(from client.Reader) error { return from.Get(ctx, key, into, opts...) })
}

func (c gatedClient) List(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	return c.read(ctx, into, func(from client.Reader) error { return from.List(ctx, into, opts...) })
}

// startGrace covers the moment in which the manager has started other work, and not yet the gate's caches.
const startGrace = time.Second

// read picks the reader for an object or a list.
func (c gatedClient) read(ctx context.Context, into runtime.Object, read func(client.Reader) error) error {
	switch t := c.gate.find(into); {
	case t == nil && c.gate.findKind(c.kindOf(into)) == nil:
		return read(c.Client)
	case t == nil:
		return c.explain(into, read(c.gate.manager.GetAPIReader()))
	case t.readsLive.Load():
		return read(c.gate.Live())
	default:
		if current, _, _ := t.observe(); current.isSyncing() {
			t.await(ctx, time.Now().Add(startGrace), condition.isStopped)
			t.await(ctx, t.status().Since.Add(c.gate.timing.Warmup), func(now condition) bool { return now == listing })
		}
		return read(c.gate)
	}
}

func (c gatedClient) IsObjectNamespaced(object runtime.Object) (bool, error) {
	if t := c.gate.findKind(c.kindOf(object)); t != nil {
		if known := t.location.Load(); known != nil {
			return !known.clusterScoped, nil
		}
	}
	namespaced, err := c.Client.IsObjectNamespaced(object)
	return namespaced, c.explain(object, err)
}

// kindOf returns the kind of an object, of a list's items or of an apply configuration. It is empty for a Go type that
// the scheme lacks, which the manager's client then reports.
func (c gatedClient) kindOf(value any) schema.GroupVersionKind {
	type applyConfiguration interface {
		GetAPIVersion() *string
		GetKind() *string
	}
	switch value := value.(type) {
	case runtime.Object:
		gvk, _ := c.GroupVersionKindFor(value)
		return itemKind(value, gvk)
	case applyConfiguration:
		if version, kind := value.GetAPIVersion(), value.GetKind(); version != nil && kind != nil {
			return schema.FromAPIVersionAndKind(*version, *kind)
		}
	}
	return schema.GroupVersionKind{}
}

// explain replaces each of the errors that a missing CRD causes. One of them would pass for "not found".
func (c gatedClient) explain(value any, err error) error {
	if err == nil {
		return nil
	}
	gvk := c.kindOf(value)
	t := c.gate.findKind(gvk)
	if t == nil {
		return err
	}
	current, _, _ := t.observe()
	served, _ := t.servedVersions()
	noSuchKind := meta.IsNoMatchError(err) || apierrors.IsNotFound(err) && !isObjectNotFound(err)
	switch {
	case strings.Contains(err.Error(), "while custom resource definition is terminating"):
		// It comes as a 403 or as a 405, with no cause but these words.
		return t.unavailable(condition{Absent, ReasonTerminating})
	case noSuchKind && current == watching && slices.Contains(served, gvk.Version):
		return c.disagreement(t, gvk)
	case noSuchKind,
		// A namespaced Role is refused before the server looks for the kind.
		apierrors.IsForbidden(err) && current == notServed && slices.Contains(t.kind.Versions, gvk.Version):
		return t.notServedAt(gvk.Version)
	}
	return err
}

// disagreement is the error of a request that did not find a kind that the gate is watching. It is not Absent: a
// reconciler would skip its work, and no change of state may follow that would have it called again.
func (c gatedClient) disagreement(t *tracker, gvk schema.GroupVersionKind) error {
	mapping, err := c.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return fmt.Errorf("the manager's REST mapper lacks %s, which the gate is watching; "+
			"if this lasts, add the kind to that mapper", t.title())
	}
	mapped := location{mapping.Resource.Resource, mapping.Scope.Name() == meta.RESTScopeNameRoot}
	if mapped != *t.location.Load() {
		return fmt.Errorf("%s came back with another plural or scope, which the manager's client cannot follow; "+
			"restart the manager", t.title())
	}
	return t.explain(unreachable, "%s has just been installed or removed, and the API server's answers differ; "+
		"this ends by itself", t.title())
}
