package installation

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const (
	// DetachedAnnotation marks an ASO object that a takeover has finished reading, and has put under the policy skip.
	DetachedAnnotation = "infrastructure.cluster.x-k8s.io/capaz-detached"
	// MadeForAnnotation names the controller that a takeover took off an ASO object which it left in place.
	MadeForAnnotation = "infrastructure.cluster.x-k8s.io/capaz-made-for"
)

// MadeFor returns the value of MadeForAnnotation that names an owner.
func MadeFor(owner *unstructured.Unstructured) string { return owner.GetKind() + "/" + owner.GetName() }

// Object is an unstructured object, or a type that embeds one.
type Object interface {
	client.Object
	runtime.Unstructured
}

// CAPZOwnerOf reports whether CAPZ made an ASO object, and for which of the candidates. The owner is nil if it has
// been deleted.
//
// The controller reference alone does not tell. To pause an inline manifest, CAPZ applies it without that reference,
// and the API server then removes it.
func CAPZOwnerOf(
	obj *unstructured.Unstructured, candidates []*unstructured.Unstructured,
) (owner *unstructured.Unstructured, madeByCAPZ bool) {
	controller := metav1.GetControllerOfNoCopy(obj)
	if controller != nil && !refersToOurKind(*controller) {
		return nil, false
	}
	madeFor := obj.GetAnnotations()[MadeForAnnotation]
	applied := slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == CAPZFieldManager
	})
	isOwner := func(candidate *unstructured.Unstructured) bool {
		if controller != nil {
			return controller.Kind == candidate.GetKind() && controller.Name == candidate.GetName()
		}
		return madeFor == MadeFor(candidate) || applied && ManifestIndex(candidate, obj) >= 0
	}
	for _, candidate := range candidates {
		if candidate.GetNamespace() == obj.GetNamespace() && isOwner(candidate) {
			return candidate, true
		}
	}
	return nil, controller != nil || madeFor != "" || Detached(obj)
}

func refersToOurKind(ref metav1.OwnerReference) bool {
	return strings.HasPrefix(ref.APIVersion, infrav1.GroupVersion.Group+"/") && kinds.IsOurs(ref.Kind)
}

// ManifestIndex returns the position of an ASO object's manifest among the Manifests of an owner, or -1.
func ManifestIndex(owner, obj *unstructured.Unstructured) int {
	return slices.IndexFunc(Manifests(owner), func(m *unstructured.Unstructured) bool {
		return m.GetKind() == obj.GetKind() && m.GetName() == obj.GetName()
	})
}

// Detached reports whether a takeover has put an ASO object under the policy skip, and it is still under it.
func Detached(obj metav1.Object) bool {
	_, marked := obj.GetAnnotations()[DetachedAnnotation]
	return marked && obj.GetAnnotations()[ASOPolicyAnnotation] == string(aso.PolicySkip)
}

// DeletesInAzure reports whether a running ASO would delete an object's Azure resource along with it.
func DeletesInAzure(obj metav1.Object) bool {
	policy := aso.Policy(obj.GetAnnotations()[ASOPolicyAnnotation])
	return policy != aso.PolicySkip && policy != aso.PolicyDetachOnDelete
}

// NeededBy finds the candidates that the users depend on, directly or not. They have to stay, because deleting an ASO
// object's owner deletes the object too, and with it its Azure resource.
func NeededBy[T Object](users, candidates []T) map[types.UID]bool {
	needed := map[types.UID]bool{}
	for users = slices.Clone(users); len(users) > 0; users = users[1:] {
		user := users[0]
		for _, o := range candidates {
			if needed[o.GetUID()] || o.GetNamespace() != user.GetNamespace() {
				continue
			}
			if ownedBy(user, o) || refersTo(user.UnstructuredContent()["spec"], o) {
				needed[o.GetUID()] = true
				users = append(users, o)
			}
		}
	}
	return needed
}

// ownedBy reports whether the candidate owns an ASO object. Until ASO has set an owner reference there is only
// spec.owner, which names no kind.
func ownedBy(obj, candidate Object) bool {
	refs := obj.GetOwnerReferences()
	if slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return ref.UID == candidate.GetUID() }) {
		return true
	}
	named := jsondoc.String(obj.UnstructuredContent(), "spec.owner.name")
	return !slices.ContainsFunc(refs, isASO) && named == candidate.GetName()
}

// refersTo reports whether a JSON value holds a reference to the target, at any depth.
func refersTo(value any, target Object) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return refersTo(item, target) })
	case map[string]any:
		for _, field := range value {
			if refersTo(field, target) {
				return true
			}
		}
		return value["kind"] == target.GetObjectKind().GroupVersionKind().Kind && value["name"] == target.GetName()
	}
	return false
}
