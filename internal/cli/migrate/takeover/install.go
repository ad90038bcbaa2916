package takeover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

const (
	clusterctlLabel = "clusterctl.cluster.x-k8s.io"
	fieldManager    = "capaz-takeover"
	// firstRelease stands in for the version of an image whose tag gives none.
	firstRelease = "v2.0.0"
)

var inventoryKind = schema.GroupVersionKind{Group: clusterctlLabel, Kind: "Provider"}

// inventory is clusterctl's entry for the provider, or nil.
func (t *takeover) inventory(ctx context.Context, w *world) (*object, error) {
	providers, err := t.List(ctx, inventoryKind)
	return find(providers, inventoryKind.Kind, w.namespace(), installation.Provider), err
}

// checkManifest has the API server judge the manifest while CAPZ still runs.
func (t *takeover) checkManifest(ctx context.Context, w *world) (migrate.Stops, error) {
	if t.Manifest == nil || w.hasCapaz() {
		return nil, nil
	}
	if ours := t.Manifest.manager; w.manager != nil && (ours.Namespace != w.manager.Namespace || ours.Name != w.manager.Name) {
		return stop("give one with CAPZ's names, as from: clusterctl generate provider --infrastructure azure:"+firstRelease+" --target-namespace "+quote(w.namespace()),
			"the manifest has Deployment %s/%s, but CAPZ runs as %s/%s", ours.Namespace, ours.Name, w.manager.Namespace, w.manager.Name), nil
	}
	if !w.runsCAPZ() {
		return nil, nil
	}
	actions, err := t.installation(ctx, w, client.NewDryRunClient(t.Client), nil)
	var stops migrate.Stops
	for _, action := range actions {
		switch err := action.Do(ctx); {
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err), meta.IsNoMatchError(err):
			stops = append(stops, stop("correct the manifest, or what refuses it", "the API server would not %s: %.400v", action.What, err)...)
		case client.IgnoreNotFound(err) != nil: // what it needs may come earlier in the manifest
			return nil, fmt.Errorf("trying to %s: %w", action.What, err)
		}
	}
	return stops, err
}

func (t *takeover) install(ctx context.Context, w *world) ([]migrate.Action, error) {
	if w.hasCapaz() {
		return nil, nil
	}
	inventory, err := t.inventory(ctx, w)
	if err != nil {
		return nil, err
	}
	if t.Manifest == nil {
		remedy := "with the file from capaz's release, and your other flags, run: capaz takeover --apply --manifest infrastructure-components.yaml"
		return nil, stop(remedy, "there is no manifest to install capaz from, and until it is installed no manager runs")
	}
	return t.installation(ctx, w, t.Client, inventory)
}

// installation ends with the manager, so that a manager which is capaz shows that all else is in place.
func (t *takeover) installation(ctx context.Context, w *world, c client.Client, inventory *object) (actions []migrate.Action, _ error) {
	mark := func(obj client.Object) {
		// clusterctl moves, upgrades and deletes only what has its labels.
		if inventory != nil {
			label(obj, installation.ProviderLabel, installation.Provider)
			label(obj, clusterctlLabel, "")
		}
	}
	objects := slices.Clone(t.Manifest.objects)
	slices.SortStableFunc(objects, func(a, b *object) int { return cmp.Compare(rank(a), rank(b)) })
	for _, obj := range objects {
		if kind := obj.GetKind(); kind == "Secret" || kind == "Namespace" {
			// One that exists has the user's subscription, or the Pod Security level that its other pods need.
			if err := t.get(ctx, migrate.Reference(obj.GroupVersionKind(), obj)); err == nil {
				continue
			} else if !apierrors.IsNotFound(err) {
				return nil, err
			}
		}
		obj = obj.DeepCopy()
		mark(obj)
		delete(obj.Object, "status")
		if namespaced, err := c.IsObjectNamespaced(obj); err == nil && !namespaced {
			obj.SetNamespace("") // clusterctl gives one to every kind that it does not know
		}
		actions = append(actions, migrate.Action{What: "apply " + migrate.Label(obj), Do: func(ctx context.Context) error {
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(fieldManager), client.ForceOwnership)
		}})
	}

	manager := t.Manifest.manager.DeepCopy()
	mark(manager)
	image := t.Manifest.manager.Container().Image
	if release := releaseOf(image); inventory != nil && inventory.Object["version"] != release {
		actions = append(actions, t.Edit("set "+migrate.Label(inventory)+" to version "+release, inventory, func(obj *object) error {
			return unstructured.SetNestedField(obj.Object, release, "version")
		}))
	}
	return append(actions, migrate.Action{
		What: fmt.Sprintf("run %s in %s", image, migrate.Label(manager)),
		Do:   func(ctx context.Context) error { return replace(ctx, c, manager, w.manager != nil) },
	}), nil
}

func rank(obj *object) int {
	return -slices.Index([]string{"CustomResourceDefinition", "Namespace"}, obj.GetKind())
}

func releaseOf(image string) string {
	_, tag := installation.SplitImage(image)
	if release, err := version.ParseSemantic(tag); err == nil && release.Major() >= 2 {
		return "v" + release.String()
	}
	return firstRelease
}

// replace is an update, because applying would leave CAPZ's pod template with its serving certificate, which is gone.
func replace(ctx context.Context, c client.Client, ours *appsv1.Deployment, exists bool) error {
	if !exists {
		return c.Create(ctx, ours.DeepCopy(), client.FieldOwner(fieldManager))
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		theirs := &appsv1.Deployment{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(ours), theirs); err != nil {
			return err
		}
		return c.Update(ctx, succeed(theirs, ours), client.FieldOwner(fieldManager))
	})
}
