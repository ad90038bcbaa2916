package env

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Objects are the documents of a manifest, in order.
type Objects []*unstructured.Unstructured

// ParseObjects reads a manifest of YAML or JSON documents.
func ParseObjects(manifest []byte) (Objects, error) {
	var objects Objects
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifest), len(manifest))
	for {
		var document runtime.RawExtension
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(document.Raw) == 0:
			continue
		}
		object := new(unstructured.Unstructured)
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// ReadObjects reads a manifest from a file.
func ReadObjects(path string) (Objects, error) {
	manifest, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	objects, err := ParseObjects(manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return objects, nil
}

// Kustomize builds a kustomization in the repository's folder config.
func Kustomize(ctx context.Context, folder string) (Objects, error) {
	manifest, err := BuildKustomization(ctx, repo.Path("config", folder))
	if err != nil {
		return nil, err
	}
	return ParseObjects([]byte(manifest))
}

// BuildKustomization returns the manifest that the kustomization at a path gives.
func BuildKustomization(ctx context.Context, path string) (string, error) {
	kustomize, err := Tool("kustomize")
	if err != nil {
		return "", err
	}
	return Run(ctx, nil, kustomize, "build", path)
}

// Where returns the objects for which keep is true.
func (o Objects) Where(keep func(*unstructured.Unstructured) bool) Objects {
	return slices.DeleteFunc(slices.Clone(o), func(object *unstructured.Unstructured) bool { return !keep(object) })
}

// OfKind returns the objects of one kind.
func (o Objects) OfKind(kind string) Objects {
	return o.Where(func(object *unstructured.Unstructured) bool { return object.GetKind() == kind })
}

// In returns copies of the objects in another namespace.
func (o Objects) In(namespace string) Objects {
	moved := make(Objects, len(o))
	for i, object := range o {
		moved[i] = object.DeepCopy()
		moved[i].SetNamespace(namespace)
	}
	return moved
}

// Apply applies objects in order, as `kubectl apply --server-side --force-conflicts` does.
// It leaves its arguments as they are.
func (s *Server) Apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		configuration := client.ApplyConfigurationFromUnstructured(object.DeepCopy())
		if err := s.Client.Apply(ctx, configuration, client.FieldOwner("kubectl"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyYAML applies every document of a manifest.
func (s *Server) ApplyYAML(ctx context.Context, manifest string) error {
	objects, err := ParseObjects([]byte(manifest))
	if err != nil {
		return err
	}
	return s.Apply(ctx, objects...)
}

// Delete deletes objects in order and does not wait, as `kubectl delete --wait=false --ignore-not-found` does.
func (s *Server) Delete(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := s.Client.Delete(ctx, object.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// DropFinalizers removes all finalizers of an object, if it still exists.
func (s *Server) DropFinalizers(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(s.Client.Patch(ctx, object, WithoutFinalizers))
}

// WithoutFinalizers is the patch that does so.
var WithoutFinalizers = client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
