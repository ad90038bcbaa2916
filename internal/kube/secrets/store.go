// Package secrets reads Secrets by name and tells controllers when they change. It never lists
// them, so its memory follows the objects that refer to a Secret and not the size of the cluster.
package secrets

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/gate/metawatch"
)

// Store holds the Secrets that some object refers to. Controllers reach it through a Feed.
type Store struct {
	live client.Reader
	// watch is nil in a Store from NewUnwatched.
	watch *metawatch.Watch

	// mu also guards the fields of every Feed.
	mu      sync.Mutex
	entries map[types.NamespacedName]*entry
}

// entry is one Secret, for as long as it has a reference.
type entry struct {
	references map[reference]struct{}
	// content is the cached Secret. It is set only while the watch covers the Secret and has reported no change.
	content *corev1.Secret
	// changes counts invalidations, so that a read is not cached if one came while it was under way.
	changes uint64
	// version is the resource version that all references know of, or empty for a missing Secret.
	version string
}

// New adds a Store to the manager. It watches one namespace, or all if that is empty.
func New(mgr manager.Manager, namespace string) (*Store, error) {
	metadataClient, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("making a client for the metadata of Secrets: %w", err)
	}
	s := &Store{live: mgr.GetAPIReader(), entries: map[types.NamespacedName]*entry{}}
	s.watch = &metawatch.Watch{
		Client:    metadataClient,
		Resource:  corev1.SchemeGroupVersion.WithResource("secrets"),
		Namespace: namespace,
		OnEvent:   s.onEvent,
		OnGap:     s.onGap,
	}
	log := mgr.GetLogger().WithName("secrets")
	return s, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		s.run(ctx, log)
		return nil
	}))
}

// NewUnwatched returns a Store that needs no manager. It sends every read to the reader, and queues a user only on
// Announce.
func NewUnwatched(reader client.Reader) *Store {
	return &Store{live: reader, entries: map[types.NamespacedName]*entry{}}
}

// Subscribe makes the Feed of one controller.
func (s *Store) Subscribe() *Feed {
	return &Feed{store: s, users: map[types.NamespacedName]map[Role]types.NamespacedName{}}
}

// watches reports whether a change to the Secret would be reported.
func (s *Store) watches(secret types.NamespacedName) bool {
	if s.watch == nil || !s.watch.Connected() {
		return false
	}
	return s.watch.Namespace == "" || s.watch.Namespace == secret.Namespace
}

// read returns the Secret of an entry, from memory if that is safe.
func (s *Store) read(ctx context.Context, key types.NamespacedName, e *entry) (*corev1.Secret, error) {
	s.mu.Lock()
	watched := s.watches(key)
	if !watched {
		e.invalidate()
	}
	held := e.content
	changes := e.changes
	s.mu.Unlock()
	if held != nil {
		return held.DeepCopy(), nil
	}

	secret := &corev1.Secret{}
	err := s.live.Get(ctx, key, secret)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	secret.ManagedFields = nil

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(e.references) == 1 {
		e.version = secret.ResourceVersion
	}
	if err != nil {
		return nil, err
	}
	if watched && e.changes == changes {
		e.content = secret.DeepCopy()
	}
	return secret, nil
}

func (s *Store) onEvent(event watch.EventType, secret *metav1.PartialObjectMetadata) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[client.ObjectKeyFromObject(secret)]; e != nil {
		e.version = secret.ResourceVersion
		if event == watch.Deleted {
			e.version = ""
		}
		e.announce()
	}
}

func (s *Store) onGap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		e.announce()
	}
}

func (e *entry) invalidate() {
	e.content = nil
	e.changes++
}

// announce drops the content and queues everyone who refers to it.
func (e *entry) announce() {
	e.invalidate()
	for r := range e.references {
		r.feed.enqueue(r.user)
	}
}
