package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

var deploymentKind = appsv1.SchemeGroupVersion.WithKind("Deployment")

// reconciled are the kinds whose objects both managers keep up.
var reconciled = append([]*gate.Kind{
	kinds.AzureCluster, kinds.AzureMachine, kinds.AzureMachinePool,
	kinds.AzureManagedCluster, kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool,
}, kinds.Inline...)

// world is the management cluster between two steps.
type world struct {
	// manager is nil if there is none. There should be no rivals.
	manager *installation.Manager
	rivals  []installation.Manager
	// installed is what CAPZ and its ASO brought along, but for CRDs.
	installed []installation.Leftover

	// clusters are the Clusters on Azure, and objects those of the reconciled kinds.
	clusters, objects []*object
	identities        []*object

	asoWorld
}

func (t *takeover) survey(ctx context.Context) (*world, error) {
	w := &world{}
	for _, read := range []func(context.Context, *world) error{t.surveyInstallation, t.surveyClusters, t.surveyASO} {
		if err := read(ctx, w); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (t *takeover) surveyInstallation(ctx context.Context, w *world) error {
	managers, err := installation.Managers(ctx, t.Client, "")
	if err != nil {
		return fmt.Errorf("finding the manager: %w", err)
	}
	if managers = slices.DeleteFunc(managers, installation.Manager.Observes); len(managers) > 0 {
		w.manager, w.rivals = &managers[0], managers[1:]
	}
	components, err := installation.Components(ctx, t.Client)
	if err != nil {
		return fmt.Errorf("finding what CAPZ installed: %w", err)
	}
	secrets, err := installation.Secrets(ctx, t.Client, "")
	if err != nil {
		return fmt.Errorf("finding the Secrets of CAPZ and ASO: %w", err)
	}
	w.installed = slices.Concat(components, slices.DeleteFunc(secrets, w.capazMounts))
	if t.crds == nil {
		t.crds, err = t.findCRDs(ctx)
	}
	return err
}

func (t *takeover) surveyClusters(ctx context.Context, w *world) (err error) {
	for _, kind := range reconciled {
		objects, err := t.List(ctx, infrav1.GroupVersion.WithKind(kind.Name))
		if err != nil {
			return err
		}
		w.objects = append(w.objects, objects...)
	}
	if w.identities, err = t.List(ctx, infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind)); err != nil {
		return err
	}
	w.clusters, err = t.Clusters(ctx)
	w.clusters = slices.DeleteFunc(w.clusters, func(cluster *object) bool {
		return !kinds.IsOurs(stringAt(cluster, "spec", "infrastructureRef", "kind")) && len(w.membersOf(cluster)) == 0
	})
	return err
}

// namespace is the manager's.
func (w *world) namespace() string {
	if w.manager == nil {
		return installation.Namespace
	}
	return w.manager.Namespace
}

func (w *world) hasCAPZ() bool  { return w.manager != nil && w.manager.Product() == installation.CAPZ }
func (w *world) hasCapaz() bool { return w.manager != nil && !w.hasCAPZ() }

// runsCAPZ reports whether CAPZ is meant to be running.
func (w *world) runsCAPZ() bool { return w.hasCAPZ() && ptr.Deref(w.manager.Spec.Replicas, 1) > 0 }

// handingOver holds until capaz is installed and ASO has let go of all that CAPZ made.
func (w *world) handingOver() bool { return !w.hasCapaz() || len(w.attached) > 0 }

func (w *world) capazMounts(secret installation.Leftover) bool {
	return w.hasCapaz() && w.manager.Mounts(client.ObjectKeyFromObject(secret))
}

func (w *world) leftovers(of installation.Product) []installation.Leftover {
	return slices.DeleteFunc(slices.Clone(w.installed), func(l installation.Leftover) bool { return l.Of != of })
}

// webhooksOf are the webhook configurations of a product, which refuse writes while it is down.
func (w *world) webhooksOf(of installation.Product) []installation.Leftover {
	return slices.DeleteFunc(w.leftovers(of), func(l installation.Leftover) bool { return !strings.HasSuffix(l.Kind, "WebhookConfiguration") })
}

func (w *world) membersOf(cluster *object) []*object {
	return slices.DeleteFunc(slices.Clone(w.objects), func(obj *object) bool {
		return obj.GetNamespace() != cluster.GetNamespace() || capi.ClusterName(obj) != cluster.GetName()
	})
}

func (w *world) paused(obj *object) bool {
	cluster := find(w.clusters, "Cluster", obj.GetNamespace(), capi.ClusterName(obj))
	return capi.Annotated(obj, capi.PausedAnnotation) || cluster != nil && migrate.Paused(cluster)
}

func find(objects []*object, kind, namespace, name string) *object {
	for _, obj := range objects {
		if obj.GetName() == name && obj.GetNamespace() == namespace && obj.GetKind() == kind {
			return obj
		}
	}
	return nil
}

func stringAt(obj *object, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}

// items are the objects in the list at a path. They are not copies.
func items(obj map[string]any, path ...string) (found []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}

func deleting(obj *object) bool { return obj.GetDeletionTimestamp() != nil }

func (t *takeover) get(ctx context.Context, obj *object) error {
	return t.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}
