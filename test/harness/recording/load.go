package recording

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// FieldManager is CAPZ's, and owns every field that Create stores, unless the object says who manages its fields.
const FieldManager = "cluster-api-provider-azure-manager"

// Load seeds Azure with AzureAfter and creates After, and the namespace if it is missing. The simulator supplies the
// instances of scale sets. No manager should be running, or it will meet objects that lack their status.
func (c Case) Load(ctx context.Context, s *stack.Stack) error {
	if err := s.Azure.Seed(c.AzureAfter...); err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}
	if err := s.Client.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return Create(ctx, s.Server, c.After)
}

// Create stores copies of objects with their status, owners first. Each owner is among them or exists already.
func Create(ctx context.Context, server *env.Server, objects env.Objects) error {
	for waiting := slices.Clone(objects); len(waiting) > 0; {
		next := slices.IndexFunc(waiting, func(object *unstructured.Unstructured) bool {
			return !ownedByOneOf(waiting, object)
		})
		if next < 0 {
			return fmt.Errorf("the owners of %s form a cycle", stack.Name(waiting[0]))
		}
		err := create(ctx, client.WithFieldOwner(server.Client, FieldManager), waiting[next].DeepCopy())
		if err != nil {
			return fmt.Errorf("loading %s: %w", stack.Name(waiting[next]), err)
		}
		waiting = slices.Delete(waiting, next, next+1)
	}
	return nil
}

func ownedByOneOf(candidates env.Objects, object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(candidates, func(c *unstructured.Unstructured) bool {
			return c.GetKind() == owner.Kind && c.GetName() == owner.Name
		})
	})
}

func create(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	owners := object.GetOwnerReferences()
	managers := object.GetManagedFields()
	for i, reference := range owners {
		owner := &metav1.PartialObjectMetadata{
			TypeMeta: metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind},
		}
		err := c.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: reference.Name}, owner)
		if err != nil {
			return err
		}
		owners[i].UID = owner.UID
		// A field manager names an owner reference by its UID.
		for _, entry := range managers {
			fields := entry.FieldsV1.GetRawString()
			entry.FieldsV1.SetRawString(strings.ReplaceAll(fields, string(reference.UID), string(owner.UID)))
		}
	}
	object.SetOwnerReferences(owners)
	object.SetUID("")
	object.SetResourceVersion("")

	if err := createWithStatus(ctx, c, object); err != nil || len(managers) == 0 {
		return err
	}
	// The API server gives every field of a new object to its creator.
	created := object.DeepCopy()
	object.SetManagedFields(managers)
	return c.Patch(ctx, object, client.MergeFrom(created))
}

func createWithStatus(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	status := object.Object["status"]
	if err := c.Create(ctx, object); err != nil {
		return err
	}
	// A kind with no status subresource has stored the status already.
	if status == nil || object.Object["status"] != nil {
		return nil
	}
	object.Object["status"] = status
	return c.Status().Update(ctx, object)
}
