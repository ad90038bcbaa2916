package virtual

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store keeps objects by the API server's rules for resource versions, generations, status and finalizers.
type store struct {
	clock clock.PassiveClock

	mu      sync.Mutex
	objects map[schema.GroupKind]map[client.ObjectKey]*revision
	version int
	// changes are those that no watch has been told of yet.
	changes []change
}

// change has no before for a new object, and no after for one that is gone.
type change struct{ before, after *revision }

// revision is one version of an object. It never changes, so what is derived from it is worked out once.
type revision struct {
	*unstructured.Unstructured
	json   []byte
	kind   schema.GroupKind
	key    client.ObjectKey
	uid    types.UID
	owners []metav1.OwnerReference

	mu      sync.Mutex
	decoded client.Object
	indexed map[string][]string
}

func newStore(c clock.PassiveClock) *store {
	return &store{clock: c, objects: map[schema.GroupKind]map[client.ObjectKey]*revision{}}
}

// get returns nil for an object that does not exist.
func (s *store) get(kind schema.GroupKind, key client.ObjectKey) *revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[kind][key]
}

// list returns the objects of a kind, ordered by namespace and name.
func (s *store) list(kind schema.GroupKind) []*revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.objects[kind]), compareRevisions)
}

// all returns every object but events, ordered by kind, namespace and name.
func (s *store) all() []*revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*revision
	for kind, objects := range s.objects {
		if kind != eventKind {
			all = slices.AppendSeq(all, maps.Values(objects))
		}
	}
	slices.SortFunc(all, compareRevisions)
	return all
}

func compareRevisions(a, b *revision) int {
	return cmp.Or(
		cmp.Compare(a.kind.Kind, b.kind.Kind),
		cmp.Compare(a.key.Namespace, b.key.Namespace),
		cmp.Compare(a.key.Name, b.key.Name),
	)
}

func (s *store) takeChanges() []change {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes := s.changes
	s.changes = nil
	return changes
}

