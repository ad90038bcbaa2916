package gate

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Live returns a reader of the gate's kinds that asks the API server, at the version that the cache uses or else at any
// that works. "Not found" from it means that the kind is served and the object does not exist; a missing, forbidden or
// broken kind gives an *UnavailableError, and an undecodable object an *UndecodableError.
//
// It works whether or not the gate is running, and applies neither the kind's selectors nor its Transform. A list that
// names no namespace covers the kind's Namespaces.
func (g *Gate) Live() client.Reader { return liveReader{g} }

type liveReader struct{ gate *Gate }

func (l liveReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	t, err := l.gate.trackerOf(into)
	if err != nil {
		return err
	}
	// An error about the object ends the search for a version, because it shows that the kind works.
	var objectErr error
	err = t.atAnyVersion(ctx, func(c collection) error {
		if key.Name == "" || key.Namespace == "" && !c.clusterScoped {
			return fmt.Errorf("reading a %s takes a namespace and a name, but got %q", t.kind.Name, key)
		}
		request := c.address(l.gate.server.live.Get(), key.Namespace, metadataObject).Name(key.Name)
		body, err := fetch(ctx, request, listTimeout)
		if isObjectNotFound(err) {
			objectErr = err
			return nil
		}
		if err != nil {
			return err
		}
		found, err := c.decode(body)
		if err != nil {
			return err
		}
		objectErr = t.check(found)
		if objectErr == nil {
			assign(into, found.Object)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return objectErr
}

func (l liveReader) List(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	t, err := l.gate.trackerOf(into)
	if err != nil {
		return err
	}
	options := new(client.ListOptions).ApplyOptions(opts)
	var found []entry
	var page metav1.ListMeta
	err = t.atAnyVersion(ctx, func(c collection) (err error) {
		found, page, err = l.list(ctx, c, options)
		return err
	})
	if err != nil {
		return err
	}
	items, err := t.itemsOf(found, opts)
	if err != nil {
		return err
	}
	into.SetResourceVersion(page.ResourceVersion)
	into.SetContinue(page.Continue)
	into.SetRemainingItemCount(page.RemainingItemCount)
	return meta.SetList(into, items)
}

func (l liveReader) list(
	ctx context.Context, c collection, options *client.ListOptions,
) (found []entry, page metav1.ListMeta, err error) {
	namespaces := c.namespaces()
	if options.Namespace != "" {
		namespaces = []string{options.Namespace}
	}
	if len(namespaces) > 1 && (options.Limit > 0 || options.Continue != "") {
		return nil, page, errors.New("a list of several namespaces cannot come in pages; name one namespace")
	}
	for _, namespace := range namespaces {
		request := c.address(l.gate.server.live.Get(), namespace, metadataList).
			SpecificallyVersionedParams(options.AsListOptions(), metav1.ParameterCodec, metav1.SchemeGroupVersion)
		var items []entry
		items, page, err = fetchPage(ctx, request, c.decode)
		if err != nil {
			return nil, page, err
		}
		found = append(found, items...)
	}
	return found, page, nil
}

// atAnyVersion calls read until a version works, and turns a failure of the whole kind into an *UnavailableError.
func (t *tracker) atAnyVersion(ctx context.Context, read func(collection) error) error {
	t.mu.RLock()
	versions := versionsFrom(t.kind, t.version)
	t.mu.RUnlock()

	var failure error
	for _, version := range versions {
		c, err := t.collectionAt(ctx, version)
		if err == nil {
			err = read(c)
		}
		if err == nil {
			return nil
		}
		if reason := diagnose(err).reason; reason == ReasonUnreachable || reason == ReasonRejected {
			return fmt.Errorf("reading %s: %w", t.crd(), err)
		}
		if failure == nil || apierrors.IsNotFound(failure) {
			failure = err
		}
	}
	// A namespaced Role is refused before the server looks for the kind.
	if condition, _, _ := t.observe(); condition.state == Absent && isRefused(failure) {
		return t.unavailable(condition)
	}
	return t.unavailable(diagnose(failure))
}
