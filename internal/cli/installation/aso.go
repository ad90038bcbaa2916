package installation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const (
	// CAPZFieldManager is the name under which CAPZ applies inline manifests.
	CAPZFieldManager = "capz-manager"
	// DetachedAnnotation marks an ASO object that has nothing left to tell a takeover.
	DetachedAnnotation = "infrastructure.cluster.x-k8s.io/capaz-detached"
	// MadeForAnnotation names the controller that a takeover took off an ASO object which it left in place.
	MadeForAnnotation = "infrastructure.cluster.x-k8s.io/capaz-made-for"
)

// MadeFor is the value of MadeForAnnotation that names an owner.
func MadeFor(owner *unstructured.Unstructured) string { return owner.GetKind() + "/" + owner.GetName() }

// Object is one that was read whole.
type Object interface {
	client.Object
	runtime.Unstructured
}

// MakerOf tells whether an ASO object is CAPZ's, and finds its owner unless that has gone. To pause an inline
// manifest, CAPZ applies it without the owner reference, which the API server then removes.
func MakerOf(obj *unstructured.Unstructured, owners []*unstructured.Unstructured) (owner *unstructured.Unstructured, made bool) {
	controller := metav1.GetControllerOfNoCopy(obj)
	if controller != nil && (!strings.HasPrefix(controller.APIVersion, infrav1.GroupVersion.Group+"/") || !kinds.IsOurs(controller.Kind)) {
		return nil, false
	}
	applied := slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == CAPZFieldManager })
	isItsManifest := func(m *unstructured.Unstructured) bool {
		return m.GetKind() == obj.GetKind() && m.GetName() == obj.GetName()
	}
	madeFor := obj.GetAnnotations()[MadeForAnnotation]
	for _, owner := range owners {
		switch {
		case owner.GetNamespace() != obj.GetNamespace():
		case controller != nil && controller.Kind == owner.GetKind() && controller.Name == owner.GetName(),
			controller == nil && madeFor == MadeFor(owner),
			controller == nil && applied && slices.ContainsFunc(manifestsAt(owner, "spec", "resources"), isItsManifest):
			return owner, true
		}
	}
	return nil, controller != nil || madeFor != "" || Detached(obj)
}

// Detached reports whether a takeover has put an ASO object under the policy skip, and it still is.
func Detached(obj metav1.Object) bool {
	_, marked := obj.GetAnnotations()[DetachedAnnotation]
	return marked && obj.GetAnnotations()[ASOPolicyAnnotation] == string(aso.PolicySkip)
}

// DeletesInAzure reports whether a running ASO would delete an object's Azure resource along with it.
func DeletesInAzure(obj metav1.Object) bool {
	policy := aso.Policy(obj.GetAnnotations()[ASOPolicyAnnotation])
	return policy != aso.PolicySkip && policy != aso.PolicyDetachOnDelete
}

// NeededBy finds the candidates that users depend on, at any remove. Deleting an ASO object's owner
// would delete the object too, and so its Azure resource.
func NeededBy[T Object](users, candidates []T) map[types.UID]bool {
	needed := map[types.UID]bool{}
	for users = slices.Clone(users); len(users) > 0; users = users[1:] {
		user := users[0]
		for _, o := range candidates {
			if needed[o.GetUID()] || o.GetNamespace() != user.GetNamespace() {
				continue
			}
			if ownedBy(user, o) || refersTo(user.UnstructuredContent()["spec"], o) {
				needed[o.GetUID()], users = true, append(users, o)
			}
		}
	}
	return needed
}

// ownedBy goes by spec.owner, which names no kind, until ASO has turned that into an owner reference.
func ownedBy(user, candidate Object) bool {
	claimed := false
	for _, ref := range user.GetOwnerReferences() {
		if ref.UID == candidate.GetUID() {
			return true
		}
		claimed = claimed || isASO(ref)
	}
	owner, _, _ := unstructured.NestedString(user.UnstructuredContent(), "spec", "owner", "name")
	return !claimed && owner == candidate.GetName()
}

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

// Inline are objects of the inline AKS API, and their templates.
type Inline []*unstructured.Unstructured

// ReadInline reads those of one namespace, or of all.
func ReadInline(ctx context.Context, r client.Reader, namespace string) (inline Inline, _ error) {
	for _, kind := range kinds.Inline {
		for _, name := range []string{kind.Name, kind.Name + "Template"} {
			objects, err := All(ctx, r, infrav1.GroupVersion.WithKind(name), client.InNamespace(namespace))
			if err != nil {
				return nil, fmt.Errorf("listing %ss: %w", name, err)
			}
			inline = append(inline, objects...)
		}
	}
	return inline, nil
}

// SignsInWith reports whether any of their manifests names a Secret as its credential.
func (i Inline) SignsInWith(secret metav1.Object) bool {
	return slices.ContainsFunc(i, func(user *unstructured.Unstructured) bool {
		manifests := slices.Concat(manifestsAt(user, "spec", "resources"), manifestsAt(user, "spec", "template", "spec", "resources"))
		return user.GetNamespace() == secret.GetNamespace() && slices.ContainsFunc(manifests, func(m *unstructured.Unstructured) bool {
			named, _, _ := unstructured.NestedString(m.Object, "metadata", "annotations", aso.CredentialAnnotation)
			return named == secret.GetName()
		})
	})
}

// manifestsAt makes no copies.
func manifestsAt(obj *unstructured.Unstructured, path ...string) (manifests []*unstructured.Unstructured) {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			manifests = append(manifests, &unstructured.Unstructured{Object: fields})
		}
	}
	return manifests
}
