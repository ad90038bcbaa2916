package garbage

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// emptyNamespace deletes all that a terminating namespace holds, in no
// particular order, and lets the namespace go once nothing is left.
func (c *collector) emptyNamespace(ctx context.Context, g graph, name string) error {
	// Asking the server about every kind is dear, so it waits until all that is followed has gone.
	if left, err := c.deleteFollowed(ctx, g, name); left || err != nil {
		return err
	}
	empty := true
	for kind, k := range c.kinds {
		if !k.served || !k.namespaced {
			continue
		}
		objects := c.metadata.Resource(k.resource).Namespace(name)
		var options metav1.ListOptions
		if !followed(kind) {
			options.ResourceVersion = "0" // the server's cache will do, and spares etcd
		}
		list, err := objects.List(ctx, options)
		if err != nil {
			return fmt.Errorf("listing %s: %w", k.resource.Resource, err)
		}
		for _, object := range list.Items {
			empty = empty && len(object.Finalizers) == 0
			err := objects.Delete(ctx, object.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
			if client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting %s %s: %w", k.resource.Resource, object.Name, err)
			}
		}
	}
	if !empty {
		return nil
	}
	namespaces := c.server.Clientset.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	if err != nil || namespace.DeletionTimestamp == nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}

// deleteFollowed deletes a namespace's followed objects, and reports whether there were any.
func (c *collector) deleteFollowed(ctx context.Context, g graph, namespace string) (left bool, err error) {
	for _, object := range g.objects {
		if object.Namespace != namespace {
			continue
		}
		if left = true; object.DeletionTimestamp == nil {
			err = errors.Join(err, client.IgnoreNotFound(c.server.Client.Delete(ctx, object.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationBackground))))
		}
	}
	return left, err
}
