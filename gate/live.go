package gate

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Live returns a reader that asks the API server, at the version that the cache
// uses or else at any that works. "Not found" from it means that the kind is
// served and the object does not exist; a missing, forbidden or broken kind
// gives an *UnavailableError, and an undecodable object an *UndecodableError. It
// works whether or not the gate is running.
func (g *Gate) Live() client.Reader { return liveReader{g} }

type liveReader struct{ gate *Gate }

func (l liveReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	t, err := l.gate.trackerOf(into)
	if err != nil {
		return err
	}
	if key.Namespace == "" || key.Name == "" {
		return fmt.Errorf("reading a %s takes a namespace and a name, but got %q", t.kind.Name, key)
	}
	// An error about the object ends the search for a version, because it shows that the kind works.
	var objectErr error
	err = t.atAnyVersion(func(version string) error {
		request := collection(l.gate.server.live.Get(), t.kind, version, key.Namespace).Name(key.Name)
		body, err := fetch(ctx, request, listTimeout)
		if isObjectNotFound(err, key.Name) {
			objectErr = err
			return nil
		}
		if err != nil {
			return err
		}
		found, err := t.kind.decode(body)
		if err != nil {
			return err
		}
		objectErr = found.err(t.kind)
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
	namespace := cmp.Or(options.Namespace, l.gate.options.Namespace)
	var found []entry
	var page metav1.ListMeta
	err = t.atAnyVersion(func(version string) (err error) {
		request := collection(l.gate.server.live.Get(), t.kind, version, namespace).
			SpecificallyVersionedParams(options.AsListOptions(), metav1.ParameterCodec, metav1.SchemeGroupVersion)
		found, page, err = fetchPage(ctx, request, t.kind)
		return err
	})
	if err != nil {
		return err
	}
	items, err := itemsOf(t.kind, found, opts)
	if err != nil {
		return err
	}
	into.SetResourceVersion(page.ResourceVersion)
	into.SetContinue(page.Continue)
	into.SetRemainingItemCount(page.RemainingItemCount)
	return meta.SetList(into, items)
}

// atAnyVersion calls read until a version works, and turns a failure of the
// whole kind into an *UnavailableError.
func (t *tracker) atAnyVersion(read func(version string) error) error {
	t.mu.RLock()
	versions := versionsFrom(t.kind, t.version)
	t.mu.RUnlock()

	var failure error
	for _, version := range versions {
		err := read(version)
		if err == nil {
			return nil
		}
		if diagnose(t.kind, err).Reason == ReasonUnreachable {
			return fmt.Errorf("reading %s: %w", t.kind.CRD(), err)
		}
		if failure == nil || apierrors.IsNotFound(failure) {
			failure = err
		}
	}
	// A namespaced Role is refused before the server looks for the kind.
	if condition, _, _ := t.observe(); condition.State == Absent && isRefused(failure) {
		return &condition
	}
	return new(diagnose(t.kind, failure))
}
