package clusteridentity

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/credentials"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

const heldRole secrets.Role = "held"

// holdOf gives each identity a finalizer of its own, so that several can hold one Secret.
func holdOf(id client.ObjectKey) credentials.Hold {
	return credentials.Hold{
		Finalizer: fmt.Sprintf("%s/%x", infrav1.IdentitySecretFinalizer, sha256.Sum224([]byte(id.String()))),
	}
}

// holdSecret keeps our finalizer on the Secret, if there is one, and returns what Ready should say about it. Only a
// Secret that has proved to be a credential gets the finalizer, and one whose owner gives no consent loses it.
func (s *syncer) holdSecret(ctx context.Context, key client.ObjectKey, holders users, usable bool) (string, error) {
	id := s.request.Key()
	s.memory.held = key
	if key.Name == "" {
		s.request.Secrets.ReleaseAs(heldRole, id)
		return "", nil
	}
	secret, err := s.request.Secrets.GetAs(ctx, heldRole, key, id)
	if err != nil {
		return "", credentials.IgnoreUnreachable(err)
	}

	var note string
	hold := holdOf(id)
	held := controllerutil.ContainsFinalizer(secret, hold.Finalizer)
	switch {
	case capi.Annotated(secret, capi.DeleteForMoveAnnotation), !identity.Consents(secret, id.Namespace):
		held = false
	case secret.DeletionTimestamp.IsZero():
		held = held || usable
	case held:
		if held, err = s.needsDeletedSecret(ctx, secret, holders); err != nil {
			return "", err
		}
		if held {
			note = fmt.Sprintf("Secret %s was deleted; it is kept for a moment, and then for as long as a cluster or "+
				"machine that uses it is being deleted. To change the credential meanwhile, "+
				"update the Secret in place", key)
		}
	}

	err = hold.Set(ctx, s.kube.Client, s.request.Secrets, secret, held)
	if apierrors.IsForbidden(err) {
		return fmt.Sprintf("the manager may not patch Secret %s, so it cannot keep that from being deleted before the "+
			"clusters; grant it patch, or delete the Secret last", key), nil
	}
	return note, err
}

func (s *syncer) needsDeletedSecret(ctx context.Context, secret *corev1.Secret, holders users) (bool, error) {
	if left := s.memory.grace.Left(s.kube, secret); left > 0 {
		s.request.RequeueWithin(left)
		return true, nil
	}
	s.request.RequeueWithin(s.kube.Pace.Soon())
	if s.deleted() || len(holders.unread) > 0 {
		return true, nil
	}
	var live users
	needed, err := credentials.StillNeeded(ctx, s.kube, secret, holders.objects(),
		func(ctx context.Context) (_ []client.Object, err error) {
			live, err = s.findUsers(ctx, listLive)
			return live.objects(), err
		})
	return needed || len(live.unread) > 0, err
}

// releaseSecretsBut takes our finalizer off every other Secret that could have it.
func (s *syncer) releaseSecretsBut(ctx context.Context, keep client.ObjectKey) error {
	annotated := parseKey(s.identity.Annotations[infrav1.HeldSecretAnnotation])
	named, _ := s.identities.SecretOf(s.identity)
	for _, key := range slices.Compact([]client.ObjectKey{annotated, s.memory.held, named}) {
		if key == keep {
			continue
		}
		if err := releaseSecret(ctx, s.kube.Client, s.request.Secrets, s.request.Key(), key); err != nil {
			return err
		}
	}
	return nil
}

// releaseSecret takes an identity's finalizer off a Secret.
func releaseSecret(ctx context.Context, c client.Writer, from *secrets.Feed, id, key client.ObjectKey) error {
	if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil // there is no Secret, or someone has edited the annotation that names it
	}
	defer from.Release(key, id)
	secret, err := from.Get(ctx, key, id)
	if err == nil {
		err = holdOf(id).Set(ctx, c, from, secret, false)
	}
	return credentials.IgnoreUnreachable(err)
}
