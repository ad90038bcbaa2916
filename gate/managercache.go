package gate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file keeps the gate's caches and the manager's from contradicting each other.

// checkManagerLimits refuses a kind that the gate would cache more widely than the manager was told to. Its operator
// would reconcile other people's objects.
func (g *Gate) checkManagerLimits(declared, k *Kind) error {
	byNamespace, byObject := cacheLimits(g.manager.GetCache())
	hasOwnLimits := len(declared.Namespaces) > 0 ||
		declared.LabelSelector != nil || declared.FieldSelector != nil || declared.Transform != nil
	switch {
	case slices.Contains(byObject, k.groupKind()) && !hasOwnLimits:
		return fmt.Errorf("the gate cannot see what the manager's Cache.ByObject says of %s; "+
			"move that to a Kind in gate.Options.Kinds", k.Name)
	case byNamespace && len(k.Namespaces) == 0:
		return fmt.Errorf("the manager's cache is limited to some namespaces, and %s would be watched in all; "+
			"name them in gate.Options.Namespaces too, or name metav1.NamespaceAll there", k.Name)
	}
	return nil
}

// cacheLimits tells whether a cache was made with DefaultNamespaces, and which kinds it has in ByObject. It looks
// inside the cache because controller-runtime has no way to ask. It finds nothing in a cache of another make.
func cacheLimits(cache client.Reader) (byNamespace bool, byObject []schema.GroupKind) {
	value := reflect.Indirect(reflect.ValueOf(cache))
	if value.Type().Name() != "delegatingByGVKCache" {
		return value.Type().Name() == "multiNamespaceCache", nil
	}
	if caches := value.FieldByName("caches"); caches.Kind() == reflect.Map {
		for _, gvk := range caches.MapKeys() {
			kind := schema.GroupKind{Group: gvk.FieldByName("Group").String(), Kind: gvk.FieldByName("Kind").String()}
			byObject = append(byObject, kind)
		}
	}
	rest := value.FieldByName("defaultCache")
	return rest.Kind() == reflect.Interface && reflect.Indirect(rest.Elem()).Type().Name() == "multiNamespaceCache",
		byObject
}

// leaveToManager notes that a controller gets a kind's events from the manager's cache. If the gate cached that kind
// too, Client would read it there, and could call an object "not found" that the controller has just heard of.
func (g *Gate) leaveToManager(object client.Object, remedy string) {
	g.checkAtStart(func() error {
		if t := g.find(object); t != nil {
			return errors.New(t.kind.Name + " is cached by the gate, and one controller watches it in the manager's " +
				"cache, so it would miss changes; " + remedy)
		}
		return nil
	})
}
