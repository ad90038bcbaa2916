package aso

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/credentials"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
)

var secretFinalizer = credentials.Hold{Finalizer: infrav1.InlineSecretFinalizer, Label: infrav1.InlineSecretLabel}

// Holds keeps the Secrets that manifests sign in with from going before the deletions that need them.
//
// A reconcile puts the finalizer on. Release takes it off apart from any object, because the last user can go in ways
// that no reconcile sees: with its CRD, in a move, or while the manager is down.
type Holds struct {
	kube    *reconcile.Kube
	secrets *secrets.Feed

	// mu guards held, which has each Secret with the finalizer.
	mu   sync.Mutex
	held map[client.ObjectKey]*heldSecret
	// foundEarlier is set once the Secrets that an earlier process held have been listed.
	foundEarlier bool
}

type heldSecret struct {
	// mu is held across each change to the Secret, so that the objects which share it do not collide.
	mu    sync.Mutex
	grace credentials.Grace
	// released is set once the Secret is no longer in Holds.held.
	released bool
}

// NewHolds returns the Holds that the three controllers share.
func NewHolds(kube *reconcile.Kube) *Holds {
	return &Holds{kube: kube, secrets: kube.Secrets.Subscribe(), held: map[client.ObjectKey]*heldSecret{}}
}

// add enters a Secret among those that are held, unless it is there.
func (h *Holds) add(key client.ObjectKey) *heldSecret {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held[key] == nil {
		h.held[key] = &heldSecret{}
	}
	return h.held[key]
}

// lock adds a Secret and locks only that, because a slow write of one tenant's must not hold up the rest.
func (h *Holds) lock(key client.ObjectKey) *heldSecret {
	for {
		held := h.add(key)
		held.mu.Lock()
		if !held.released {
			return held
		}
		held.mu.Unlock()
	}
}

// addFinalizer is for a Secret that has proved to be a credential.
func (h *Holds) addFinalizer(ctx context.Context, key client.ObjectKey) error {
	held := h.lock(key)
	defer held.mu.Unlock()
	secret, err := h.secrets.Get(ctx, key, key)
	if err == nil && secret.DeletionTimestamp.IsZero() && !capi.Annotated(secret, capi.DeleteForMoveAnnotation) {
		err = secretFinalizer.Set(ctx, h.kube.Client, h.secrets, secret, true)
	}
	return credentials.IgnoreUnreachable(err) // clusters work without the finalizer, if their Secret is deleted last
}

// Release takes the finalizer off the Secrets that nothing needs. Call it regularly, from one goroutine. While nothing
// changes, it reads only caches.
func (h *Holds) Release(ctx context.Context) {
	panics.Run(func() { h.findEarlier(ctx) })
	h.mu.Lock()
	keys := slices.Collect(maps.Keys(h.held))
	h.mu.Unlock()
	for _, key := range keys {
		if err := panics.Try(func() error { return h.releaseUnlessNeeded(ctx, key) }); err != nil {
			log.FromContext(ctx).V(1).Info("Keeping a credential for now", "secret", key, "cause", err.Error())
		}
	}
}

// findEarlier waits for the CRDs of the ASO kinds, so that a cluster without them is asked nothing.
func (h *Holds) findEarlier(ctx context.Context) {
	if h.foundEarlier {
		return
	}
	if h.kube.Cache.List(ctx, kinds.NewList(kinds.ASOControlPlane), client.Limit(1), gate.WithUndecodable) != nil {
		return
	}
	var labelled metav1.PartialObjectMetadataList
	labelled.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := h.kube.Client.List(ctx, &labelled, client.InNamespace(h.kube.Namespace),
		client.HasLabels{secretFinalizer.Label})
	h.foundEarlier = err == nil || apierrors.IsForbidden(err)
	for i := range labelled.Items {
		h.add(client.ObjectKeyFromObject(&labelled.Items[i]))
	}
}

func (h *Holds) releaseUnlessNeeded(ctx context.Context, key client.ObjectKey) error {
	held := h.lock(key)
	defer held.mu.Unlock()
	secret, err := h.secrets.Get(ctx, key, key)
	if err == nil {
		if needed, err := h.needed(ctx, secret, held); needed || err != nil {
			return err
		}
		err = secretFinalizer.Set(ctx, h.kube.Client, h.secrets, secret, false)
	}
	if err := credentials.IgnoreUnreachable(err); err != nil {
		return err
	}
	h.secrets.Forget(key)
	h.mu.Lock()
	defer h.mu.Unlock()
	held.released = true
	delete(h.held, key)
	return nil
}

func (h *Holds) needed(ctx context.Context, secret *corev1.Secret, held *heldSecret) (bool, error) {
	if capi.Annotated(secret, capi.DeleteForMoveAnnotation) {
		return false, nil
	}
	inNamespace := client.InNamespace(secret.Namespace)
	cached, err := kinds.ListASO(ctx, h.kube.Cache,
		inNamespace, client.MatchingFields{kinds.ByCredential: secret.Name}, client.UnsafeDisableDeepCopy)
	switch {
	case err != nil, len(cached) == 0:
		return false, err
	case secret.DeletionTimestamp.IsZero(), held.grace.Left(h.kube, secret) > 0:
		return true, nil
	}
	return credentials.StillNeeded(ctx, h.kube, secret, usersOf(secret, cached),
		func(ctx context.Context) ([]client.Object, error) {
			live, err := kinds.ListASO(ctx, h.kube.Cache.Live(), inNamespace)
			return usersOf(secret, live), err
		})
}

func usersOf(secret *corev1.Secret, among []kinds.ASOObject) []client.Object {
	var users []client.Object
	for _, obj := range among {
		if slices.Contains(kinds.CredentialsOf(obj), secret.Name) {
			users = append(users, obj)
		}
	}
	return users
}
