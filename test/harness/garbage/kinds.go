package garbage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

const discoveryPeriod = 2 * time.Second

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// kind is something that the server serves, or once served.
type kind struct {
	resource           schema.GroupVersionResource
	namespaced, served bool

	// store is nil unless the kind's objects are followed.
	store    cache.Store
	unfollow context.CancelFunc
}

func followed(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Group, "cluster.x-k8s.io") ||
		kind.Group == "" && slices.Contains([]string{"Namespace", "Secret", "ConfigMap"}, kind.Kind)
}

// discover follows the kinds that have come, and lets go of those that have gone or changed version.
func (c *collector) discover(ctx context.Context) error {
	if time.Since(c.discovered) < discoveryPeriod {
		return nil
	}
	c.discovered = time.Now()
	lists, err := c.server.Clientset.Discovery().ServerPreferredResourcesWithContext(ctx)
	// A broken aggregated API must not stop the collection of everything else.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}

	served := map[schema.GroupKind]*kind{}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		for _, resource := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			served[gvk.GroupKind()] = &kind{
				resource:   gvk.GroupVersion().WithResource(resource.Name),
				namespaced: resource.Namespaced,
				served:     true,
			}
		}
	}
	for name, old := range c.kinds {
		if now, ok := served[name]; ok && old.served && now.resource == old.resource {
			delete(served, name)
			continue
		}
		if old.store != nil {
			old.unfollow()
		}
		old.served = false
		old.store = nil
	}
	for name, k := range served {
		c.kinds[name] = k
		if followed(name) {
			c.follow(ctx, k)
		}
	}
	return nil
}

func (c *collector) follow(ctx context.Context, k *kind) {
	generic := metadatainformer.NewFilteredMetadataInformer(c.metadata, k.resource, metav1.NamespaceAll, 0, nil, nil)
	informer := generic.Informer()
	// Tests break kinds on purpose, and the informer's errors would read as the manager's.
	ctx, k.unfollow = context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	_ = informer.SetWatchErrorHandler(func(*cache.Reflector, error) {}) // This fails only once the informer runs.
	k.store = informer.GetStore()
	go informer.RunWithContext(ctx)
}

func (c *collector) graph() graph {
	g := graph{
		objects:    map[types.UID]*metav1.PartialObjectMetadata{},
		dependents: map[types.UID][]*metav1.PartialObjectMetadata{},
	}
	for name, k := range c.kinds {
		if k.store == nil {
			continue
		}
		for _, item := range k.store.List() {
			object := *item.(*metav1.PartialObjectMetadata)
			object.SetGroupVersionKind(name.WithVersion(k.resource.Version))
			g.objects[object.UID] = &object
			for _, reference := range object.OwnerReferences {
				g.dependents[reference.UID] = append(g.dependents[reference.UID], &object)
			}
		}
	}
	return g
}
