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
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// ApplyOptions say how a manifest would be applied, which decides what becomes of the fields that it leaves out.
type ApplyOptions struct {
	ServerSide bool
	// FieldManager is the name under which it is applied server-side.
	FieldManager string
}

// readByCapaz are the kinds, besides its own, whose change capaz sees directly.
var readByCapaz = []schema.GroupKind{
	{Kind: "Secret"},
	{Kind: "ConfigMap"},
	{Group: capi.Group, Kind: "Cluster"},
	{Group: capi.Group, Kind: "Machine"},
	{Group: capi.Group, Kind: "MachinePool"},
}

// Apply makes the plan see the cluster as it would be with the manifest applied, and cover the manifest's namespaces.
// The API server works the objects out in dry runs, so its defaults, validation and webhooks all count.
func (p *Planner) Apply(ctx context.Context, set *manifest.Set, options ApplyOptions) error {
	applied := &manifest.Set{}
	for _, obj := range set.Objects {
		key := manifest.KeyOf(obj)
		if !isReadByCapaz(key) && !strings.HasSuffix(key.Group, capi.Group) {
			continue
		}
		if !slices.Contains(p.Namespaces, key.Namespace) {
			p.Namespaces = append(p.Namespaces, key.Namespace)
		}
		before, after, err := p.dryRunApply(ctx, obj, options)
		if err != nil {
			return fmt.Errorf("%s of namespace %s would not be applied: %s",
				key, key.Namespace, echoedInput.ReplaceAllString(err.Error(), ""))
		}
		if triggersClusterAPI(before, after) {
			p.gaps = append(p.gaps, fmt.Sprintf(
				"%s %s/%s would change, and what Cluster API then makes or replaces cannot be told",
				key.Kind, key.Namespace, key.Name))
		}
		if !isReadByCapaz(key) {
			continue
		}
		if err := p.addToOverlay(after); err != nil {
			return err
		}
		applied.Add(after)
	}
	if len(p.Namespaces) == 0 {
		return errors.New("the input has no object that capaz or Cluster API reads")
	}
	setOwners(applied)
	return nil
}

func isReadByCapaz(key manifest.Key) bool {
	return key.Azure() || slices.Contains(readByCapaz, key.GroupKind)
}

func (p *Planner) addToOverlay(obj *unstructured.Unstructured) error {
	kind := obj.GroupVersionKind()
	mapping, err := p.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	obj.SetResourceVersion(cmp.Or(obj.GetResourceVersion(), "1")) // A dry run gives a new object none.
	resource := mapping.Resource.GroupResource()
	p.overlay[resource] = append(p.overlay[resource], obj)
	return nil
}

// triggersClusterAPI reports whether an edit reaches Azure through objects that Cluster API creates or changes.
func triggersClusterAPI(before, after *unstructured.Unstructured) bool {
	path := "spec.topology"
	// A new template does nothing until another edit refers to it, so only an existing one counts.
	isExistingTemplate := strings.HasSuffix(after.GetKind(), "Template") && before.GetUID() != ""
	if !isReadByCapaz(manifest.KeyOf(after)) || isExistingTemplate {
		path = "spec"
	}
	return !reflect.DeepEqual(jsondoc.Get(before.Object, path), jsondoc.Get(after.Object, path))
}

// echoedInput matches where the API server repeats what it was sent, which can be a secret. It repeats the whole of a
// patch that it cannot decode, and a value of the wrong type in a server-side apply.
var echoedInput = regexp.MustCompile(`(?s)^.*Invalid value: "(?:\{|map\[)(?:[^"\\]|\\.)*": |, got &.*$`)

// dryRunApply does what kubectl apply --dry-run=server does. Before is empty for a new object.
func (p *Planner) dryRunApply(
	ctx context.Context, obj *unstructured.Unstructured, options ApplyOptions,
) (before, after *unstructured.Unstructured, err error) {
	c := client.WithFieldValidation(client.NewDryRunClient(p.client), metav1.FieldValidationStrict)
	before = &unstructured.Unstructured{}
	before.SetGroupVersionKind(obj.GroupVersionKind())
	after = obj.DeepCopy()
	err = c.Get(ctx, client.ObjectKeyFromObject(obj), before)
	switch {
	case apierrors.IsNotFound(err):
		return before, after, c.Create(ctx, after)
	case err != nil:
		return nil, nil, err
	case options.ServerSide:
		configuration := client.ApplyConfigurationFromUnstructured(after)
		owner := client.FieldOwner(options.FieldManager)
		return before, after, c.Apply(ctx, configuration, owner, client.ForceOwnership)
	}
	patch, err := clientSidePatch(before, obj)
	if err != nil {
		return nil, nil, err
	}
	return before, after, c.Patch(ctx, after, client.RawPatch(types.MergePatchType, patch))
}

func clientSidePatch(stored, wanted *unstructured.Unstructured) ([]byte, error) {
	storedJSON, err := stored.MarshalJSON()
	if err != nil {
		return nil, err
	}
	wantedJSON, err := wanted.MarshalJSON()
	if err != nil {
		return nil, err
	}
	lastApplied := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	return jsonmergepatch.CreateThreeWayJSONMergePatch(lastApplied, wantedJSON, storedJSON)
}

// setOwners gives new objects the owner and the label that Cluster API would give them at once.
func setOwners(set *manifest.Set) {
	for _, owner := range slices.Concat(set.Core("Cluster"), set.Core("Machine"), set.Core("MachinePool")) {
		ref := metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(),
			Kind:       owner.GetKind(),
			Name:       owner.GetName(),
			UID:        owner.GetUID(),
		}
		cluster := cmp.Or(jsondoc.String(owner.Object, "spec.clusterName"), owner.GetName())
		for _, key := range manifest.Infrastructure(owner) {
			obj := set.Get(key)
			if obj == nil || capi.OwnerName(obj, owner.GetKind()) != "" {
				continue
			}
			obj.SetOwnerReferences(append(obj.GetOwnerReferences(), ref))
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{capi.ClusterNameLabel: cluster}))
		}
	}
}
