package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Applier says how a manifest would be applied, which decides what becomes of the fields that it leaves out.
type Applier struct {
	ServerSide bool
	// FieldManager is the name under which it is applied server-side.
	FieldManager string
}

// readByCapaz are the kinds, besides its own, whose change capaz sees directly.
var readByCapaz = []schema.GroupKind{
	{Kind: "Secret"}, {Kind: "ConfigMap"},
	{Group: capi.Group, Kind: "Cluster"}, {Group: capi.Group, Kind: "Machine"}, {Group: capi.Group, Kind: "MachinePool"},
}

// Apply makes the survey see the cluster as it would be with the manifest applied. The API server works
// that out in dry runs, so its defaults, validation and webhooks all count. The survey then covers the manifest's namespaces.
func (s *Survey) Apply(ctx context.Context, set *manifest.Set, how Applier) error {
	applied := &manifest.Set{}
	for _, obj := range set.Objects {
		key := manifest.KeyOf(obj)
		direct := key.Azure() || slices.Contains(readByCapaz, key.GroupKind)
		if !direct && !strings.HasSuffix(key.Group, capi.Group) {
			continue
		}
		if !slices.Contains(s.Namespaces, key.Namespace) {
			s.Namespaces = append(s.Namespaces, key.Namespace)
		}
		before, after, err := s.dryRun(ctx, obj, how)
		if err != nil {
			return fmt.Errorf("%s of namespace %s would not be applied: %s", key, key.Namespace, quoted.ReplaceAllString(err.Error(), ""))
		}
		if setsOffClusterAPI(before, after, direct) {
			s.gaps = append(s.gaps, fmt.Sprintf("%s %s/%s would change, and what Cluster API then makes or replaces cannot be told", key.Kind, key.Namespace, key.Name))
		}
		if !direct {
			continue
		}
		mapping, err := s.client.RESTMapper().RESTMapping(key.GroupKind, after.GroupVersionKind().Version)
		if err != nil {
			return err
		}
		after.SetResourceVersion(cmp.Or(after.GetResourceVersion(), "1")) // a dry run gives a new object none
		applied.Add(after)
		s.overlay[mapping.Resource.GroupResource()] = append(s.overlay[mapping.Resource.GroupResource()], after)
	}
	if len(s.Namespaces) == 0 {
		return errors.New("the input has no object that capaz or Cluster API reads")
	}
	claim(applied)
	return nil
}

// setsOffClusterAPI reports whether an edit reaches Azure through objects that Cluster API makes or changes.
func setsOffClusterAPI(before, after *unstructured.Unstructured, direct bool) bool {
	path := "spec.topology"
	// A new template does nothing until another edit refers to it.
	if !direct || strings.HasSuffix(after.GetKind(), "Template") && before.GetUID() != "" {
		path = "spec"
	}
	return !reflect.DeepEqual(manifest.At(before.Object, path), manifest.At(after.Object, path))
}

// quoted is where the API server repeats what it was sent, which can be a secret: the whole of a patch that it
// cannot decode, or a value of the wrong type in a server-side apply.
var quoted = regexp.MustCompile(`(?s)^.*Invalid value: "(?:\{|map\[)(?:[^"\\]|\\.)*": |, got &.*$`)

// dryRun does what kubectl apply does. Before is empty for a new object.
func (s *Survey) dryRun(ctx context.Context, obj *unstructured.Unstructured, how Applier) (before, after *unstructured.Unstructured, err error) {
	c := client.WithFieldValidation(client.NewDryRunClient(s.client), metav1.FieldValidationStrict)
	before, after = &unstructured.Unstructured{}, obj.DeepCopy()
	before.SetGroupVersionKind(obj.GroupVersionKind())
	err = c.Get(ctx, client.ObjectKeyFromObject(obj), before)
	switch {
	case apierrors.IsNotFound(err):
		return before, after, c.Create(ctx, after)
	case err != nil:
		return nil, nil, err
	case how.ServerSide:
		return before, after, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(after), client.FieldOwner(how.FieldManager), client.ForceOwnership)
	}
	current, errCurrent := before.MarshalJSON()
	wanted, errWanted := obj.MarshalJSON()
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(before.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), wanted, current)
	if err := cmp.Or(errCurrent, errWanted, err); err != nil {
		return nil, nil, err
	}
	return before, after, c.Patch(ctx, after, client.RawPatch(types.MergePatchType, patch))
}

// claim gives new objects the owner and the label that Cluster API would give them at once.
func claim(set *manifest.Set) {
	for _, owner := range slices.Concat(set.Core("Cluster"), set.Core("Machine"), set.Core("MachinePool")) {
		for _, key := range manifest.Infrastructure(owner) {
			obj := set.Get(key)
			if obj == nil || capi.OwnerName(obj, owner.GetKind()) != "" {
				continue
			}
			obj.SetOwnerReferences(append(obj.GetOwnerReferences(),
				metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}))
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{capi.ClusterNameLabel: cmp.Or(manifest.Text(owner.Object, "spec.clusterName"), owner.GetName())}))
		}
	}
}
