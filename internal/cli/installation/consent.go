package installation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// PendingConsent is an object that capaz does not let sign in until a consent is given.
type PendingConsent struct {
	Kind string
	client.ObjectKey
	// Credential names the identity or the Secret that it would sign in with.
	Credential string
	Consent    *identity.ConsentError
}

// PendingConsents finds the objects of one namespace, or of all, that lack a consent. It applies the rules of this
// release, whichever manager is running. If something cannot be read, it returns the others along with the error.
func PendingConsents(
	ctx context.Context, r client.Reader, managers []Manager, namespace string,
) ([]PendingConsent, error) {
	s := &consentSearch{reader: r, identitiesIn: map[string]func() ([]infrav1.AzureClusterIdentity, error){}}
	allIdentities := func(ctx context.Context) ([]infrav1.AzureClusterIdentity, error) { return s.identities(ctx, "") }
	s.audit = identity.NewAudit(r, auditOptions(managers), allIdentities)
	for _, kind := range []string{infrav1.AzureClusterKind, infrav1.AzureManagedControlPlaneKind} {
		err := Each(ctx, r, infrav1.GroupVersion.WithKind(kind), func(user *identityUser) {
			s.checkUser(ctx, kind, user)
		}, client.InNamespace(namespace))
		s.errs = append(s.errs, err)
	}
	for _, kind := range kinds.ASO {
		objects, err := List(ctx, r, infrav1.GroupVersion.WithKind(kind.Name), client.InNamespace(namespace))
		s.errs = append(s.errs, err)
		for _, obj := range objects {
			s.checkASOManaged(ctx, obj)
		}
	}
	return s.pending, errors.Join(s.errs...)
}

// auditOptions are those of the manager that serves all namespaces, if there is one.
func auditOptions(managers []Manager) identity.Options {
	managers = slices.DeleteFunc(slices.Clone(managers), Manager.Observes)
	if len(managers) == 0 {
		return identity.Options{}
	}
	m := managers[max(0, slices.IndexFunc(managers, func(m Manager) bool { return m.Flag("namespace") == "" }))]
	return identity.Options{
		ManagerNamespace: m.Namespace,
		SingleNamespace:  m.Flag("namespace") != "",
		ConfineSecrets:   m.Enabled("confine-identity-secrets"),
	}
}

type consentSearch struct {
	reader client.Reader
	audit  *identity.Audit
	// identitiesIn caches each namespace's identities.
	identitiesIn map[string]func() ([]infrav1.AzureClusterIdentity, error)
	pending      []PendingConsent
	errs         []error
}

type identityUser struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IdentityRef *infrav1.ObjectReference `json:"identityRef"`
	} `json:"spec"`
}

// identitySpec is an AzureClusterIdentity without its status, which may not decode.
type identitySpec struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec infrav1.AzureClusterIdentitySpec `json:"spec"`
}

func (s *consentSearch) identities(ctx context.Context, namespace string) ([]infrav1.AzureClusterIdentity, error) {
	if s.identitiesIn[namespace] == nil {
		s.identitiesIn[namespace] = sync.OnceValues(func() (all []infrav1.AzureClusterIdentity, err error) {
			kind := infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind)
			err = Each(ctx, s.reader, kind, func(id *identitySpec) {
				all = append(all, infrav1.AzureClusterIdentity{ObjectMeta: id.ObjectMeta, Spec: id.Spec})
			}, client.InNamespace(namespace))
			return all, err
		})
	}
	return s.identitiesIn[namespace]()
}

func (s *consentSearch) checkUser(ctx context.Context, kind string, user *identityUser) {
	key, invalid := identity.RefIn(kind, user.Namespace, user.Spec.IdentityRef)
	if invalid != nil {
		return
	}
	identities, err := s.identities(ctx, key.Namespace)
	i := slices.IndexFunc(identities, func(id infrav1.AzureClusterIdentity) bool { return id.Name == key.Name })
	if i >= 0 {
		err = s.audit.Identity(ctx, &identities[i], user.Namespace)
	}
	s.collect(kind, user, fmt.Sprintf("%s %s", infrav1.AzureClusterIdentityKind, key), err)
}

func (s *consentSearch) checkASOManaged(ctx context.Context, obj *unstructured.Unstructured) {
	if capi.Annotated(obj, capi.ManagedByAnnotation) {
		return
	}
	var secrets []string
	for _, m := range Manifests(obj) {
		named := credentialOf(m)
		if !slices.Contains(secrets, named) {
			secrets = append(secrets, named)
			err := s.audit.ASO(ctx, obj.GetNamespace(), named)
			s.collect(obj.GetKind(), obj, "credential "+cmp.Or(named, identity.ASONamespaceSecret), err)
		}
	}
}

// collect files the result of one audit under the pending consents or the errors.
func (s *consentSearch) collect(kind string, obj metav1.Object, credential string, err error) {
	consent, lacksConsent := errors.AsType[*identity.ConsentError](err)
	if !lacksConsent {
		s.errs = append(s.errs, err)
		return
	}
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: obj.GetName()}
	s.pending = append(s.pending, PendingConsent{Kind: kind, ObjectKey: key, Credential: credential, Consent: consent})
}
