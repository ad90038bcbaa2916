package gate

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capaz-project/capaz/v2/gate/metawatch"
)

// crdWatch makes the watch on CRDs. It only shortens the wait for the next
// poll, so everything works where it is forbidden.
func (g *Gate) crdWatch() *metawatch.Watch {
	refresh := func(t *tracker) {
		t.pollSoon()
		t.labels.stale.notify()
	}
	return &metawatch.Watch{
		Client:         g.server.metadata,
		Resource:       crdResource,
		ForbiddenRetry: g.options.forbiddenRetry(),
		OnEvent: func(_ watch.EventType, crd *metav1.PartialObjectMetadata) {
			if t, ok := g.byCRD[crd.Name]; ok {
				refresh(t)
			}
		},
		OnGap: func() {
			for _, t := range g.byCRD {
				refresh(t)
			}
		},
	}
}

// crdLabels remembers the labels of a kind's CRD.
type crdLabels struct {
	// stale asks for them to be read again.
	stale signal
	// current is nil while the CRD has not been read or does not exist.
	current atomic.Pointer[labelsAnswer]

	// lock is held during a read, so that an older answer cannot replace a newer one.
	lock chan struct{}
	// forbiddenSince is zero unless reading is forbidden. The lock guards it.
	forbiddenSince time.Time
}

type labelsAnswer struct {
	labels   map[string]string
	readable bool
}

func (a *labelsAnswer) equal(other *labelsAnswer) bool {
	return a.readable == other.readable && maps.Equal(a.labels, other.labels)
}

// Labels returns the labels of a kind's CRD, or false where CRDs may not be
// read. A CRD that does not exist gives an *UnavailableError. The answer comes
// from memory; when it changes, all objects of the kind are reconciled.
func (g *Gate) Labels(ctx context.Context, k *Kind) (map[string]string, bool, error) {
	t, err := g.trackerOf(k.Object)
	if err != nil {
		return nil, false, err
	}
	answer := t.labels.current.Load()
	if answer == nil || !g.leading.Load() {
		answer, err = t.readLabels(ctx)
		if err != nil {
			return nil, false, err
		}
	}
	if answer == nil {
		return nil, false, &UnavailableError{Kind: k, State: Absent, Reason: ReasonNotServed}
	}
	return maps.Clone(answer.labels), answer.readable, nil
}

// readLabels refreshes what is remembered, and returns it.
func (t *tracker) readLabels(ctx context.Context) (*labelsAnswer, error) {
	l := &t.labels
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	previous := l.current.Load()
	var answer *labelsAnswer
	switch crd, err := t.gate.server.crd(ctx, t.kind); {
	case err == nil:
		answer = &labelsAnswer{labels: crd.Labels, readable: true}
		l.forbiddenSince = time.Time{}
	case isObjectNotFound(err, t.kind.CRD()):
		l.forbiddenSince = time.Time{}
	case apierrors.IsForbidden(err):
		if l.forbiddenSince.IsZero() {
			l.forbiddenSince = time.Now()
		}
		// A restarting server refuses everyone for a moment.
		if previous != nil && previous.readable && time.Since(l.forbiddenSince) < t.gate.options.Settle {
			return nil, fmt.Errorf("reading CRD %s: %w", t.kind.CRD(), err)
		}
		answer = &labelsAnswer{}
	default:
		//nolint:errorlint // A stray 404 must not be taken for "not found".
		return nil, fmt.Errorf("reading CRD %s: %v", t.kind.CRD(), err)
	}

	l.current.Store(answer)
	if previous != nil && answer != nil && !previous.equal(answer) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.broadcast(notification{what: crdChanged})
	}
	return answer, nil
}

// keepLabelsCurrent reads the labels again at each event of the CRD watch, and polls
// them while that watch is not connected.
func (t *tracker) keepLabelsCurrent(ctx context.Context, watched func() bool) {
	options := t.gate.options
	for {
		answer, err := t.readLabels(ctx)
		period := options.Poll
		if err == nil && answer != nil && !answer.readable {
			period = options.forbiddenRetry()
		}
		for due := false; !due; {
			select {
			case <-ctx.Done():
				return
			case <-t.labels.stale:
				due = true
			case <-time.After(period):
				// The watch reports changes, but not a new permission to read.
				remembered := t.labels.current.Load()
				due = err != nil || remembered != nil && (!watched() || !remembered.readable)
			}
		}
	}
}
