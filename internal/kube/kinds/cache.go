package kinds

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
)

// Cache reads the objects of these kinds, with their indexes, and answers questions about their CRDs. In the manager
// it is the gate, whose methods say what each one promises.
type Cache interface {
	client.Reader
	// Live reads from the API server.
	Live() client.Reader
	// Labels are those of a kind's CRD, if that may be read.
	Labels(ctx context.Context, kind client.Object) (labels map[string]string, readable bool, err error)
	// Removing reports whether an object was marked for deletion because the kind's CRD was deleted.
	Removing(ctx context.Context, kind client.Object, marked time.Time) (bool, error)
	// Terminating names the CRD of one of a group's kinds that is being deleted, if there is one.
	Terminating(ctx context.Context, group string, kinds ...string) (crd string, err error)
}

// FirstRemoved finds, among some kinds, one whose CRD's deletion has marked an object. It fails if it finds none and
// some kind's answer is unknown.
func FirstRemoved(ctx context.Context, cache Cache, marked time.Time, among ...*gate.Kind) (*gate.Kind, error) {
	var unknown error
	for _, kind := range among {
		removing, err := cache.Removing(ctx, kind.Object, marked)
		if removing {
			return kind, nil
		}
		unknown = cmp.Or(unknown, err)
	}
	return nil, unknown
}
