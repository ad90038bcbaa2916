package garbage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var inBackground = metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}

// termination is how far the sweep of one namespace has come.
type termination struct {
	Order
	namespace string
	swept     map[schema.GroupKind]bool
	// resume is the end of a pause. The collector does not sleep, since it serves other namespaces too.
	resume time.Time
}

// emptyNamespace deletes all that a terminating namespace holds, kind by kind,
// and lets the namespace go once nothing is left.
func (c *collector) emptyNamespace(ctx context.Context, g graph, object *metav1.PartialObjectMetadata) error {
	t, err := c.terminationOf(object)
	if err != nil {
		return err
	}
	if time.Now().Before(t.resume) {
		return nil
	}
	// Asking the server about every kind is slow, so it waits until all that is followed has gone.
	if left, err := c.deleteFollowed(ctx, g, t); left || err != nil {
		return err
	}
	if left, err := c.deleteRest(ctx, t); left || err != nil {
		return err
	}
	namespaces := c.server.Clientset.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil || namespace.DeletionTimestamp == nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}

func (c *collector) terminationOf(namespace *metav1.PartialObjectMetadata) (*termination, error) {
	if t := c.terminations[namespace.UID]; t != nil {
		return t, nil
	}
	order, err := orderOf(namespace, c.seed)
	if err != nil {
		return nil, err
	}
	// Names of namespaces differ from run to run, so repeating an order takes this seed.
	fmt.Fprintf(c.log, "sweeping namespace %s with seed %d\n", namespace.Name, order.Seed)
	t := &termination{Order: order, namespace: namespace.Name, swept: map[schema.GroupKind]bool{}}
	c.terminations[namespace.UID] = t
	return t, nil
}

// kindsInOrder lists the kinds that a namespace can hold.
func (c *collector) kindsInOrder(order Order) (kinds []schema.GroupKind) {
	for kind, k := range c.kinds {
		if k.served && k.namespaced {
			kinds = append(kinds, kind)
		}
	}
	order.sort(kinds)
	return kinds
}

// deleteFollowed deletes a namespace's followed objects up to the next pause, and reports whether any may be left.
// Like the real controller, it goes on to the next kind without waiting for finalizers, and after a refusal.
func (c *collector) deleteFollowed(ctx context.Context, g graph, t *termination) (left bool, err error) {
	due := map[schema.GroupKind]bool{}
	for _, object := range g.objects {
		if object.Namespace != t.namespace {
			continue
		}
		left = true
		if object.DeletionTimestamp == nil {
			due[object.GroupVersionKind().GroupKind()] = true
		}
	}
	if len(due) == 0 && len(t.First) == 0 {
		return left, nil
	}
	var errs []error
	for _, kind := range c.kindsInOrder(t.Order) {
		// The graph lags behind the server, and a kind that was asked to go first must not lose its place to that.
		if !due[kind] && (t.swept[kind] || !slices.Contains(t.First, kind.Kind)) {
			continue
		}
		objects := c.metadata.Resource(c.kinds[kind].resource).Namespace(t.namespace)
		if err := objects.DeleteCollection(ctx, inBackground, metav1.ListOptions{}); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("deleting every %s: %w", kind.Kind, err))
			continue
		}
		pause := t.Pause > 0 && !t.swept[kind]
		t.swept[kind] = true
		if pause {
			t.resume = time.Now().Add(t.Pause)
			return true, errors.Join(errs...)
		}
	}
	return left, errors.Join(errs...)
}

// deleteRest deletes what the server still has in a namespace, and reports whether a finalizer holds any of it.
func (c *collector) deleteRest(ctx context.Context, t *termination) (left bool, err error) {
	for _, kind := range c.kindsInOrder(t.Order) {
		objects := c.metadata.Resource(c.kinds[kind].resource).Namespace(t.namespace)
		var options metav1.ListOptions
		if !followed(kind) {
			options.ResourceVersion = "0" // the server's cache will do, and spares etcd
		}
		list, err := objects.List(ctx, options)
		if err != nil {
			return true, fmt.Errorf("listing every %s: %w", kind.Kind, err)
		}
		for _, object := range list.Items {
			left = left || len(object.Finalizers) > 0
			if err := objects.Delete(ctx, object.Name, inBackground); client.IgnoreNotFound(err) != nil {
				return true, fmt.Errorf("deleting %s %s: %w", kind.Kind, object.Name, err)
			}
		}
	}
	return left, nil
}
