package migrate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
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

// Backup returns the action that saves objects as YAML, in a file that only its owner can read. It saves the objects of
// Cluster API, the managers and the given objects. It adds the Secrets and ConfigMaps of their namespaces, and of the
// namespaces that identities refer to. It never replaces a file: if the path is taken, the name gets a number.
func (s *Session) Backup(path string, managers []installation.Manager, more ...*Object) Action {
	path = unusedPath(path)
	return Action{What: "save " + path, Do: func(ctx context.Context) error {
		objects, err := s.clusterAPIObjects(ctx)
		if err != nil {
			return err
		}
		objects = append(objects, more...)
		for _, m := range managers {
			deployment := Deployment(m)
			if err := s.Refresh(ctx, deployment); err != nil {
				return err
			}
			objects = append(objects, deployment)
		}
		stores, err := s.secretsAndConfigMaps(ctx, objects)
		if err != nil {
			return err
		}
		return Save(path, append(stores, objects...), renameUnlessTaken)
	}}
}

// unusedPath puts a number before the extension of a path that is taken.
func unusedPath(path string) string {
	extension := filepath.Ext(path)
	candidate := path
	for n := 2; ; n++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate // If the folder cannot be used, saving reports that.
		}
		candidate = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), n, extension)
	}
}

func (s *Session) secretsAndConfigMaps(ctx context.Context, objects []*Object) ([]*Object, error) {
	namespaces := sets.New[string]()
	for _, obj := range objects {
		namespaces.Insert(obj.GetNamespace(), jsondoc.String(obj.Object, "spec.clientSecret.namespace"))
	}
	namespaces.Delete("")

	var stores []*Object
	for _, namespace := range sets.List(namespaces) {
		for _, kind := range []string{"Secret", "ConfigMap"} {
			found, err := s.List(ctx, corev1.SchemeGroupVersion.WithKind(kind), client.InNamespace(namespace))
			if err != nil {
				return nil, err
			}
			stores = append(stores, found...)
		}
	}
	isToken := func(obj *Object) bool { return obj.Object["type"] == string(corev1.SecretTypeServiceAccountToken) }
	return slices.DeleteFunc(stores, isToken), nil
}

// Save writes objects to a temporary file, and has rename give that its name once it is complete and on disk.
func Save(path string, objects []*Object, rename func(from, to string) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	w := bufio.NewWriter(file)
	for _, obj := range objects {
		if err := writeDocument(w, obj); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Flush(), file.Sync()); err != nil {
		return err
	}
	return rename(file.Name(), path)
}

func renameUnlessTaken(from, to string) error {
	// Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have no links.
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(from, to)
}

// writeDocument writes an object in a form that is safe to restore. Its owner references become comments, because a
// restored owner has another UID: the object would be collected as garbage, and its Azure resources deleted.
func writeDocument(w *bufio.Writer, obj *Object) error {
	fmt.Fprintln(w, "---")
	for _, owner := range obj.GetOwnerReferences() {
		fmt.Fprintf(w, "# owner: %q\n", owner.APIVersion+" "+owner.Kind+" "+owner.Name)
	}
	obj = obj.DeepCopy()
	obj.SetOwnerReferences(nil)
	obj.SetManagedFields(nil)
	obj.SetResourceVersion("") // kubectl create refuses an object that has one.
	document, err := yaml.Marshal(obj.Object)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", Label(obj), err)
	}
	_, err = w.Write(document)
	return err
}
