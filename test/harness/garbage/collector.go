// Package garbage stands in for two controllers that a bare API server lacks:
// the garbage collector and the namespace controller.
//
// It follows owner references among Secrets, ConfigMaps and the kinds of
// Cluster API and its providers, with background, foreground and orphan
// deletion. It empties namespaces that are being deleted, kind by kind in an
// [Order], and then removes them.
package garbage

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Collect collects garbage until the loop is stopped. The seed and a
// namespace's name decide the order of its kinds, unless [SetOrder] does.
func Collect(server *env.Server, seed int64) (*env.Loop, error) {
	metadataClient, err := metadata.NewForConfig(server.Config)
	if err != nil {
		return nil, err
	}
	c := &collector{
		server: server, metadata: metadataClient, kinds: map[schema.GroupKind]*kind{},
		seed: seed, terminations: map[types.UID]*termination{},
	}
	// The collector writes to the loop's log, which exists only once the loop runs.
	hasLog := make(chan struct{})
	defer close(hasLog)
	loop := env.StartLoop(100*time.Millisecond, func(ctx context.Context) error {
		<-hasLog
		return c.sweep(ctx)
	})
	c.log = &loop.Log
	return loop, nil
}

type collector struct {
	server   *env.Server
	metadata metadata.Interface
	// kinds keeps those whose CRD has gone, so that their objects are known to have gone too.
	kinds      map[schema.GroupKind]*kind
	discovered time.Time

	seed         int64
	terminations map[types.UID]*termination
	log          io.Writer
}

// graph is every followed object, as last seen.
type graph struct {
	objects    map[types.UID]*metav1.PartialObjectMetadata
	dependents map[types.UID][]*metav1.PartialObjectMetadata
}

func (c *collector) sweep(ctx context.Context) error {
	if err := c.discover(ctx); err != nil {
		return err
	}
	g := c.graph()
	maps.DeleteFunc(c.terminations, func(uid types.UID, _ *termination) bool { return g.objects[uid] == nil })
	var errs []error
	for _, object := range g.objects {
		var err error
		switch {
		case object.DeletionTimestamp == nil:
			err = c.collect(ctx, g, object)
		case object.GroupVersionKind().GroupKind() == namespaceKind:
			err = c.emptyNamespace(ctx, g, object)
		case controllerutil.ContainsFinalizer(object, metav1.FinalizerOrphanDependents):
			err = c.orphanDependents(ctx, g, object)
		case waitsForDependents(object):
			err = c.releaseOwner(ctx, g, object)
		}
		// The graph lags behind the server, and the next sweep sees what changed.
		if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// collect deletes an object that has lost all of its owners, and drops the
// references of one that has lost only some.
func (c *collector) collect(ctx context.Context, g graph, object *metav1.PartialObjectMetadata) error {
	var lost []types.UID
	propagation := metav1.DeletePropagationBackground
	for _, reference := range object.OwnerReferences {
		owner, err := c.owner(ctx, g, object.Namespace, reference)
		switch {
		case err != nil:
			return err
		case owner == nil:
			lost = append(lost, reference.UID)
		case waitsForDependents(owner):
			lost = append(lost, reference.UID)
			if len(g.dependents[object.UID]) > 0 {
				propagation = metav1.DeletePropagationForeground
			}
		}
	}
	switch len(lost) {
	case 0:
		return nil
	case len(object.OwnerReferences):
		return c.server.Client.Delete(ctx, object.DeepCopy(), client.PropagationPolicy(propagation),
			client.Preconditions{UID: &object.UID, ResourceVersion: &object.ResourceVersion})
	default:
		return c.removeOwners(ctx, object, lost...)
	}
}

// owner returns the object that a reference names, or nil if the server confirms that it has gone.
func (c *collector) owner(
	ctx context.Context, g graph, namespace string, reference metav1.OwnerReference,
) (*metav1.PartialObjectMetadata, error) {
	if owner, seen := g.objects[reference.UID]; seen && (owner.Namespace == namespace || owner.Namespace == "") {
		return owner, nil
	}
	name := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	k, known := c.kinds[name]
	if !known {
		// Like the real collector, leave alone what a kind that was never served owns.
		return new(metav1.PartialObjectMetadata), nil
	}
	if !k.namespaced {
		namespace = ""
	}
	owner, err := c.metadata.Resource(k.resource).Namespace(namespace).Get(ctx, reference.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		// The path has gone, which it also does when the kind moves to another version.
		c.discovered = time.Time{}
		if err := c.discover(ctx); err != nil || c.kinds[name].served {
			return new(metav1.PartialObjectMetadata), err
		}
	}
	if err != nil || owner.UID != reference.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return owner, nil
}

func waitsForDependents(object *metav1.PartialObjectMetadata) bool {
	return object.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(object, metav1.FinalizerDeleteDependents)
}

// releaseOwner ends a foreground deletion once no dependent blocks it.
func (c *collector) releaseOwner(ctx context.Context, g graph, owner *metav1.PartialObjectMetadata) error {
	blocks := func(reference metav1.OwnerReference) bool {
		return reference.UID == owner.UID && reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion
	}
	for _, dependent := range g.dependents[owner.UID] {
		if slices.ContainsFunc(dependent.OwnerReferences, blocks) {
			return nil
		}
	}
	return c.removeFinalizer(ctx, owner, metav1.FinalizerDeleteDependents)
}

func (c *collector) orphanDependents(ctx context.Context, g graph, owner *metav1.PartialObjectMetadata) error {
	for _, dependent := range g.dependents[owner.UID] {
		if err := c.removeOwners(ctx, dependent, owner.UID); err != nil {
			return err
		}
	}
	return c.removeFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
}

func (c *collector) removeOwners(ctx context.Context, object *metav1.PartialObjectMetadata, owners ...types.UID) error {
	changed := object.DeepCopy()
	changed.OwnerReferences = slices.DeleteFunc(changed.OwnerReferences, func(reference metav1.OwnerReference) bool {
		return slices.Contains(owners, reference.UID)
	})
	return c.patch(ctx, object, changed)
}

func (c *collector) removeFinalizer(ctx context.Context, object *metav1.PartialObjectMetadata, finalizer string) error {
	changed := object.DeepCopy()
	controllerutil.RemoveFinalizer(changed, finalizer)
	return c.patch(ctx, object, changed)
}

// patch fails with a conflict if the object has changed since it was seen.
func (c *collector) patch(ctx context.Context, seen, changed *metav1.PartialObjectMetadata) error {
	return c.server.Client.Patch(ctx, changed, client.MergeFromWithOptions(seen, client.MergeFromWithOptimisticLock{}))
}
