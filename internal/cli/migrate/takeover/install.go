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
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

const (
	fieldManager = "capaz-takeover"
	// firstRelease stands in for the version of an image whose tag gives none.
	firstRelease = "v2.0.0"
)

// inventory returns clusterctl's entry for the provider, or nil.
func (t *takeover) inventory(ctx context.Context, s *state) (*object, error) {
	providers, err := t.List(ctx, migrate.InventoryKind)
	return find(providers, migrate.InventoryKind.Kind, s.namespace(), installation.Provider), err
}

// checkManifest has the API server validate the manifest in a dry run, while CAPZ still runs.
func (t *takeover) checkManifest(ctx context.Context, s *state) (migrate.Stops, error) {
	if t.Manifest == nil || s.hasCapaz() {
		return nil, nil
	}
	capaz := client.ObjectKeyFromObject(t.Manifest.manager)
	if s.manager != nil && capaz != client.ObjectKeyFromObject(s.manager) {
		remedy := "give one with CAPZ's names, as from: clusterctl generate provider --infrastructure azure:" +
			firstRelease + " --target-namespace " + migrate.Quote(s.namespace())
		return stop(remedy, "the manifest has Deployment %s/%s, but CAPZ runs as %s/%s",
			capaz.Namespace, capaz.Name, s.manager.Namespace, s.manager.Name), nil
	}
	if !s.runsCAPZ() {
		return nil, nil
	}
	actions, err := t.installActions(ctx, s, client.NewDryRunClient(t.Client), nil)
	if err != nil {
		return nil, err
	}
	var stops migrate.Stops
	for _, action := range actions {
		err := action.Do(ctx)
		switch {
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err),
			meta.IsNoMatchError(err):
			stops = append(stops, stop("correct the manifest, or what refuses it",
				"the API server would not %s: %.400v", action.What, err)...)
		case apierrors.IsNotFound(err): // What it needs may come earlier in the manifest, and a dry run stores nothing.
		case err != nil:
			return nil, fmt.Errorf("trying to %s: %w", action.What, err)
		}
	}
	return stops, nil
}

// install applies the manifest, and turns CAPZ's Deployment into capaz's.
func (t *takeover) install(ctx context.Context, s *state) ([]migrate.Action, error) {
	if s.hasCapaz() {
		return nil, nil
	}
	inventory, err := t.inventory(ctx, s)
	if err != nil {
		return nil, err
	}
	if t.Manifest == nil {
		const remedy = "with the file from capaz's release, and your other flags, run: " +
			"capaz takeover --apply --manifest infrastructure-components.yaml"
		return nil, stop(remedy,
			"there is no manifest to install capaz from, and until it is installed no manager runs")
	}
	if t.Apply { // An object may have gained a field since the first step.
		if stops, err := t.checkSchema(ctx, s); err != nil || len(stops) > 0 {
			return nil, cmp.Or(err, stops.Err())
		}
	}
	return t.installActions(ctx, s, t.Client, inventory)
}

// installActions ends with the manager, so that a manager which is capaz shows that everything else is in place. The
// inventory is nil unless clusterctl installed CAPZ.
func (t *takeover) installActions(
	ctx context.Context, s *state, c client.Client, inventory *object,
) ([]migrate.Action, error) {
	addLabels := func(obj client.Object) {
		// clusterctl moves, upgrades and deletes only what has its labels.
		if inventory != nil {
			setLabel(obj, installation.ProviderLabel, installation.Provider)
			setLabel(obj, installation.ClusterctlLabel, "")
		}
	}
	objects, err := t.objectsToApply(ctx)
	if err != nil {
		return nil, err
	}
	var actions []migrate.Action
	for _, obj := range objects {
		addLabels(obj)
		apply := func(ctx context.Context) error {
			configuration := client.ApplyConfigurationFromUnstructured(obj)
			return c.Apply(ctx, configuration, client.FieldOwner(fieldManager), client.ForceOwnership)
		}
		actions = append(actions, migrate.Action{What: "apply " + migrate.Label(obj), Do: apply})
	}

	image := t.Manifest.manager.Container().Image
	if release := releaseOf(image); inventory != nil && inventory.Object["version"] != release {
		what := "set " + migrate.Label(inventory) + " to version " + release
		actions = append(actions, t.Edit(what, inventory, func(obj *object) error {
			return unstructured.SetNestedField(obj.Object, release, "version")
		}))
	}
	manager := t.Manifest.manager.DeepCopy()
	addLabels(manager)
	migrate.Annotate(manager, installation.ImageAnnotation(installation.Capaz), image)
	return append(actions, migrate.Action{
		What: fmt.Sprintf("run %s in %s", image, migrate.Label(manager)),
		Do:   func(ctx context.Context) error { return storeDeployment(ctx, c, manager, s.manager != nil) },
	}), nil
}

// objectsToApply returns copies of the manifest's objects, in the order in which they can be applied.
func (t *takeover) objectsToApply(ctx context.Context) ([]*object, error) {
	var objects []*object
	for _, obj := range t.Manifest.objects {
		// A Secret or Namespace that exists is kept. It has the user's subscription, or the Pod Security level that
		// the namespace's other pods need.
		if kind := obj.GetKind(); kind == "Secret" || kind == "Namespace" {
			err := t.Refresh(ctx, migrate.Reference(obj.GroupVersionKind(), obj))
			if err == nil {
				continue
			}
			if !apierrors.IsNotFound(err) {
				return nil, err
			}
		}
		obj = obj.DeepCopy()
		delete(obj.Object, "status")
		if namespaced, err := t.Client.IsObjectNamespaced(obj); err == nil && !namespaced {
			obj.SetNamespace("") // clusterctl gives a namespace to every kind that it does not know.
		}
		objects = append(objects, obj)
	}
	slices.SortStableFunc(objects, func(a, b *object) int { return cmp.Compare(applyOrder(a), applyOrder(b)) })
	return objects, nil
}

// applyOrder puts Namespaces first, then CRDs, then the rest.
func applyOrder(obj *object) int {
	return -slices.Index([]string{"CustomResourceDefinition", "Namespace"}, obj.GetKind())
}

func releaseOf(image string) string {
	_, tag := installation.SplitImage(image)
	if release, err := version.ParseSemantic(tag); err == nil && release.Major() >= 2 {
		return "v" + release.String()
	}
	return firstRelease
}

// storeDeployment updates an existing Deployment and does not apply over it. Applying would leave the volume of CAPZ's
// serving certificate in the pod template, and that certificate has been deleted.
func storeDeployment(ctx context.Context, c client.Client, capaz *appsv1.Deployment, exists bool) error {
	if !exists {
		return c.Create(ctx, capaz.DeepCopy(), client.FieldOwner(fieldManager))
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		capz := &appsv1.Deployment{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(capaz), capz); err != nil {
			return err
		}
		return c.Update(ctx, mergeDeployments(capz, capaz), client.FieldOwner(fieldManager))
	})
}
