package lifecycle

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Parents are the objects of its cluster whose deletion policy an object follows, such as a machine's AzureCluster.
type Parents struct {
	objects []client.Object
	// missing is set if one has gone, or may have.
	missing bool
}

// ParentOf is the parent of a type, or nil.
func ParentOf[P client.Object](parents Parents) (none P) {
	for _, obj := range parents.objects {
		if parent, ok := obj.(P); ok {
			return parent
		}
	}
	return none
}

// controlPlane is the AKS control plane among the parents, or nil.
func (p Parents) controlPlane() client.Object {
	if plane := ParentOf[*infrav1.AzureManagedControlPlane](p); plane != nil {
		return plane
	}
	if plane := ParentOf[*infrav1.AzureASOManagedControlPlane](p); plane != nil {
		return plane
	}
	return nil
}

// cachedParents finds the parents in the cache.
func (r *Request) cachedParents(ctx context.Context) (Parents, error) {
	return r.findParents(func(kind *gate.Kind) (client.Object, error) {
		return gather.Sibling(ctx, r.env.Kube.Cache, kind, r.object, r.Cluster)
	})
}

// liveParents reads them from the API server, because the cache could miss a policy that was set a moment ago.
func (r *Request) liveParents(ctx context.Context) (Parents, error) {
	return r.findParents(func(kind *gate.Kind) (client.Object, error) {
		cached, err := gather.Sibling(ctx, r.env.Kube.Cache, kind, r.object, r.Cluster)
		if cached == nil {
			return nil, err
		}
		return kinds.Get(ctx, r.env.Kube.Cache.Live(), kind, client.ObjectKeyFromObject(cached))
	})
}

func (r *Request) findParents(find func(*gate.Kind) (client.Object, error)) (Parents, error) {
	var parents Parents
	for _, kind := range r.kind.Parents {
		if r.Cluster != nil && !kinds.Of(kind).RefIn(r.Cluster).Is(kind.Group, kind.Name) {
			continue
		}
		parent, err := find(kind)
		switch {
		case err != nil:
			return Parents{}, err
		case parent == nil:
			parents.missing = true
		default:
			parents.objects = append(parents.objects, parent)
		}
	}
	return parents, nil
}
