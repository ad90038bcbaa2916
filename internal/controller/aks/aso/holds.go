package aso

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// holds keeps credential Secrets from going before the deletions that need them.
//
// A pass puts the finalizer on. Taking it off is done here, apart from any object, because the last
// user can go in ways that no pass sees: with its CRD, in a move, or while the manager is down.
type holds struct {
	env     *lifecycle.Env
	secrets *secrets.Feed

	// mu guards held, which has each Secret with the finalizer.
	mu   sync.Mutex
	held map[client.ObjectKey]*heldSecret
	// recalled is set once the Secrets that an earlier process held have been listed.
	recalled bool
}

type heldSecret struct {
	// mu is held across each change to the Secret, so that objects that share it do not collide.
	mu sync.Mutex
	// deletedAt is when it was first seen deleted.
	deletedAt time.Time
	// released is set once it is no longer in holds.held.
	released bool
}

func newHolds(env *lifecycle.Env) *holds {
	return &holds{env: env, secrets: env.Secrets.Subscribe(), held: map[client.ObjectKey]*heldSecret{}}
}

// note adds a Secret to those that are held, unless it is among them.
func (h *holds) note(key client.ObjectKey) *heldSecret {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held[key] == nil {
		h.held[key] = &heldSecret{}
	}
	return h.held[key]
}

// lock notes a Secret and locks it, and no other: a slow write of one tenant's must not hold up the rest.
func (h *holds) lock(key client.ObjectKey) *heldSecret {
	for {
		held := h.note(key)
		held.mu.Lock()
		if !held.released {
			return held
		}
		held.mu.Unlock()
	}
}

// hold takes a Secret that has proved to be a credential. The empty name is the global one, which is not ours to hold.
func (h *holds) hold(ctx context.Context, namespace, name string) error {
	if name == "" {
		return nil
	}
	key := client.ObjectKey{Namespace: namespace, Name: name}
	held := h.lock(key)
	defer held.mu.Unlock()
	secret, err := h.secrets.Get(ctx, key, key)
	if err == nil && !deleted(secret) && !capi.Annotated(secret, capi.DeleteForMoveAnnotation) {
		err = h.mark(ctx, secret, true)
	}
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil // clusters work without it, if their Secret is deleted last
	}
	return err
}

// mark sets or removes the finalizer, and the label by which a new process finds it.
func (h *holds) mark(ctx context.Context, secret *corev1.Secret, hold bool) error {
	before := secret.DeepCopy()
	if hold {
		controllerutil.AddFinalizer(secret, infrav1.InlineSecretFinalizer)
		metav1.SetMetaDataLabel(&secret.ObjectMeta, infrav1.InlineSecretLabel, "held")
	} else {
		controllerutil.RemoveFinalizer(secret, infrav1.InlineSecretFinalizer)
		delete(secret.Labels, infrav1.InlineSecretLabel)
	}
	if slices.Equal(before.Finalizers, secret.Finalizers) && maps.Equal(before.Labels, secret.Labels) {
		return nil
	}
	key := client.ObjectKeyFromObject(secret)
	defer h.secrets.Invalidate(key)
	if err := h.env.Client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("updating the finalizers of Secret %s: %w", key, err)
	}
	return nil
}

// release lets go of the Secrets that nothing needs. While nothing changes, it reads only caches.
func (h *holds) release(ctx context.Context) {
	parallel.Run(func() { h.recall(ctx) })
	h.mu.Lock()
	keys := slices.Collect(maps.Keys(h.held))
	h.mu.Unlock()
	for _, key := range keys {
		if err := parallel.Try(func() error { return h.review(ctx, key) }); err != nil {
			log.FromContext(ctx).V(1).Info("Keeping a credential for now", "secret", key, "cause", err.Error())
		}
	}
}

// recall waits for the inline kinds, so that a cluster without them is asked nothing.
func (h *holds) recall(ctx context.Context) {
	if h.recalled ||
		h.env.Gate.List(ctx, &infrav1.AzureASOManagedControlPlaneList{}, client.Limit(1), gate.WithUndecodable) != nil {
		return
	}
	var marked metav1.PartialObjectMetadataList
	marked.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := h.env.Client.List(ctx, &marked, client.InNamespace(h.env.Namespace), client.HasLabels{infrav1.InlineSecretLabel})
	h.recalled = err == nil || apierrors.IsForbidden(err)
	for i := range marked.Items {
		h.note(client.ObjectKeyFromObject(&marked.Items[i]))
	}
}

func (h *holds) review(ctx context.Context, key client.ObjectKey) error {
	held := h.lock(key)
	defer held.mu.Unlock()
	secret, err := h.secrets.Get(ctx, key, key)
	if err == nil {
		var needed bool
		if needed, err = h.needed(ctx, secret, held); needed || err != nil {
			return err
		}
		err = h.mark(ctx, secret, false)
	}
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return err
	}
	h.secrets.Forget(key)
	h.mu.Lock()
	defer h.mu.Unlock()
	held.released = true
	delete(h.held, key)
	return nil
}

// needed holds while a Secret has users. Once deleted it is given a moment for their deletion to follow,
// as it does when a whole manifest is deleted, and is otherwise let go so that it can be created anew.
func (h *holds) needed(ctx context.Context, secret *corev1.Secret, held *heldSecret) (bool, error) {
	key := client.ObjectKeyFromObject(secret)
	users, err := list(ctx, h.env.Gate, kinds.Inline,
		client.InNamespace(key.Namespace), client.MatchingFields{kinds.ByCredential: key.Name}, client.UnsafeDisableDeepCopy)
	switch {
	case capi.Annotated(secret, capi.DeleteForMoveAnnotation):
		return false, nil
	case err != nil, len(users) == 0:
		return false, err
	case !deleted(secret):
		held.deletedAt = time.Time{}
		return true, nil
	case held.deletedAt.IsZero():
		held.deletedAt = h.env.Clock.Now()
	}
	if h.env.Clock.Since(held.deletedAt) < h.env.Pace.Lag()*3/4 {
		return true, nil
	}
	if leaving, err := h.anyLeaving(ctx, users); leaving || err != nil {
		return leaving, err
	}

	// Letting go cannot be undone, so it does not rest on caches.
	var namespace corev1.Namespace
	if err := h.env.Client.Get(ctx, client.ObjectKey{Name: key.Namespace}, &namespace); err != nil && !apierrors.IsForbidden(err) || deleted(&namespace) {
		return true, err
	}
	live, err := list(ctx, h.env.Gate.Live(), kinds.Inline, client.InNamespace(key.Namespace))
	return slices.ContainsFunc(live, func(obj object) bool {
		return deleted(obj) && slices.ContainsFunc(users, func(user object) bool { return user.GetUID() == obj.GetUID() })
	}), err
}

// anyLeaving reports whether a user is being deleted, or will be because its Cluster is.
func (h *holds) anyLeaving(ctx context.Context, users []object) (bool, error) {
	for _, user := range users {
		cluster, err := h.env.ClusterOf(ctx, user)
		if err = kinds.IgnoreAbsent(err); err != nil || deleted(user) || capi.OwnerName(user, "Cluster") != "" && aks.Going(cluster) {
			return true, err
		}
	}
	return false, nil
}
