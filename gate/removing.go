package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// TooSoonError says that Removing can answer only after Wait.
type TooSoonError struct{ Wait time.Duration }

func (e *TooSoonError) Error() string {
	return "waiting a few seconds to learn whether a CRD is being deleted"
}

// Removing reports whether a kind's CRD is being deleted or is gone, for an
// object whose deletion timestamp is marked. Deleting a CRD marks all of its
// objects, and that must be told from an order to delete each of them.
//
// A "no" never comes from a cache. It costs one small request where the CRD may
// be read. Elsewhere discovery is asked, which can lag behind the mark: until
// Options.Settle has passed the result is a *TooSoonError. Any other error means
// that the answer is unknown.
//
// A CRD that has come back since the mark counts as removed too. Its age tells
// that where it may be read, and otherwise what this gate has seen of it.
func (g *Gate) Removing(ctx context.Context, k *Kind, marked time.Time) (bool, error) {
	crd, err := g.server.crd(ctx, k)
	switch {
	case err == nil:
		created := crd.CreationTimestamp.Time
		replaced := !marked.IsZero() && created.After(marked) || created.Equal(marked) && g.seenRemoved(k, marked)
		return crd.DeletionTimestamp != nil || replaced, nil
	case isObjectNotFound(err, k.CRD()):
		return true, nil
	case apierrors.IsForbidden(err):
		// Both times are the server's, in whole seconds. The refusal has just updated lastAnswer.
		if wait := g.options.Settle - g.server.clock.lastAnswer().Sub(marked); wait > 0 {
			return false, &TooSoonError{Wait: wait}
		}
		var removing bool
		removing, err = g.removingByDiscovery(ctx, k, marked)
		if err == nil {
			return removing, nil
		}
	}
	//nolint:errorlint // A stray 404 must not be taken for "not found".
	return false, fmt.Errorf("cannot tell whether CRD %s is being deleted: %v", k.CRD(), err)
}

// seenRemoved reports whether a kind's CRD was seen terminating or gone at or after a time.
func (g *Gate) seenRemoved(k *Kind, since time.Time) bool {
	t, err := g.trackerOf(k.Object)
	if err != nil || since.IsZero() {
		return false
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return !t.lastRemoved.Before(since)
}

func (g *Gate) removingByDiscovery(ctx context.Context, k *Kind, marked time.Time) (bool, error) {
	found, err := g.firstDiscovered(ctx, k, k.Versions)
	if err != nil {
		return false, err
	}
	if found.served {
		return found.terminating || g.seenRemoved(k, marked), nil
	}

	// The CRD may still be served at versions that this program cannot read.
	others, err := g.server.groupVersions(ctx, k.Group)
	if err != nil {
		return false, err
	}
	others = slices.DeleteFunc(others, func(version string) bool { return slices.Contains(k.Versions, version) })
	found, err = g.firstDiscovered(ctx, k, others)
	if err != nil || found.served {
		return found.terminating, err
	}

	for _, version := range k.Versions {
		switch err := g.server.probe(ctx, k, version, g.options.Namespace); {
		case err == nil:
			return false, fmt.Errorf("discovery omits it, yet %s is served", version)
		case !isRefused(err):
			return false, err
		}
	}
	return true, nil
}

// firstDiscovered asks discovery afresh for the first of versions that serves a kind.
func (g *Gate) firstDiscovered(ctx context.Context, k *Kind, versions []string) (discoveryResult, error) {
	for _, version := range versions {
		resources, err := g.server.discover(ctx, schema.GroupVersion{Group: k.Group, Version: version})
		if err != nil {
			return discoveryResult{}, err
		}
		if found := discoveryOf(k, resources); found.served {
			return found, nil
		}
	}
	return discoveryResult{}, nil
}

// Terminating asks discovery whether the CRD of one of a group's kinds is being
// deleted, and returns that CRD's name, or "". The kinds need not be declared.
// Unlike Removing, it takes a kind that is not served for one that never was.
func (g *Gate) Terminating(ctx context.Context, group string, kinds ...string) (string, error) {
	unknown := func(err error) error {
		return fmt.Errorf("cannot tell whether a CRD of %s is being deleted: %w", group, err)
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
		for _, r := range resources {
			k := &Kind{Group: group, Resource: r.Name}
			if slices.Contains(kinds, r.Kind) && !strings.Contains(r.Name, "/") &&
				discoveryOf(k, resources).terminating {
				return k.CRD(), nil
			}
		}
	}
	return "", nil
}
