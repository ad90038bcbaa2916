package doctor

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// identities judges by the manager's own rules, but reads no credential and signs in nowhere.
type identities struct {
	*exam
	rules *identity.Resolver
	// seen is nil for one that does not exist.
	seen map[client.ObjectKey]*infrav1.AzureClusterIdentity
}

func (e *exam) checkIdentities(ctx context.Context) (err error) {
	ids := identities{e, identity.NewResolver(identity.Options{Namespaces: callersView{e.client}}), map[client.ObjectKey]*infrav1.AzureClusterIdentity{}}
	if e.serves(kinds.AzureClusterIdentity) {
		err = installation.Each(ctx, e.client, e.kindOf(kinds.AzureClusterIdentity), func(id *infrav1.AzureClusterIdentity) {
			ids.seen[client.ObjectKeyFromObject(id)] = id
		}, client.InNamespace(e.namespace))
	}
	for _, kind := range []*gate.Kind{kinds.AzureCluster, kinds.AzureManagedControlPlane} {
		users, unknown := e.objects[kind.Name]()
		err = errors.Join(err, unknown)
		for _, user := range users {
			err = errors.Join(err, ids.checkUser(ctx, kind.Name, user))
		}
	}
	for _, id := range ids.seen {
		if id != nil {
			err = errors.Join(err, ids.check(ctx, id))
		}
	}
	return errors.Join(err, e.checkConsents(ctx))
}

func (ids identities) check(ctx context.Context, id *infrav1.AzureClusterIdentity) error {
	subject := objectOf(kinds.AzureClusterIdentity.Name, id)
	if id.Spec.AllowedNamespaces == nil {
		ids.found(Warning, "NoNamespaceAllowed", subject, "spec.allowedNamespaces is not set, so nothing can use it",
			"List the namespaces there, or set it to {} to allow all")
	}
	switch ready := readyOf(id.Status.Conditions); ready.Status {
	case metav1.ConditionTrue:
		return nil
	case metav1.ConditionFalse:
		ids.foundUnready(subject, ready)
		return nil
	}

	// No manager has judged it, as under CAPZ.
	key, hasSecret := ids.rules.SecretOf(id)
	if !hasSecret {
		return nil
	}
	secret := new(metav1.PartialObjectMetadata)
	secret.SetGroupVersionKind(installation.SecretKind)
	err := ids.client.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		ids.foundBlocked(subject, infrav1.CredentialNotFoundReason, fmt.Sprintf("Secret %s does not exist", key))
	}
	return client.IgnoreNotFound(err)
}

func (ids identities) checkUser(ctx context.Context, kind string, user object) error {
	subject := objectOf(kind, &user)
	key, err := identity.RefIn(kind, user.Namespace, user.Spec.IdentityRef)
	if err != nil {
		ids.foundBlocked(subject, infrav1.InvalidSpecReason, err.Error())
		return nil
	}
	id, err := ids.get(ctx, key)
	if err != nil {
		return err
	} else if id == nil {
		ids.foundBlocked(subject, infrav1.IdentityNotFoundReason, fmt.Sprintf("AzureClusterIdentity %s does not exist", key))
		return nil
	}
	// Only a user learns what Entra makes of a credential.
	if ready := readyOf(user.Status.Conditions); ready.Reason == infrav1.SignInFailedReason {
		ids.foundBlocked(objectOf(kinds.AzureClusterIdentity.Name, id), ready.Reason, fmt.Sprintf("%s says: %s", subject, ready.Message))
	}
	err = ids.rules.Admit(ctx, id, user.Namespace)
	if refusal, refused := errors.AsType[*outcome.Halt](err); refused {
		ids.foundBlocked(subject, refusal.Reason, fmt.Sprintf("AzureClusterIdentity %s: %s", key, refusal.Message))
		return nil
	}
	return err
}

func (ids identities) foundBlocked(subject Object, reason, message string) {
	ids.found(Error, reason, subject, message, remedyFor(reason))
}

// get also reaches the identities that are outside the namespace being examined.
func (ids identities) get(ctx context.Context, key client.ObjectKey) (*infrav1.AzureClusterIdentity, error) {
	if id, seen := ids.seen[key]; seen || !ids.serves(kinds.AzureClusterIdentity) {
		return id, nil
	}
	found, id := new(unstructured.Unstructured), new(infrav1.AzureClusterIdentity)
	found.SetGroupVersionKind(ids.kindOf(kinds.AzureClusterIdentity))
	if err := ids.client.Get(ctx, key, found); apierrors.IsNotFound(err) {
		id = nil
	} else if err != nil {
		return nil, err
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, id); err != nil {
		return nil, err
	}
	ids.seen[key] = id
	return id, nil
}

// callersView keeps the rules from taking a refusal of the caller for one of the manager.
type callersView struct{ client.Reader }

func (v callersView) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if err := v.Reader.Get(ctx, key, into, options...); err != nil {
		return errors.New(err.Error())
	}
	return nil
}
