package clusteridentity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

const heldRole secrets.Role = "held"

// secretFinalizer is the identity's own, so that several identities can hold one Secret.
func (p *pass) secretFinalizer() string {
	return fmt.Sprintf("%s/%x", infrav1.IdentitySecretFinalizer, sha256.Sum224([]byte(p.key.String())))
}

// grace is how long a deleted Secret waits for the deletion of a cluster to follow, as it does when
// a whole manifest is deleted. The rest of the lag is left for noticing and releasing.
func (p *pass) grace() time.Duration { return p.env.Pace.Lag() * 3 / 4 }

// holdSecret keeps our finalizer on the Secret, if there is one, and returns what Ready should say of it.
// Only a Secret that has proved to be a credential gets it, and one whose owner gives no consent is let go.
func (p *pass) holdSecret(ctx context.Context, key client.ObjectKey, holders census, usable bool) (note string, err error) {
	if p.memory.held = key; key.Name == "" {
		p.secrets.ReleaseAs(heldRole, p.key)
		return "", nil
	}
	secret, err := p.secrets.GetAs(ctx, heldRole, key, p.key)
	if err != nil {
		return "", ignoreUnreachable(err)
	}

	hold := controllerutil.ContainsFinalizer(secret, p.secretFinalizer())
	switch {
	case capi.Annotated(secret, capi.DeleteForMoveAnnotation), !identity.Consents(secret, p.key.Namespace):
		hold = false
	case secret.DeletionTimestamp.IsZero():
		hold = hold || usable
	case hold:
		if hold, err = p.needsDeletedSecret(ctx, secret, holders); err != nil {
			return "", err
		}
		if hold {
			note = fmt.Sprintf("Secret %s was deleted; it is kept for a moment, and then for as long as a cluster or machine "+
				"that uses it is being deleted. To change the credential meanwhile, update the Secret in place", key)
		}
	}

	err = p.setSecretFinalizer(ctx, secret, hold)
	if apierrors.IsForbidden(err) {
		return fmt.Sprintf("the manager may not patch Secret %s, so it cannot keep that from being deleted before the clusters; "+
			"grant it patch, or delete the Secret last", key), nil
	}
	return note, err
}

func (p *pass) needsDeletedSecret(ctx context.Context, secret *corev1.Secret, holders census) (bool, error) {
	if p.memory.deletedSecret != secret.UID {
		p.memory.deletedSecret, p.memory.deletedAt = secret.UID, p.env.Clock.Now()
	}
	if left := p.grace() - p.env.Clock.Since(p.memory.deletedAt); left > 0 {
		p.lookAgainIn(left)
		return true, nil
	}
	p.lookAgainIn(p.env.Pace.Soon())
	if p.deleted() || p.anyLeaving(ctx, holders) {
		return true, nil
	}
	live, err := p.count(ctx, listLive)
	return p.anyLeaving(ctx, live) || p.goesWithUsers(ctx, secret, live), err
}

// goesWithUsers reports whether the Secret's namespace is being deleted and has users in it, whose
// turn may be slow to come. A manager that may not read namespaces relies on the grace period.
func (p *pass) goesWithUsers(ctx context.Context, secret *corev1.Secret, c census) bool {
	var namespace corev1.Namespace
	return slices.ContainsFunc(c.users, func(u user) bool { return u.GetNamespace() == secret.Namespace }) &&
		p.env.Client.Get(ctx, client.ObjectKey{Name: secret.Namespace}, &namespace) == nil && !namespace.DeletionTimestamp.IsZero()
}

// anyLeaving reports whether a user is being deleted, or may be. Its Cluster counts too: Cluster API
// drains the nodes before it deletes anything of ours.
func (p *pass) anyLeaving(ctx context.Context, c census) bool {
	return len(c.unread) > 0 || slices.ContainsFunc(c.users, func(u user) bool {
		cluster, err := p.env.ClusterOf(ctx, u)
		return !u.GetDeletionTimestamp().IsZero() || kinds.IgnoreAbsent(err) != nil ||
			cluster != nil && !cluster.DeletionTimestamp.IsZero()
	})
}

// releaseSecretsBut takes our finalizer off every other Secret that could have it.
func (p *pass) releaseSecretsBut(ctx context.Context, keep client.ObjectKey) error {
	named, _ := p.env.Identities.SecretOf(p.identity)
	for _, key := range slices.Compact([]client.ObjectKey{parseKey(p.identity.Annotations[infrav1.HeldSecretAnnotation]), p.memory.held, named}) {
		if key == keep {
			continue
		}
		if err := p.releaseSecret(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) releaseSecret(ctx context.Context, key client.ObjectKey) error {
	if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil // none, or an annotation that someone has edited
	}
	defer p.secrets.Release(key, p.key)
	secret, err := p.secrets.Get(ctx, key, p.key)
	if err == nil {
		err = p.setSecretFinalizer(ctx, secret, false)
	}
	return ignoreUnreachable(err)
}

func (p *pass) setSecretFinalizer(ctx context.Context, secret *corev1.Secret, hold bool) error {
	patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	change := controllerutil.RemoveFinalizer
	if hold {
		change = controllerutil.AddFinalizer
	}
	if !change(secret, p.secretFinalizer()) {
		return nil
	}
	key := client.ObjectKeyFromObject(secret)
	defer p.secrets.Invalidate(key)
	if err := p.env.Client.Patch(ctx, secret, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the finalizers of Secret %s: %w", key, err)
	}
	return nil
}

// ignoreUnreachable passes over a Secret that is missing or forbidden, which no retry would change.
func ignoreUnreachable(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
