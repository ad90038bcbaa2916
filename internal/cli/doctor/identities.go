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

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// identityCheck applies the manager's own rules to identities, but reads no credential and signs in nowhere.
type identityCheck struct {
	*doctor
	resolver *identity.Resolver
	// identities are those that have been read. The value is nil for one that does not exist.
	identities map[client.ObjectKey]*infrav1.AzureClusterIdentity
}

// checkIdentities checks the AzureClusterIdentities, and that their users may use them.
func (d *doctor) checkIdentities(ctx context.Context) error {
	c := identityCheck{
		doctor:     d,
		resolver:   identity.NewResolver(identity.Options{Namespaces: plainErrorReader{d.client}}),
		identities: map[client.ObjectKey]*infrav1.AzureClusterIdentity{},
	}
	errs := []error{c.readAll(ctx)}
	for _, kind := range []*gate.Kind{kinds.AzureCluster, kinds.AzureManagedControlPlane} {
		users, err := d.objects[kind.Name]()
		errs = append(errs, err)
		for _, user := range users {
			errs = append(errs, c.checkUser(ctx, kind.Name, user))
		}
	}
	for _, id := range c.identities {
		if id != nil {
			errs = append(errs, c.checkIdentity(ctx, id))
		}
	}
	errs = append(errs, d.checkConsents(ctx))
	return errors.Join(errs...)
}

func (c identityCheck) checkIdentity(ctx context.Context, id *infrav1.AzureClusterIdentity) error {
	subject := objectOf(kinds.AzureClusterIdentity.Name, id)
	if id.Spec.AllowedNamespaces == nil {
		c.add(Warning, "NoNamespaceAllowed", subject,
			"spec.allowedNamespaces is not set, so nothing can use it",
			"List the namespaces there, or set it to {} to allow all")
	}
	switch ready := readyOf(id.Status.Conditions); ready.Status {
	case metav1.ConditionTrue:
		return nil
	case metav1.ConditionFalse:
		c.addNotReady(subject, ready)
		return nil
	}

	// No manager has written its status, as under CAPZ, so look for its Secret here.
	key, hasSecret := c.resolver.SecretOf(id)
	if !hasSecret {
		return nil
	}
	secret := new(metav1.PartialObjectMetadata)
	secret.SetGroupVersionKind(installation.SecretKind)
	err := c.client.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		c.addBlocked(subject, infrav1.CredentialNotFoundReason, fmt.Sprintf("Secret %s does not exist", key))
	}
	return client.IgnoreNotFound(err)
}

func (c identityCheck) checkUser(ctx context.Context, kind string, user object) error {
	subject := objectOf(kind, &user)
	key, err := identity.RefIn(kind, user.Namespace, user.Spec.IdentityRef)
	if err != nil {
		c.addBlocked(subject, infrav1.InvalidSpecReason, err.Error())
		return nil
	}
	id, err := c.get(ctx, key)
	if err != nil {
		return err
	}
	if id == nil {
		c.addBlocked(subject, infrav1.IdentityNotFoundReason,
			fmt.Sprintf("AzureClusterIdentity %s does not exist", key))
		return nil
	}
	// Entra's refusal of a credential shows only on the objects that sign in with it.
	if ready := readyOf(user.Status.Conditions); ready.Reason == infrav1.SignInFailedReason {
		message := fmt.Sprintf("%s says: %s", subject, ready.Message)
		c.addBlocked(objectOf(kinds.AzureClusterIdentity.Name, id), ready.Reason, message)
	}
	err = c.resolver.Admit(ctx, id, user.Namespace)
	if refusal, refused := errors.AsType[*outcome.Halt](err); refused {
		c.addBlocked(subject, refusal.Reason, fmt.Sprintf("AzureClusterIdentity %s: %s", key, refusal.Message))
		return nil
	}
	return err
}

func (c identityCheck) addBlocked(subject Object, reason, message string) {
	c.add(Error, reason, subject, message, remedyFor(reason))
}

// readAll reads the identities of the namespace that is examined.
func (c identityCheck) readAll(ctx context.Context) error {
	if !c.serves(kinds.AzureClusterIdentity) {
		return nil
	}
	keep := func(id *infrav1.AzureClusterIdentity) { c.identities[client.ObjectKeyFromObject(id)] = id }
	return installation.Each(ctx, c.client, c.kindOf(kinds.AzureClusterIdentity), keep, client.InNamespace(c.namespace))
}

// get returns an identity of any namespace, or nil if it does not exist.
func (c identityCheck) get(ctx context.Context, key client.ObjectKey) (*infrav1.AzureClusterIdentity, error) {
	if id, read := c.identities[key]; read || !c.serves(kinds.AzureClusterIdentity) {
		return id, nil
	}
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(c.kindOf(kinds.AzureClusterIdentity))
	err := c.client.Get(ctx, key, obj)
	if apierrors.IsNotFound(err) {
		c.identities[key] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	id := new(infrav1.AzureClusterIdentity)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, id); err != nil {
		return nil, err
	}
	c.identities[key] = id
	return id, nil
}

// plainErrorReader hides the type of its errors. The resolver would otherwise take a read that is forbidden to the
// user of this tool for one that is forbidden to the manager.
type plainErrorReader struct{ client.Reader }

func (r plainErrorReader) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	if err := r.Reader.Get(ctx, key, into, options...); err != nil {
		return errors.New(err.Error())
	}
	return nil
}
