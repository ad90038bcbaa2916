// Package credentials keeps a credential's Secret from going before the deletions that need it.
//
// A finalizer holds the Secret while it has users. Once the Secret is deleted, it is kept only if its users are being
// deleted too. Otherwise it is released, so that it can be created anew.
package credentials

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

// Hold is one finalizer on Secrets.
type Hold struct {
	Finalizer string
	// Label, unless empty, is set and removed with the finalizer, so that a new process can find the Secrets.
	Label string
}

// Set puts the finalizer on a Secret, or takes it off. A Secret that has gone is no error.
func (h Hold) Set(ctx context.Context, c client.Writer, from *secrets.Feed, secret *corev1.Secret, held bool) error {
	changed := secret.DeepCopy()
	if held {
		controllerutil.AddFinalizer(changed, h.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(changed, h.Finalizer)
	}
	if held && h.Label != "" {
		metav1.SetMetaDataLabel(&changed.ObjectMeta, h.Label, "held")
	} else {
		delete(changed.Labels, h.Label)
	}
	if slices.Equal(secret.Finalizers, changed.Finalizers) && maps.Equal(secret.Labels, changed.Labels) {
		return nil
	}
	if err := from.Write(ctx, c, secret, changed); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the finalizers of Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return nil
}

// IgnoreUnreachable drops the error of a Secret that is missing or forbidden, which no retry would change.
func IgnoreUnreachable(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// Grace is the time for which a deleted Secret waits for the deletion of its users to follow, as it does when a whole
// manifest is deleted. The zero value is ready for use.
type Grace struct {
	secret types.UID
	// began is when the Secret was first seen deleted. Its own timestamp is by another clock, and in whole seconds.
	began time.Time
}

// Left starts the grace period of a deleted Secret if need be, and returns what is left of it.
func (g *Grace) Left(kube *reconcile.Kube, secret *corev1.Secret) time.Duration {
	if g.secret != secret.UID {
		g.secret = secret.UID
		g.began = kube.Clock.Now()
	}
	// A quarter of the lag is left for noticing and releasing.
	return max(kube.Pace.Lag()*3/4-kube.Clock.Since(g.began), 0)
}

// Users lists the objects that sign in with a Secret.
type Users func(context.Context) ([]client.Object, error)

// StillNeeded reports whether a deleted Secret must stay after its grace period. Its release cannot be undone, so the
// API server must confirm what the cache says.
func StillNeeded(
	ctx context.Context, kube *reconcile.Kube, secret *corev1.Secret, cached []client.Object, live Users,
) (bool, error) {
	if anyDeleted(ctx, kube, cached) {
		return true, nil
	}
	users, err := live(ctx)
	if err != nil || anyDeleted(ctx, kube, users) {
		return true, err
	}
	if !slices.ContainsFunc(users, func(user client.Object) bool { return user.GetNamespace() == secret.Namespace }) {
		return false, nil
	}
	// In a namespace that is being deleted, the users' turn can be slow to come. A manager that may not read namespaces
	// relies on the grace period.
	var namespace corev1.Namespace
	err = kube.Client.Get(ctx, client.ObjectKey{Name: secret.Namespace}, &namespace)
	if err != nil && !apierrors.IsForbidden(err) {
		return true, err
	}
	return !namespace.DeletionTimestamp.IsZero(), nil
}

// anyDeleted reports whether a user is being deleted, or may be. Its Cluster counts too, because Cluster API drains the
// nodes before it deletes anything of ours.
func anyDeleted(ctx context.Context, kube *reconcile.Kube, users []client.Object) bool {
	return slices.ContainsFunc(users, func(user client.Object) bool {
		cluster, err := gather.Cluster(ctx, kube.Cache, user)
		switch {
		case !user.GetDeletionTimestamp().IsZero(), kinds.IgnoreAbsent(err) != nil:
			return true
		case cluster == nil:
			return capi.OwnerName(user, kinds.Cluster.Name) != "" // the garbage collector is about to delete the user
		}
		return !cluster.DeletionTimestamp.IsZero()
	})
}
