package secrets

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

// pollPeriod is how late a change is noticed where the watch is down, forbidden or does not reach.
const pollPeriod = 5 * time.Second

// pollSpacing caps polling at 50 requests a second; with more Secrets than that allows, a round takes longer.
const pollSpacing = 20 * time.Millisecond

func (s *Store) run(ctx context.Context, log logr.Logger) {
	var watching sync.WaitGroup
	defer watching.Wait()
	repeat := func(do func(context.Context)) {
		safely := func(ctx context.Context) { panics.Run(func() { do(ctx) }) }
		wait.UntilWithContext(logr.NewContext(ctx, log), safely, pollPeriod)
	}
	// Only a panic ends the watch early. Polling covers the time until it is started again.
	watching.Go(func() { repeat(s.watch.Run) })
	repeat(s.poll)
}

// poll does the watch's work for the Secrets that it misses.
func (s *Store) poll(ctx context.Context) {
	spacing := time.NewTicker(pollSpacing)
	defer spacing.Stop()
	for _, key := range s.unwatched() {
		select {
		case <-ctx.Done():
			return
		case <-spacing.C:
		}
		if version, known := s.versionOf(ctx, key); known {
			s.compare(key, version)
		}
	}
}

// unwatched names the Secrets that the watch misses, and drops their cached content.
func (s *Store) unwatched() []types.NamespacedName {
	s.mu.Lock()
	defer s.mu.Unlock()
	var keys []types.NamespacedName
	for key, e := range s.entries {
		if !s.watches(key) {
			e.invalidate()
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *Store) versionOf(ctx context.Context, key types.NamespacedName) (version string, known bool) {
	ctx, cancel := context.WithTimeout(ctx, pollPeriod)
	defer cancel()
	secrets := s.watch.Client.Resource(s.watch.Resource).Namespace(key.Namespace)
	secret, err := secrets.Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return "", apierrors.IsNotFound(err)
	}
	return secret.ResourceVersion, true
}

func (s *Store) compare(key types.NamespacedName, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil && e.version != version {
		e.version = version
		e.announce()
	}
}
