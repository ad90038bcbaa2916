package gate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	pageSize = 500
	// A watch lasts between one and two of these. Permissions are checked only when it is opened.
	watchDuration = 5 * time.Minute
	// storageStart is how long a watch waits out 429, which is the answer while the server fills its own cache of a
	// new or changed CRD.
	storageStart = 2 * time.Second
)

// cursor says how far a kind has been read.
type cursor struct {
	collection
	// positions holds a resource version for each of the collection's namespaces. If one is empty, the objects must be
	// listed again.
	positions []string
}

// stream is the open watches on a kind, one for each namespace. They end together, so that the kind has one state.
//
// The gate lists and watches by itself because client-go's Reflector retries the failures that matter here without
// reporting them, and can sleep for a minute after it was told to stop.
type stream struct {
	// cursor may be read once drained is closed.
	cursor
	opened time.Time
	bodies []io.ReadCloser
	// alive ends when the stream does.
	alive   context.Context
	stop    context.CancelFunc
	drained chan struct{}
}

// load lists a kind's objects and opens a stream from there.
func (s *server) load(ctx context.Context, c collection) ([]entry, *stream, error) {
	var objects []entry
	from := cursor{collection: c}
	for _, namespace := range c.namespaces() {
		var page metav1.ListMeta
		for more := true; more; more = page.Continue != "" {
			request := c.selected(s.get(), namespace, metadataList).Param("limit", strconv.Itoa(pageSize))
			if page.Continue != "" {
				request.Param("continue", page.Continue)
			}
			items, meta, err := fetchPage(ctx, request, c.decodeForCache)
			if err != nil {
				return nil, nil, err
			}
			objects = append(objects, items...)
			page = meta
		}
		from.positions = append(from.positions, page.ResourceVersion)
	}
	opened, err := s.watch(ctx, from)
	return objects, opened, err
}

// watch opens a stream of the changes after a cursor.
func (s *server) watch(ctx context.Context, from cursor) (*stream, error) {
	delay := newBackoff(storageStart / 8)
	for began := time.Now(); ; {
		opened, err := s.watchOnce(ctx, from)
		starting := apierrors.IsTooManyRequests(err) && diagnose(err).reason != ReasonConversionFailing
		if !starting || time.Since(began) > storageStart || !sleep(ctx, delay.Step()) {
			return opened, err
		}
	}
}

func (s *server) watchOnce(ctx context.Context, from cursor) (*stream, error) {
	duration := watchDuration + rand.N(watchDuration)
	alive, stop := context.WithTimeout(withoutLogging(ctx), duration+requestTimeout)
	opened := &stream{cursor: from, opened: time.Now(), alive: alive, stop: stop, drained: make(chan struct{})}
	for i, namespace := range from.namespaces() {
		unanswered := time.AfterFunc(requestTimeout, stop)
		body, err := from.selected(s.get(), namespace, metadataObject).
			Param("watch", "true").
			Param("allowWatchBookmarks", "true").
			Param("resourceVersion", from.positions[i]).
			Param("timeoutSeconds", strconv.Itoa(int(duration.Seconds()))).
			Stream(alive)
		unanswered.Stop()
		if err != nil {
			opened.discard()
			return nil, err
		}
		opened.bodies = append(opened.bodies, body)
	}
	return opened, nil
}

// drain hands every change to apply until the stream ends.
func (s *stream) drain(apply func(watch.EventType, entry)) {
	defer close(s.drained)
	defer s.discard()
	var watches sync.WaitGroup
	for i, body := range s.bodies {
		watches.Go(func() {
			defer s.stop()
			s.positions[i] = s.follow(body, s.positions[i], apply)
		})
	}
	watches.Wait()
}

// follow reads one watch to its end, and returns the position to resume from.
func (s *stream) follow(body io.Reader, position string, apply func(watch.EventType, entry)) string {
	decoder := json.NewDecoder(body)
	for {
		what, data, err := nextEvent(decoder)
		if err != nil {
			return position
		}
		position, err = s.handle(what, data, apply)
		if err != nil {
			return "" // If the fault lasts, the list that follows fails with it.
		}
	}
}

// handle applies one event, and returns its resource version.
func (s *stream) handle(what watch.EventType, data []byte, apply func(watch.EventType, entry)) (string, error) {
	switch what {
	case watch.Added, watch.Modified, watch.Deleted:
		object, err := s.decodeForCache(data)
		if err != nil {
			return "", err
		}
		apply(what, object)
		return object.GetResourceVersion(), nil
	case watch.Bookmark:
		var mark metav1.PartialObjectMetadata
		err := json.Unmarshal(data, &mark)
		return mark.ResourceVersion, err
	default:
		return "", errors.New("the server gave up the watch")
	}
}

// discard closes a stream that nobody reads.
func (s *stream) discard() {
	s.stop()
	for _, body := range s.bodies {
		_ = body.Close() // Nothing was written, so nothing can be lost.
	}
}

// finish ends a stream that is being drained, and waits for its last change.
func (s *stream) finish() {
	s.stop()
	<-s.drained
}
