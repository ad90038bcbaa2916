package migrate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// clusterAPIObjects lists the objects of Cluster API and of all its providers.
func (s *Session) clusterAPIObjects(ctx context.Context) ([]*Object, error) {
	crds := &metav1.PartialObjectMetadataList{}
	crds.SetGroupVersionKind(installation.CRDKind.GroupVersion().WithKind(installation.CRDKind.Kind + "List"))
	if err := s.Client.List(ctx, crds); err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	var all []*Object
	for _, crd := range crds.Items {
		if !strings.HasSuffix(crd.Name, "."+capi.Group) {
			continue
		}
		kind, err := s.Client.RESTMapper().KindFor(schema.ParseGroupResource(crd.Name).WithVersion(""))
		if err != nil {
			return nil, fmt.Errorf("finding the kind of %s: %w", crd.Name, err)
		}
		objects, err := s.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// Backup is the action of saving, as YAML that only its owner can read, the objects of Cluster API, the managers
// and more, with the Secrets and ConfigMaps of their namespaces and of those that identities refer to.
// It never replaces a file: if path is taken, the name gets a number.
func (s *Session) Backup(path string, managers []installation.Manager, more ...*Object) Action {
	path = vacant(path)
	return Action{What: "save " + path, Do: func(ctx context.Context) error {
		objects, err := s.clusterAPIObjects(ctx)
		if err != nil {
			return err
		}
		objects = append(objects, more...)
		for _, m := range managers {
			deployment := Deployment(m)
			if err := s.Client.Get(ctx, client.ObjectKeyFromObject(m), deployment); err != nil {
				return err
			}
			objects = append(objects, deployment)
		}
		stores, err := s.storesBeside(ctx, objects)
		if err != nil {
			return err
		}
		return save(path, append(stores, objects...))
	}}
}

func vacant(path string) string {
	extension := filepath.Ext(path)
	for n, name := 2, path; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name // if the folder cannot be used, saving will say so
		}
		name = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), n, extension)
	}
}

func (s *Session) storesBeside(ctx context.Context, objects []*Object) ([]*Object, error) {
	namespaces := map[string]bool{}
	for _, obj := range objects {
		elsewhere, _, _ := unstructured.NestedString(obj.Object, "spec", "clientSecret", "namespace")
		namespaces[obj.GetNamespace()], namespaces[elsewhere] = true, true
	}
	delete(namespaces, "")

	var stores []*Object
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		for _, kind := range []string{"Secret", "ConfigMap"} {
			found, err := s.List(ctx, corev1.SchemeGroupVersion.WithKind(kind), client.InNamespace(namespace))
			if err != nil {
				return nil, err
			}
			stores = append(stores, found...)
		}
	}
	return slices.DeleteFunc(stores, func(obj *Object) bool { return obj.Object["type"] == string(corev1.SecretTypeServiceAccountToken) }), nil
}

// save gives the file its name only once it is whole and on disk.
func save(path string, objects []*Object) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*") // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	w := bufio.NewWriter(file)
	for _, obj := range objects {
		obj = obj.DeepCopy()
		obj.SetManagedFields(nil)
		obj.SetResourceVersion("") // kubectl create refuses an object that has one
		// A restored owner has another UID, so its dependents would be deleted as garbage, and their Azure resources too.
		fmt.Fprintln(w, "---")
		for _, owner := range obj.GetOwnerReferences() {
			fmt.Fprintf(w, "# owner: %q\n", owner.APIVersion+" "+owner.Kind+" "+owner.Name)
		}
		obj.SetOwnerReferences(nil)
		text, err := yaml.Marshal(obj.Object)
		if err != nil {
			return fmt.Errorf("encoding %s: %w", Label(obj), err)
		}
		fmt.Fprintf(w, "%s", text)
	}
	if err := errors.Join(w.Flush(), file.Sync()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(file.Name(), path) // some file systems have no links
}
