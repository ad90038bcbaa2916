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
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// Waiter is an object that capaz does not let sign in until a consent is given.
type Waiter struct {
	Kind string
	client.ObjectKey
	// Credential names the identity or the Secret that it would sign in with.
	Credential string
	Consent    *identity.ConsentError
}

// Waiters finds those of one namespace, or of all, by the rules of this release and whichever of the managers runs
// now. What cannot be read adds to the error, and the others are still returned.
func Waiters(ctx context.Context, r client.Reader, managers []Manager, namespace string) ([]Waiter, error) {
	s := &waiterSearch{reader: r, identitiesIn: map[string]func() ([]infrav1.AzureClusterIdentity, error){}}
	everywhere := func(ctx context.Context) ([]infrav1.AzureClusterIdentity, error) { return s.identities(ctx, "") }
	s.audit = identity.NewAudit(r, auditOptions(managers), everywhere)
	for _, kind := range []string{infrav1.AzureClusterKind, infrav1.AzureManagedControlPlaneKind} {
		err := Each(ctx, r, infrav1.GroupVersion.WithKind(kind), func(user *identityUser) {
			s.checkUser(ctx, kind, user)
		}, client.InNamespace(namespace))
		s.errs = append(s.errs, err)
	}
	for _, kind := range kinds.Inline {
		objects, err := All(ctx, r, infrav1.GroupVersion.WithKind(kind.Name), client.InNamespace(namespace))
		s.errs = append(s.errs, err)
		for _, obj := range objects {
			s.checkInline(ctx, obj)
		}
	}
	return s.waiters, errors.Join(s.errs...)
}

// auditOptions are those of the manager that serves all namespaces, if there is one.
func auditOptions(managers []Manager) identity.Options {
	managers = slices.DeleteFunc(slices.Clone(managers), Manager.Observes)
	if len(managers) == 0 {
		return identity.Options{}
	}
	m := managers[max(0, slices.IndexFunc(managers, func(m Manager) bool { return m.Flag("namespace") == "" }))]
	return identity.Options{
		ManagerNamespace: m.Namespace, SingleNamespace: m.Flag("namespace") != "",
		ConfineSecrets: m.Enabled("confine-identity-secrets"),
	}
}

type waiterSearch struct {
	reader client.Reader
	audit  *identity.Audit
	// identitiesIn has the list of each namespace that was asked for.
	identitiesIn map[string]func() ([]infrav1.AzureClusterIdentity, error)
	waiters      []Waiter
	errs         []error
}

type identityUser struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IdentityRef *infrav1.ObjectReference `json:"identityRef"`
	} `json:"spec"`
}

// statedIdentity leaves out the status, which may not decode.
type statedIdentity struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec infrav1.AzureClusterIdentitySpec `json:"spec"`
}

func (s *waiterSearch) identities(ctx context.Context, namespace string) ([]infrav1.AzureClusterIdentity, error) {
	if s.identitiesIn[namespace] == nil {
		s.identitiesIn[namespace] = sync.OnceValues(func() (all []infrav1.AzureClusterIdentity, err error) {
			kind := infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind)
			err = Each(ctx, s.reader, kind, func(id *statedIdentity) {
				all = append(all, infrav1.AzureClusterIdentity{ObjectMeta: id.ObjectMeta, Spec: id.Spec})
			}, client.InNamespace(namespace))
			return all, err
		})
	}
	return s.identitiesIn[namespace]()
}

func (s *waiterSearch) checkUser(ctx context.Context, kind string, user *identityUser) {
	key, invalid := identity.RefIn(kind, user.Namespace, user.Spec.IdentityRef)
	if invalid != nil {
		return
	}
	identities, err := s.identities(ctx, key.Namespace)
	i := slices.IndexFunc(identities, func(id infrav1.AzureClusterIdentity) bool { return id.Name == key.Name })
	if i >= 0 {
		err = s.audit.Identity(ctx, &identities[i], user.Namespace)
	}
	s.note(kind, user, fmt.Sprintf("%s %s", infrav1.AzureClusterIdentityKind, key), err)
}

func (s *waiterSearch) checkInline(ctx context.Context, obj *unstructured.Unstructured) {
	if capi.Annotated(obj, capi.ManagedByAnnotation) {
		return
	}
	var secrets []string
	for _, manifest := range manifestsAt(obj, "spec", "resources") {
		named, _, _ := unstructured.NestedString(manifest.Object, "metadata", "annotations", aso.CredentialAnnotation)
		if !slices.Contains(secrets, named) {
			secrets = append(secrets, named)
			err := s.audit.ASO(ctx, obj.GetNamespace(), named)
			s.note(obj.GetKind(), obj, "credential "+cmp.Or(named, identity.ASONamespaceSecret), err)
		}
	}
}

func (s *waiterSearch) note(kind string, obj metav1.Object, credential string, err error) {
	consent, lacks := errors.AsType[*identity.ConsentError](err)
	if !lacks {
		s.errs = append(s.errs, err)
		return
	}
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: obj.GetName()}
	s.waiters = append(s.waiters, Waiter{Kind: kind, ObjectKey: key, Credential: credential, Consent: consent})
}
