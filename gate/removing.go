package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TooSoonError says that Removing can answer only after Wait.
type TooSoonError struct{ Wait time.Duration }

// Error says what the wait is for.
func (e *TooSoonError) Error() string {
	return "waiting a few seconds to learn whether a CRD is being deleted"
}

// Removing reports whether the CRD of an object's kind is being deleted or is gone, for an object whose deletion
// timestamp is marked. Deleting a CRD marks all of its objects, and a finalizer that destroys something outside the
// cluster should tell that from an order to delete each of them.
//
// A "no" never comes from a cache. It costs one small request where the CRD may be read. Elsewhere discovery is asked,
// which can lag behind the mark: until Timing.Settle has passed the result is a *TooSoonError. Any other error means
// that the answer is unknown.
//
// A CRD that has come back since the mark counts as removed too. Its age tells that where it may be read, and otherwise
// what this gate has seen of it. A built-in kind is never removed. Do not ask about a kind of an aggregated API, which
// has no CRD.
func (g *Gate) Removing(ctx context.Context, kind client.Object, marked time.Time) (bool, error) {
	t, err := g.trackerOf(kind)
	if err != nil || t.kind.isBuiltIn() {
		return false, err
	}
	crd, err := t.readCRD(ctx)
	switch {
	case err == nil:
		created := crd.CreationTimestamp.Time
		replaced := !marked.IsZero() && created.After(marked) || created.Equal(marked) && t.seenRemoved(marked)
		return crd.DeletionTimestamp != nil || replaced, nil
	case isObjectNotFound(err):
		return true, nil
	case apierrors.IsForbidden(err):
		// Both times are the server's, in whole seconds. The refusal has just updated lastAnswer.
		if wait := g.timing.Settle - g.server.clock.lastAnswer().Sub(marked); wait > 0 {
			return false, &TooSoonError{Wait: wait}
		}
		var removing bool
		removing, err = t.removingByDiscovery(ctx, marked)
		if err == nil {
			return removing, nil
		}
	}
	//nolint:errorlint // A stray 404 must not be taken for "not found".
	return false, fmt.Errorf("cannot tell whether CRD %s is being deleted: %v", t.crd(), err)
}

// seenRemoved reports whether the kind's CRD was seen terminating or gone at or after a time.
func (t *tracker) seenRemoved(since time.Time) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return !since.IsZero() && !t.lastRemoved.Before(since)
}

func (t *tracker) removingByDiscovery(ctx context.Context, marked time.Time) (bool, error) {
	versions := t.kind.Versions
	found, err := t.firstDiscovered(ctx, versions)
	if err != nil {
		return false, err
	}
	if found.served {
		return found.terminating || t.seenRemoved(marked), nil
	}

	// The CRD may still be served at versions that this program cannot read.
	others, err := t.gate.server.groupVersions(ctx, t.kind.Group)
	if err != nil {
		return false, err
	}
	others = slices.DeleteFunc(others, func(version string) bool { return slices.Contains(versions, version) })
	found, err = t.firstDiscovered(ctx, others)
	if err != nil || found.served {
		return found.terminating, err
	}

	for _, version := range versions {
		c, err := t.collectionAt(ctx, version)
		if err == nil {
			err = t.gate.server.probe(ctx, c)
		}
		switch {
		case err == nil:
			return false, fmt.Errorf("discovery omits it, yet %s is served", version)
		case !isRefused(err):
			return false, err
		}
	}
	return true, nil
}

// Terminating asks discovery whether the CRD of one of a group's kinds is being
// deleted, and returns that CRD's name, or "". The kinds need not be declared.
// Unlike Removing, it takes a kind that is not served for one that never was.
func (g *Gate) Terminating(ctx context.Context, group string, kinds ...string) (string, error) {
	unknown := func(err error) error {
		return fmt.Errorf("cannot tell whether a CRD of %s is being deleted: %w", group, err)
	}
	if g.server == nil {
		return "", g.Err()
	}
	versions, err := g.server.groupVersions(ctx, group)
	if err != nil {
		return "", unknown(err)
	}
	for _, version := range versions {
		resources, err := g.server.discover(ctx, schema.GroupVersion{Group: group, Version: version})
		if err != nil {
			return "", unknown(err)
		}
		for _, kind := range kinds {
			if found := discoveryOf(kind, resources); found.terminating {
				return schema.GroupResource{Group: group, Resource: found.location.resource}.String(), nil
			}
		}
	}
	return "", nil
}
