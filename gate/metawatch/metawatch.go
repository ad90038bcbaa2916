// Package metawatch follows changes to the metadata of one resource without
// holding its objects. An informer would list and keep all of them, which is
// too much for Secrets or CRDs when only a few of them matter.
package metawatch

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

const (
	firstRetry     = 100 * time.Millisecond
	maxRetry       = 5 * time.Second
	forbiddenRetry = time.Minute
	listTimeout    = 30 * time.Second
	// A stream lasts between one and two of these, so that a connection that
	// died silently is replaced.
	watchDuration = 5 * time.Minute
)

// Watch reports the changes to a resource from the moment it connects. It
// needs the verbs list and watch. Set the fields, then call Run once.
type Watch struct {
	Client   metadata.Interface
	Resource schema.GroupVersionResource
	// Namespace limits the watch. Empty means the whole cluster.
	Namespace string

	// OnEvent receives every watch.Added, watch.Modified and watch.Deleted.
	// Objects that existed before the watch began are not replayed.
	OnEvent func(watch.EventType, *metav1.PartialObjectMetadata)
	// OnGap, if set, is called when events may have been missed: on the first
	// connection, and on any later one that could not resume. Every change made
	// after the call reaches OnEvent, or leads to another call.
	//
	// Both functions run on Run's goroutine and should return quickly.
	OnGap func()

	// ForbiddenRetry is the pause after a refusal. The default is one minute.
	ForbiddenRetry time.Duration

	connected atomic.Bool
	// position is the resource version to resume from, or empty.
	position string
	// gap is set from a list until OnGap has been called for it.
	gap bool
	// refused is set once a refusal has been logged.
	refused bool
}

// Connected reports whether a stream is open. While it is not, changes are
// reported late or not at all, and callers should poll what they care about.
func (w *Watch) Connected() bool { return w.connected.Load() }

// Run watches until ctx ends. It retries every failure, and logs a refusal
// once, to the logger of ctx.
func (w *Watch) Run(ctx context.Context) {
	log := logr.FromContextOrDiscard(ctx).WithValues("resource", w.Resource.GroupResource().String())
	initial := wait.Backoff{Duration: firstRetry, Factor: 2, Steps: math.MaxInt, Cap: maxRetry}
	retry := initial
	for {
		began := time.Now()
		err := w.stream(ctx, log)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > maxRetry {
			retry = initial
		}
		pause := retry.Step()

		switch {
		case apierrors.IsForbidden(err):
			if !w.refused {
				log.Info("Not allowed to watch, so changes are noticed more slowly")
			}
			w.refused = true
			pause = cmp.Or(w.ForbiddenRetry, forbiddenRetry)
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err),
			apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge):
			w.position = ""
		case err != nil:
			log.V(2).Info("Watch interrupted", "cause", err.Error())
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.1)):
		}
	}
}

// stream opens one connection and delivers its events until it ends.
func (w *Watch) stream(ctx context.Context, log logr.Logger) error {
	duration := watchDuration + rand.N(watchDuration)
	// client-go logs to the context's logger; Run reports what matters.
	ctx, cancel := context.WithTimeout(logr.NewContext(ctx, logr.Discard()), duration+time.Minute)
	defer cancel()

	resource := w.Client.Resource(w.Resource).Namespace(w.Namespace)
	if w.position == "" {
		// A watch without a version would begin by replaying every object.
		list, err := resource.List(ctx, metav1.ListOptions{Limit: 1, TimeoutSeconds: new(int64(listTimeout.Seconds()))})
		if err != nil {
			return err
		}
		w.position = list.ResourceVersion
		w.gap = true
	}
	stream, err := resource.Watch(ctx, metav1.ListOptions{
		ResourceVersion:     w.position,
		AllowWatchBookmarks: true,
		TimeoutSeconds:      new(int64(duration.Seconds())),
	})
	if err != nil {
		return err
	}
	defer stream.Stop()

	w.connected.Store(true)
	defer w.connected.Store(false)
	if w.refused {
		w.refused = false
		log.Info("Now allowed to watch")
	}
	if w.gap && w.OnGap != nil {
		w.OnGap()
	}
	w.gap = false

	for event := range stream.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		object, ok := event.Object.(*metav1.PartialObjectMetadata)
		if !ok {
			return errors.New("the server sent something other than object metadata")
		}
		w.position = object.ResourceVersion
		if event.Type != watch.Bookmark {
			w.OnEvent(event.Type, object)
		}
	}
	return nil
}
