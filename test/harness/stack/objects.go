package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Objects returns the Secrets in a namespace and the objects of Cluster API and
// its providers, sorted by kind and name. Given kinds, it returns only those.
func (s *Stack) Objects(ctx context.Context, namespace string, kinds ...string) (env.Objects, error) {
	lists, err := s.Clientset.Discovery().ServerPreferredNamespacedResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var objects env.Objects
	for _, resources := range lists {
		for _, resource := range resources.APIResources {
			gvk := schema.FromAPIVersionAndKind(resources.GroupVersion, resource.Kind)
			relevant := gvk.Kind == "Secret" || strings.HasSuffix(gvk.Group, "cluster.x-k8s.io")
			wanted := len(kinds) == 0 || slices.Contains(kinds, gvk.Kind)
			if !relevant || !wanted {
				continue
			}
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(gvk)
			if err := s.Client.List(ctx, &list, client.InNamespace(namespace)); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			for i := range list.Items {
				objects = append(objects, &list.Items[i])
			}
		}
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return cmp.Compare(Name(a), Name(b)) })
	return objects, nil
}

// States returns a function for Eventually. It gives the State of what Objects returns, by Name.
func (s *Stack) States(namespace string, kinds ...string) func(context.Context) (map[string]string, error) {
	return func(ctx context.Context) (map[string]string, error) {
		objects, err := s.Objects(ctx, namespace, kinds...)
		states := map[string]string{}
		for _, object := range objects {
			states[Name(object)] = State(object)
		}
		return states, err
	}
}

// Name returns Kind/name.
func Name(object *unstructured.Unstructured) string { return object.GetKind() + "/" + object.GetName() }

// State sums an object up: its phase if it has one, and otherwise "Ready" or the reason and message why it is not.
func State(object *unstructured.Unstructured) string {
	if phase, found, _ := unstructured.NestedString(object.Object, "status", "phase"); found {
		return phase
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, item := range conditions {
		switch condition, _ := item.(map[string]any); {
		case condition["type"] != "Ready":
		case condition["status"] == string(metav1.ConditionTrue):
			return "Ready"
		default:
			message, _ := condition["message"].(string)
			oneLine := strings.Join(strings.Fields(message), " ")
			return strings.TrimSuffix(fmt.Sprintf("%v: %s", condition["reason"], oneLine), ": ")
		}
	}
	return ""
}

// DeleteAtOnce deletes a manifest without waiting, as kubectl delete -f does, but begins with its Cluster.
// At the tests' pace a deleted Secret waits 1.5 s for that to follow, which a busy webhook can outlast.
func (s *Stack) DeleteAtOnce(ctx context.Context, manifest env.Objects) error {
	return s.Delete(ctx, slices.Concat(manifest.OfKind("Cluster"), manifest)...)
}
