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
type store struct {
	kind *Kind

	mu      sync.RWMutex
	objects map[client.ObjectKey]client.Object
	index   map[term]sets.Set[client.ObjectKey]
}

// term is one value of one index. The nameless index holds the namespace.
type term struct{ index, value string }

func newStore(k *Kind, objects []client.Object) *store {
	s := &store{
		kind:    k,
		objects: make(map[client.ObjectKey]client.Object, len(objects)),
		index:   map[term]sets.Set[client.ObjectKey]{},
	}
	for _, object := range objects {
		s.apply(watch.Added, object)
	}
	return s
}

func (s *store) termsOf(object client.Object) []term {
	terms := []term{{value: object.GetNamespace()}}
	for name, extract := range s.kind.Indexes {
		for _, value := range extract(object) {
			terms = append(terms, term{name, value})
		}
	}
	return terms
}

// apply makes one change, and returns what controllers should hear of it.
func (s *store) apply(what watch.EventType, object client.Object) []notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := client.ObjectKeyFromObject(object)
	old := s.objects[key]
	if old != nil {
		delete(s.objects, key)
		for _, t := range s.termsOf(old) {
			if s.index[t].Delete(key).Len() == 0 {
				delete(s.index, t)
			}
		}
	}
	if what == watch.Deleted {
		return []notice{{what: objectDeleted, object: object}}
	}

	s.objects[key] = object
	for _, t := range s.termsOf(object) {
		if s.index[t] == nil {
			s.index[t] = sets.New[client.ObjectKey]()
		}
		s.index[t].Insert(key)
	}
	return noticesOf(old, object)
}

// changesSince returns what turns an earlier store, or nil, into this one.
func (s *store) changesSince(earlier *store) []notice {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var notices []notice
	if earlier == nil {
		for _, object := range s.objects {
			notices = append(notices, notice{what: objectListed, object: object})
		}
		return notices
	}

	earlier.mu.RLock()
	defer earlier.mu.RUnlock()
	for key, old := range earlier.objects {
		if s.objects[key] == nil {
			notices = append(notices, notice{what: objectMissed, object: old})
		}
	}
	for key, object := range s.objects {
		notices = append(notices, noticesOf(earlier.objects[key], object)...)
	}
	return notices
}

func noticesOf(old, object client.Object) []notice {
	switch {
	case old == nil:
		return []notice{{what: objectCreated, object: object}}
	case old.GetUID() != object.GetUID():
		return []notice{{what: objectMissed, object: old}, {what: objectCreated, object: object}}
	case old.GetResourceVersion() != object.GetResourceVersion():
		return []notice{{what: objectUpdated, old: old, object: object}}
	}
	return nil
}

func (s *store) get(key client.ObjectKey) client.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects[key]
}

// all returns every object, in no order.
func (s *store) all() []client.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.objects))
}

// selectBy returns the objects that match, in no order.
func (s *store) selectBy(namespace string, byFields fields.Selector, byLabels labels.Selector) ([]client.Object, error) {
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
	var matches []client.Object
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
