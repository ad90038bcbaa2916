package gate

import (
	"context"
	"strings"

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
// A read of one of the gate's kinds in another form, such as the whole of an object whose metadata is cached, goes to
// the API server. The manager's cache would start a watch on it that outlives the CRD.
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

// read picks the reader for an object or a list.
func (c gatedClient) read(ctx context.Context, into runtime.Object, read func(client.Reader) error) error {
	if t := c.gate.find(into); t != nil {
		if status := t.status(); status.Reason == ReasonListing {
			ctx, cancel := context.WithDeadline(ctx, status.Since.Add(c.gate.timing.Warmup))
			defer cancel()
			t.awaitLoaded(ctx)
		}
		return read(c.gate)
	}
	if c.gate.findGroupKind(c.kindOf(into).GroupKind()) != nil {
		return c.explain(into, read(c.gate.manager.GetAPIReader()))
	}
	return read(c.Client)
}

func (c gatedClient) IsObjectNamespaced(object runtime.Object) (bool, error) {
	if t := c.gate.findGroupKind(c.kindOf(object).GroupKind()); t != nil {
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
	t := c.gate.findGroupKind(gvk.GroupKind())
	if t == nil {
		return err
	}
	current, _, _ := t.observe()
	switch {
	case strings.Contains(err.Error(), "while custom resource definition is terminating"):
		// It comes as a 403 or as a 405, with no cause but these words.
		return t.unavailable(condition{Absent, ReasonTerminating})
	case apierrors.IsNotFound(err) && !isObjectNotFound(err),
		// For a kind that is ready, the fault is the mapper's.
		meta.IsNoMatchError(err) && current.state != Ready,
		// A namespaced Role is refused before the server looks for the kind.
		apierrors.IsForbidden(err) && current.state == Absent:
		return t.notServedAt(gvk.Version)
	}
	return err
}
