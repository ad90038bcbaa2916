package gate

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	pageSize = 500
	// A watch lasts between one and two of these. Permissions are checked only
	// when it is opened.
	watchDuration = 5 * time.Minute
	// storageStart is how long a watch waits out 429, which is the answer while
	// the server fills its own cache of a new or changed CRD.
	storageStart = 2 * time.Second
)

// stream is one open watch on a kind.
//
// The gate lists and watches by itself because client-go's Reflector retries
// the failures that matter here without reporting them, and can sleep for a minute after
// it was told to stop.
type stream struct {
	kind    *Kind
	version string
	opened  time.Time
	body    io.ReadCloser
	// alive ends when the stream does.
	alive context.Context
	stop  context.CancelFunc

	// position is the resource version to resume from, or empty if the objects
	// must be listed again. Read it once drained is closed.
	position string
	drained  chan struct{}
}

// load lists a kind's objects and opens a watch from there.
func (s *server) load(ctx context.Context, k *Kind, version, namespace string) ([]entry, *stream, error) {
	var objects []entry
	var page metav1.ListMeta
	for more := true; more; more = page.Continue != "" {
		request := collection(s.get(), k, version, namespace).Param("limit", strconv.Itoa(pageSize))
		if page.Continue != "" {
			request.Param("continue", page.Continue)
		}
		items, meta, err := fetchPage(ctx, request, k)
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, items...)
		page = meta
	}
	opened, err := s.watch(ctx, k, version, namespace, page.ResourceVersion)
	return objects, opened, err
}

// watch opens a stream of the changes after position.
func (s *server) watch(ctx context.Context, k *Kind, version, namespace, position string) (*stream, error) {
	delay := newBackoff(storageStart / 8)
	for began := time.Now(); ; {
		opened, err := s.watchOnce(ctx, k, version, namespace, position)
		starting := apierrors.IsTooManyRequests(err) && diagnose(k, err).Reason != ReasonConversionFailing
		if !starting || time.Since(began) > storageStart || !sleep(ctx, delay.Step()) {
			return opened, err
		}
	}
}

func (s *server) watchOnce(ctx context.Context, k *Kind, version, namespace, position string) (*stream, error) {
	duration := watchDuration + rand.N(watchDuration)
	alive, stop := context.WithTimeout(withoutLogging(ctx), duration+requestTimeout)
	unanswered := time.AfterFunc(requestTimeout, stop)
	defer unanswered.Stop()

	body, err := collection(s.get(), k, version, namespace).
		Param("watch", "true").
		Param("allowWatchBookmarks", "true").
		Param("resourceVersion", position).
		Param("timeoutSeconds", strconv.Itoa(int(duration.Seconds()))).
		Stream(alive)
	if err != nil {
		stop()
		return nil, err
	}
	return &stream{
		kind: k, version: version, opened: time.Now(), body: body,
		alive: alive, stop: stop, position: position, drained: make(chan struct{}),
	}, nil
}

// drain hands every change to apply until the stream ends.
func (s *stream) drain(apply func(watch.EventType, entry)) {
	defer close(s.drained)
	defer s.discard()
	decoder := json.NewDecoder(s.body)
	for {
		what, data, err := nextEvent(decoder)
		if err != nil {
			return
		}
		if s.handle(what, data, apply) != nil {
			// If the fault lasts, the list that follows fails with it.
			s.position = ""
			return
		}
	}
}

func (s *stream) handle(what watch.EventType, data []byte, apply func(watch.EventType, entry)) error {
	switch what {
	case watch.Added, watch.Modified, watch.Deleted:
		object, err := s.kind.decode(data)
		if err != nil {
			return err
		}
		apply(what, object)
		s.position = object.GetResourceVersion()
		return nil
	case watch.Bookmark:
		var mark metav1.PartialObjectMetadata
		err := json.Unmarshal(data, &mark)
		s.position = mark.ResourceVersion
		return err
	default:
		return errors.New("the server gave up the watch")
	}
}

// discard closes a stream that nobody reads.
func (s *stream) discard() {
	s.stop()
	_ = s.body.Close() // Nothing was written, so nothing can be lost.
}

// finish ends a stream that is being drained, and waits for its last change.
func (s *stream) finish() {
	s.stop()
	<-s.drained
}
