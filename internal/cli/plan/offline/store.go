package offline

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// store is the client.Reader that gather reads in place of the manager's cache. It has the objects that have been
// added to it, and the Secrets and ConfigMaps in the files.
type store struct {
	files   *manifest.Set
	objects map[shelf]map[string]client.Object
}

// shelf is where the objects of one Go type in one namespace are.
type shelf struct {
	goType    reflect.Type
	namespace string
}

func newStore(files *manifest.Set) *store {
	return &store{files: files, objects: map[shelf]map[string]client.Object{}}
}

func shelfOf(obj client.Object, namespace string) shelf { return shelf{reflect.TypeOf(obj), namespace} }

// add stores the object itself, so later changes to it are seen. It gets a UID, as it would from an API server.
func (s *store) add(obj client.Object) {
	where := shelfOf(obj, obj.GetNamespace())
	if s.objects[where] == nil {
		s.objects[where] = map[string]client.Object{}
	}
	obj.SetUID(types.UID(fmt.Sprintf("%T/%s", obj, client.ObjectKeyFromObject(obj))))
	s.objects[where][obj.GetName()] = obj
}

// makeNew drops what an object from a dump says about its life in a management cluster. The plan is of its creation in
// an empty subscription.
func makeNew(obj client.Object) {
	obj.SetResourceVersion("")
	obj.SetDeletionTimestamp(nil)
	obj.SetOwnerReferences(nil)
	delete(obj.GetLabels(), capi.ClusterNameLabel)
	delete(obj.GetAnnotations(), capi.PausedAnnotation)
	delete(obj.GetAnnotations(), infrav1.RecordAnnotation)
}

// addASOObjects adds all objects of the ASO kinds, because a manifest may refer to that of any object in its namespace.
func (s *store) addASOObjects() {
	for _, file := range s.files.Objects {
		for _, kind := range kinds.ASO {
			if manifest.KeyOf(file).GroupKind != (schema.GroupKind{Group: kind.Group, Kind: kind.Name}) {
				continue
			}
			obj := kinds.New(kind, client.ObjectKeyFromObject(file))
			// An object that does not fit its kind has been reported.
			if runtime.DefaultUnstructuredConverter.FromUnstructured(file.Object, obj) == nil {
				makeNew(obj)
				s.add(obj)
			}
		}
	}
}

func (s *store) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	found, err := s.find(key, into)
	if err != nil {
		return err
	}
	if found == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(found.DeepCopyObject()).Elem())
	return nil
}

func (s *store) find(key client.ObjectKey, like client.Object) (client.Object, error) {
	inFiles := func(kind string) *unstructured.Unstructured {
		return s.files.Get(manifest.Key{
			GroupKind: schema.GroupKind{Kind: kind},
			Namespace: key.Namespace,
			Name:      key.Name,
		})
	}
	switch like.(type) {
	case *corev1.ConfigMap:
		if file := inFiles(aso.ConfigMapKind); file != nil {
			return manifest.As[corev1.ConfigMap](file)
		}
	case *corev1.Secret:
		if file := inFiles(aso.SecretKind); file != nil {
			return secretIn(file)
		}
	}
	return s.objects[shelfOf(like, key.Namespace)][key.Name], nil
}

// secretIn merges stringData into data, as an API server does.
func secretIn(file *unstructured.Unstructured) (*corev1.Secret, error) {
	secret, err := manifest.As[corev1.Secret](file)
	secret.Data = maps.Collect(maps.All(secret.Data))
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return secret, err
}

// List selects by namespace and by the indexes of package kinds, and orders by name.
func (s *store) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	options := new(client.ListOptions).ApplyOptions(opts)
	listed := kinds.Select(func(info kinds.Info) bool { return reflect.TypeOf(info.Kind.List) == reflect.TypeOf(into) })
	if len(listed) == 0 || options.Namespace == "" || options.FieldSelector == nil {
		return fmt.Errorf("cannot list %T in files, except by namespace and index", into)
	}
	kind := listed[0]
	byName := s.objects[shelfOf(kind.Object, options.Namespace)]
	var items []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		lacks := func(r fields.Requirement) bool {
			return !slices.Contains(kind.Indexes[r.Field](byName[name]), r.Value)
		}
		if !slices.ContainsFunc(options.FieldSelector.Requirements(), lacks) {
			items = append(items, byName[name].DeepCopyObject())
		}
	}
	return meta.SetList(into, items)
}
