package installation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Owners follows the owner references of ASO objects upwards. The garbage collector deletes an object whose
// owners have gone, and ASO then deletes its Azure resource, whatever the deletion policy of the cluster is.
type Owners struct {
	reader client.Reader
	// aso has every ASO object. None is read again, because a reference may name a version that needs a webhook.
	aso map[types.UID]metav1.Object
	// others has the owners that were read, and nil for those that have gone.
	others map[types.UID]metav1.Object
}

// NewOwners must be given every ASO object of the management cluster.
func NewOwners[T Object](r client.Reader, objects []T) *Owners {
	o := &Owners{reader: r, aso: map[types.UID]metav1.Object{}, others: map[types.UID]metav1.Object{}}
	for _, obj := range objects {
		o.aso[obj.GetUID()] = obj
	}
	return o
}

// InClusterAPI lists the owner references that an ASO object must lose to outlive every object of Cluster API and its
// providers. A reference to another ASO object is not among them, because that object loses its own references
// instead. The exception is one that is already being deleted.
func (o *Owners) InClusterAPI(ctx context.Context, obj metav1.Object) (found []metav1.OwnerReference, _ error) {
	if obj.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	for _, ref := range obj.GetOwnerReferences() {
		if parent := o.aso[ref.UID]; parent != nil && parent.GetDeletionTimestamp() == nil {
			continue
		}
		leads, err := o.leadsToClusterAPI(ctx, obj.GetNamespace(), ref)
		if err != nil {
			return nil, err
		}
		if leads {
			found = append(found, ref)
		}
	}
	return found, nil
}

func (o *Owners) leadsToClusterAPI(ctx context.Context, namespace string, first metav1.OwnerReference) (bool, error) {
	seen := map[types.UID]bool{}
	for refs := []metav1.OwnerReference{first}; len(refs) > 0; refs = refs[1:] {
		ref := refs[0]
		if group := kindOf(ref).Group; group == capi.Group || strings.HasSuffix(group, "."+capi.Group) {
			return true, nil
		}
		owner, err := o.read(ctx, namespace, ref)
		if err != nil {
			return false, err
		}
		if owner != nil && !seen[ref.UID] {
			seen[ref.UID] = true
			refs = append(refs, owner.GetOwnerReferences()...)
		}
	}
	return false, nil
}

// read returns nil for an owner that has gone, or whose kind is not served.
func (o *Owners) read(ctx context.Context, namespace string, ref metav1.OwnerReference) (metav1.Object, error) {
	if owner := o.aso[ref.UID]; owner != nil {
		return owner, nil
	}
	if owner, read := o.others[ref.UID]; read || isASO(ref) {
		return owner, nil
	}
	owner := &metav1.PartialObjectMetadata{}
	owner.SetGroupVersionKind(kindOf(ref))
	err := o.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner)
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading %s %s/%s, an owner of an ASO object: %w", ref.Kind, namespace, ref.Name, err)
	}
	o.others[ref.UID] = nil
	if owner.UID == ref.UID {
		o.others[ref.UID] = owner
	}
	return o.others[ref.UID], nil
}

// WithDependents lists an ASO object and those of the candidates that it owns, directly or not.
func WithDependents[T Object](obj T, candidates []T) []T {
	found := []T{obj}
	for i := 0; i < len(found); i++ {
		for _, o := range candidates {
			same := func(other T) bool { return other.GetUID() == o.GetUID() }
			if o.GetNamespace() == obj.GetNamespace() && ownedBy(o, found[i]) && !slices.ContainsFunc(found, same) {
				found = append(found, o)
			}
		}
	}
	return found
}

// OwnerNames names the owners for people.
func OwnerNames(refs []metav1.OwnerReference) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Kind + " " + ref.Name
	}
	return strings.Join(names, " and ")
}

func isASO(ref metav1.OwnerReference) bool { return strings.HasSuffix(kindOf(ref).Group, ".azure.com") }

func kindOf(ref metav1.OwnerReference) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
}
