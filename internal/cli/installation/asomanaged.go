package installation

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// ASOManaged holds objects of the AzureASOManaged* kinds, and of their templates.
type ASOManaged []*unstructured.Unstructured

// ListASOManaged reads those of one namespace, or of all if it is empty.
func ListASOManaged(ctx context.Context, r client.Reader, namespace string) (ASOManaged, error) {
	var found ASOManaged
	for _, kind := range kinds.ASO {
		for _, name := range []string{kind.Name, kind.Name + "Template"} {
			objects, err := List(ctx, r, infrav1.GroupVersion.WithKind(name), client.InNamespace(namespace))
			if err != nil {
				return nil, fmt.Errorf("listing %ss: %w", name, err)
			}
			found = append(found, objects...)
		}
	}
	return found, nil
}

// SignsInWith reports whether any of their manifests names a Secret as its credential.
func (objects ASOManaged) SignsInWith(secret metav1.Object) bool {
	for _, obj := range objects {
		if obj.GetNamespace() != secret.GetNamespace() {
			continue
		}
		for _, m := range slices.Concat(Manifests(obj), manifestsAt(obj, "spec.template.spec.resources[]")) {
			if credentialOf(m) == secret.GetName() {
				return true
			}
		}
	}
	return false
}

// Manifests returns the manifests in an object's spec.resources. They are not copies.
func Manifests(obj *unstructured.Unstructured) []*unstructured.Unstructured {
	return manifestsAt(obj, "spec.resources[]")
}

func manifestsAt(obj *unstructured.Unstructured, path string) []*unstructured.Unstructured {
	var manifests []*unstructured.Unstructured
	for _, fields := range jsondoc.Objects(obj.Object, path) {
		manifests = append(manifests, &unstructured.Unstructured{Object: fields})
	}
	return manifests
}

// credentialOf returns the name of the Secret that a manifest asks to sign in with, or "".
func credentialOf(m *unstructured.Unstructured) string {
	name, _, _ := unstructured.NestedString(m.Object, "metadata", "annotations", aso.CredentialAnnotation)
	return name
}
