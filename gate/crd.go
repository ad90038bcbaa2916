package gate

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/metawatch"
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
		ForbiddenRetry: g.timing.forbiddenRetry(),
		OnEvent: func(_ watch.EventType, crd *metav1.PartialObjectMetadata) {
			_, group, _ := strings.Cut(crd.Name, ".")
			for _, t := range g.trackers {
				// The plural of a kind that has never been served is not certain, so any CRD of its group may be it.
				if t.crd() == crd.Name || t.location.Load() == nil && t.kind.Group == group {
					refresh(t)
				}
			}
		},
		OnGap: func() {
			for _, t := range g.trackers {
				refresh(t)
			}
		},
	}
}

// readCRD reads the metadata of the kind's CRD, under the name that discovery gives if none is known yet.
func (t *tracker) readCRD(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	if _, err := t.locate(ctx); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return t.gate.server.crd(ctx, t.crd())
}

// crdLabels remembers the labels of a kind's CRD.
type crdLabels struct {
	// wanted says that someone has asked for them. Until then they cost no request.
	wanted signal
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

// Labels returns the labels of the CRD of an object's kind, or false if there are none to read, because that is
// forbidden or the kind is built in. A CRD that does not exist gives an *UnavailableError.
//
// After the first call the answer comes from memory. When it changes, the kind's controllers reconcile all its objects.
func (g *Gate) Labels(ctx context.Context, kind client.Object) (map[string]string, bool, error) {
	t, err := g.trackerOf(kind)
	if err != nil || t.kind.isBuiltIn() {
		return nil, false, err
	}
	t.labels.wanted.notify()
	answer := t.labels.current.Load()
	if answer == nil || !g.caching.Load() {
		answer, err = t.readLabels(ctx)
		if err != nil {
			return nil, false, err
		}
	}
	if answer == nil {
		return nil, false, t.unavailable(notServed)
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
	switch crd, err := t.readCRD(ctx); {
	case err == nil:
		answer = &labelsAnswer{labels: crd.Labels, readable: true}
		l.forbiddenSince = time.Time{}
	case isObjectNotFound(err):
		l.forbiddenSince = time.Time{}
	case apierrors.IsForbidden(err):
		if l.forbiddenSince.IsZero() {
			l.forbiddenSince = time.Now()
		}
		// A restarting server refuses everyone for a moment.
		if previous != nil && previous.readable && time.Since(l.forbiddenSince) < t.gate.timing.Settle {
			return nil, fmt.Errorf("reading CRD %s: %w", t.crd(), err)
		}
		answer = &labelsAnswer{}
	default:
		//nolint:errorlint // A stray 404 must not be taken for "not found".
		return nil, fmt.Errorf("reading CRD %s: %v", t.crd(), err)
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
	select {
	case <-ctx.Done():
		return
	case <-t.labels.wanted:
	}
	timing := t.gate.timing
	for {
		answer, err := t.readLabels(ctx)
		period := timing.Poll
		if err == nil && answer != nil && !answer.readable {
			period = timing.forbiddenRetry()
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