func (s *store) create(obj *unstructured.Unstructured) (*revision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := obj.GroupVersionKind().GroupKind()
	if obj.GetName() == "" {
		obj.SetName(fmt.Sprintf("%s%06d", obj.GetGenerateName(), s.version))
	}
	if s.objects[kind][client.ObjectKeyFromObject(obj)] != nil {
		return nil, apierrors.NewAlreadyExists(resourceOf(kind), obj.GetName())
	}
	delete(obj.Object, "status")
	obj.SetUID(types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012d", s.version)))
	obj.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
	obj.SetGeneration(1)
	if err := admit(obj); err != nil {
		return nil, err
	}
	return s.commit(nil, obj)
}

// update stores what edit makes of an object's JSON: only the status, or all but that.
func (s *store) update(
	kind schema.GroupKind, key client.ObjectKey, onlyStatus bool, edit func([]byte) ([]byte, error),
) (*revision, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.objects[kind][key]
	if old == nil {
		return nil, apierrors.NewNotFound(resourceOf(kind), key.Name)
	}
	edited, err := edit(old.json)
	obj := &unstructured.Unstructured{}
	if err == nil {
		err = obj.UnmarshalJSON(edited)
	}
	if err != nil {
		return nil, apierrors.NewInvalid(kind, key.Name, field.ErrorList{field.InternalError(nil, err)})
	}
	if version := obj.GetResourceVersion(); version != "" && version != old.GetResourceVersion() {
		return nil, apierrors.NewConflict(resourceOf(kind), key.Name, errors.New("the object has been modified"))
	}

	if onlyStatus {
		obj = withStatusOf(obj, old.DeepCopy())
	} else {
		obj = withStatusOf(old.Unstructured, obj)
	}
	obj.SetUID(old.GetUID())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetGeneration(old.GetGeneration())
	if err := admit(obj); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(obj.Object, old.Object) {
		return old, nil
	}
	if !reflect.DeepEqual(obj.Object["spec"], old.Object["spec"]) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	// This is what refuses a new finalizer on an object that is being deleted.
	if errs := validation.ValidateObjectMetaAccessorUpdate(obj, old, field.NewPath("metadata")); len(errs) > 0 {
		return nil, apierrors.NewInvalid(kind, key.Name, errs)
	}
	return s.commit(old, obj)
}

func withStatusOf(from, obj *unstructured.Unstructured) *unstructured.Unstructured {
	delete(obj.Object, "status")
	if status, found := from.Object["status"]; found {
		obj.Object["status"] = runtime.DeepCopyJSONValue(status)
	}
	return obj
}

// delete marks an object for deletion, and removes it if it has no finalizer. The UID may be nil.
func (s *store) delete(kind schema.GroupKind, key client.ObjectKey, uid *types.UID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.objects[kind][key]
	switch {
	case old == nil:
		return apierrors.NewNotFound(resourceOf(kind), key.Name)
	case uid != nil && *uid != old.GetUID():
		return apierrors.NewConflict(resourceOf(kind), key.Name, errors.New("the object has another UID"))
	case old.beingDeleted():
		return nil
	}
	obj := old.DeepCopy()
	obj.SetDeletionTimestamp(new(metav1.NewTime(s.clock.Now())))
	obj.SetGeneration(old.GetGeneration() + 1)
	_, err := s.commit(old, obj)
	return err
}

// commit needs the lock. Old is nil for a new object.
func (s *store) commit(old *revision, obj *unstructured.Unstructured) (*revision, error) {
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	encoded, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	kind := obj.GroupVersionKind().GroupKind()
	next := &revision{
		Unstructured: obj,
		json:         encoded,
		kind:         kind,
		key:          client.ObjectKeyFromObject(obj),
		uid:          obj.GetUID(),
		owners:       obj.GetOwnerReferences(),
	}
	if next.beingDeleted() && len(obj.GetFinalizers()) == 0 {
		delete(s.objects[kind], next.key)
		s.changes = append(s.changes, change{before: old})
		return next, nil
	}
	if s.objects[kind] == nil {
		s.objects[kind] = map[client.ObjectKey]*revision{}
	}
	s.objects[kind][next.key] = next
	if kind != eventKind {
		s.changes = append(s.changes, change{before: old, after: next})
	}
	return next, nil
}

// resourceOf is the name of a kind in the API server's errors.
func resourceOf(kind schema.GroupKind) schema.GroupResource {
	return schema.GroupResource{Group: kind.Group, Resource: strings.ToLower(kind.Kind) + "s"}
}

func (r *revision) beingDeleted() bool { return r.GetDeletionTimestamp() != nil }

// as returns the object in the Go type of like. The result is shared, so callers must not change it.
func (r *revision) as(like runtime.Object) (client.Object, error) {
	if _, untyped := like.(*unstructured.Unstructured); untyped {
		return r.Unstructured, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	goType := reflect.TypeOf(like)
	if reflect.TypeOf(r.decoded) != goType {
		obj, _ := reflect.TypeAssert[client.Object](reflect.New(goType.Elem()))
		if err := json.Unmarshal(r.json, obj); err != nil {
			return nil, fmt.Errorf("decoding %s %s: %w", r.kind.Kind, r.key, err)
		}
		r.decoded = obj
	}
	return r.decoded, nil
}

// copyInto overwrites an object with a copy of this one.
func (r *revision) copyInto(into client.Object) error {
	obj, err := r.as(into)
	if err != nil {
		return err
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
	return nil
}

// indexKeys returns the object's keys in the named index, and calls compute for them once.
func (r *revision) indexKeys(index string, compute func() []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.indexed[index]; !known {
		if r.indexed == nil {
			r.indexed = map[string][]string{}
		}
		r.indexed[index] = compute()
	}
	return r.indexed[index]
}
