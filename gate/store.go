package gate

import (
	"cmp"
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
type store struct {
	kind *Kind

	mu      sync.RWMutex
	objects map[client.ObjectKey]entry
	index   map[term]sets.Set[client.ObjectKey]
	// faulty are the keys of the undecodable objects.
	faulty sets.Set[client.ObjectKey]
}

// term is one value of one index. The nameless index holds the namespace.
type term struct{ index, value string }

func newStore(k *Kind, objects []entry) *store {
	s := &store{
		kind:    k,
		objects: make(map[client.ObjectKey]entry, len(objects)),
		index:   map[term]sets.Set[client.ObjectKey]{},
		faulty:  sets.New[client.ObjectKey](),
	}
	for _, object := range objects {
		s.apply(watch.Added, object)
	}
	return s
}

// termsOf returns the terms of the indexes that work, and the panic of any other.
func (s *store) termsOf(object client.Object) (terms []term, fault error) {
	terms = []term{{value: object.GetNamespace()}}
	add := func(name string, extract client.IndexerFunc) {
		defer func() {
			if cause := recover(); cause != nil {
				fault = fmt.Errorf("indexing it by %s panicked: %v", name, cause)
			}
		}()
		for _, value := range extract(object) {
			terms = append(terms, term{name, value})
		}
	}
	for name, extract := range s.kind.Indexes {
		add(name, extract)
	}
	return terms, fault
}

// apply makes one change, and returns what controllers should hear of it.
func (s *store) apply(what watch.EventType, e entry) []notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := client.ObjectKeyFromObject(e)
	old, known := s.objects[key]
	if known {
		delete(s.objects, key)
		s.faulty.Delete(key)
		terms, _ := s.termsOf(old.Object)
		for _, t := range terms {
			if s.index[t].Delete(key).Len() == 0 {
				delete(s.index, t)
			}
		}
	}
	if what == watch.Deleted {
		return []notice{{what: objectDeleted, object: e.Object}}
	}

	terms, fault := s.termsOf(e.Object)
	e.fault = cmp.Or(e.fault, fault)
	if e.fault != nil {
		s.faulty.Insert(key)
	}
	s.objects[key] = e
	for _, t := range terms {
		if s.index[t] == nil {
			s.index[t] = sets.New[client.ObjectKey]()
		}
		s.index[t].Insert(key)
	}
	return noticesOf(old, e)
}

// changesSince returns what turns an earlier store, or nil, into this one.
func (s *store) changesSince(earlier *store) []notice {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var notices []notice
	if earlier == nil {
		for _, e := range s.objects {
			notices = append(notices, notice{what: objectListed, object: e.Object})
		}
		return notices
	}

	earlier.mu.RLock()
	defer earlier.mu.RUnlock()
	for key, old := range earlier.objects {
		if _, remains := s.objects[key]; !remains {
			notices = append(notices, notice{what: objectMissed, object: old.Object})
		}
	}
	for key, e := range s.objects {
		notices = append(notices, noticesOf(earlier.objects[key], e)...)
	}
	return notices
}

func noticesOf(old, e entry) []notice {
	switch {
	case old.Object == nil:
		return []notice{{what: objectCreated, object: e.Object}}
	case old.GetUID() != e.GetUID():
		return []notice{{what: objectMissed, object: old.Object}, {what: objectCreated, object: e.Object}}
	case (old.fault == nil) != (e.fault == nil):
		return []notice{{what: readabilityChanged, old: old.Object, object: e.Object}}
	case old.GetResourceVersion() != e.GetResourceVersion():
		return []notice{{what: objectUpdated, old: old.Object, object: e.Object}}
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

// undecodable returns the objects that have a fault, in no order.
func (s *store) undecodable() (entries []entry) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for key := range s.faulty {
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
				return nil, fmt.Errorf("kind %s has no index %q", s.kind.CRD(), r.Field)
			}
			if r.Operator != selection.Equals && r.Operator != selection.DoubleEquals {
				return nil, fmt.Errorf("index %q of kind %s can only be matched exactly", r.Field, s.kind.CRD())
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
