package gate

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store holds the objects of one kind. They are never changed in place.
//
// It is not a cache.Indexer, which does not survive the panic of an index function, and has no lookup by several
// indexes at once.
type store struct {
	kind *Kind

	mu      sync.RWMutex
	objects map[client.ObjectKey]entry
	index   map[term]sets.Set[client.ObjectKey]
	// undecodableKeys are the keys of the undecodable objects.
	undecodableKeys sets.Set[client.ObjectKey]
}

// term is one value of one index. The index with the empty name holds the namespace.
type term struct{ index, value string }

func newStore(k *Kind, objects []entry) *store {
	s := &store{
		kind:            k,
		objects:         make(map[client.ObjectKey]entry, len(objects)),
		index:           map[term]sets.Set[client.ObjectKey]{},
		undecodableKeys: sets.New[client.ObjectKey](),
	}
	for _, object := range objects {
		s.apply(watch.Added, object)
	}
	return s
}

// termsOf returns the index terms of an object. An index function that panics adds none, and gives an error.
func (s *store) termsOf(object client.Object) (terms []term, decodeErr error) {
	terms = []term{{value: object.GetNamespace()}}
	add := func(name string, extract client.IndexerFunc) {
		defer func() {
			if cause := recover(); cause != nil {
				decodeErr = fmt.Errorf("indexing it by %s panicked: %v", name, cause)
			}
		}()
		for _, value := range extract(object) {
			terms = append(terms, term{name, value})
		}
	}
	for name, extract := range s.kind.Indexes {
		add(name, extract)
	}
	return terms, decodeErr
}

// apply makes one change, and returns the notifications for it.
func (s *store) apply(what watch.EventType, e entry) []notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := client.ObjectKeyFromObject(e)
	old, known := s.objects[key]
	if known {
		delete(s.objects, key)
		s.undecodableKeys.Delete(key)
		terms, _ := s.termsOf(old.Object)
		for _, t := range terms {
			s.index[t].Delete(key)
			if s.index[t].Len() == 0 {
				delete(s.index, t)
			}
		}
	}
	if what == watch.Deleted {
		return []notification{{what: objectDeleted, object: e.Object}}
	}

	terms, decodeErr := s.termsOf(e.Object)
	if e.decodeErr == nil {
		e.decodeErr = decodeErr
	}
	if e.decodeErr != nil {
		s.undecodableKeys.Insert(key)
	}
	s.objects[key] = e
	for _, t := range terms {
		if s.index[t] == nil {
			s.index[t] = sets.New[client.ObjectKey]()
		}
		s.index[t].Insert(key)
	}
	return notificationsOf(old, e)
}

// changesSince returns what turns an earlier store, or nil, into this one.
func (s *store) changesSince(earlier *store) []notification {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var notifications []notification
	if earlier == nil {
		for _, e := range s.objects {
			notifications = append(notifications, notification{what: objectListed, object: e.Object})
		}
		return notifications
	}

	earlier.mu.RLock()
	defer earlier.mu.RUnlock()
	for key, old := range earlier.objects {
		if _, remains := s.objects[key]; !remains {
			notifications = append(notifications, notification{what: objectDeletedUnseen, object: old.Object})
		}
	}
	for key, e := range s.objects {
		notifications = append(notifications, notificationsOf(earlier.objects[key], e)...)
	}
	return notifications
}

func notificationsOf(old, e entry) []notification {
	switch {
	case old.Object == nil:
		return []notification{{what: objectCreated, object: e.Object}}
	case old.GetUID() != e.GetUID():
		return []notification{{what: objectDeletedUnseen, object: old.Object}, {what: objectCreated, object: e.Object}}
	case (old.decodeErr == nil) != (e.decodeErr == nil):
		return []notification{{what: readabilityChanged, old: old.Object, object: e.Object}}
	case old.GetResourceVersion() != e.GetResourceVersion():
		return []notification{{what: objectUpdated, old: old.Object, object: e.Object}}
	}
	return nil
}

func (s *store) get(key client.ObjectKey) (entry, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e, ok := s.objects[key]
	return e, ok
}

// all returns every object, in no order.
func (s *store) all() []entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.objects))
}

// undecodable returns the objects that do not decode, in no order.
func (s *store) undecodable() (entries []entry) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for key := range s.undecodableKeys {
		entries = append(entries, s.objects[key])
	}
	return entries
}

// selectBy returns the objects that match, in no order.
func (s *store) selectBy(namespace string, byFields fields.Selector, byLabels labels.Selector) ([]entry, error) {
	var terms []term
	if namespace != "" {
		terms = append(terms, term{value: namespace})
	}
	if byFields != nil {
		for _, r := range byFields.Requirements() {
			if s.kind.Indexes[r.Field] == nil {
				return nil, fmt.Errorf("kind %s has no index %q; add it with the gate's IndexField",
					s.kind.Name, r.Field)
			}
			if r.Operator != selection.Equals && r.Operator != selection.DoubleEquals {
				return nil, fmt.Errorf("index %q of kind %s can only be matched exactly", r.Field, s.kind.Name)
			}
			terms = append(terms, term{r.Field, r.Value})
		}
	}

	s.mu.RLock()
	defer s.mu.RUnlock()
	var matches []entry
	for key := range s.candidates(terms) {
		object := s.objects[key]
		lacks := func(t term) bool { return !s.index[t].Has(key) }
		if !slices.ContainsFunc(terms, lacks) && (byLabels == nil || byLabels.Matches(labels.Set(object.GetLabels()))) {
			matches = append(matches, object)
		}
	}
	return matches, nil
}

// candidates yields the keys under the rarest of terms.
func (s *store) candidates(terms []term) iter.Seq[client.ObjectKey] {
	if len(terms) == 0 {
		return maps.Keys(s.objects)
	}
	rarest := slices.MinFunc(terms, func(a, b term) int { return s.index[a].Len() - s.index[b].Len() })
	return maps.Keys(s.index[rarest])
}
