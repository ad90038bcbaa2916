package lifecycle

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// A copy of a live object has the original's owner, spec and finalizer, and so would take the original's resources for
// its own. Only the object that its owner refers to may act on Azure.

// whyCopy says why the object is not the one that its owner refers to. It is empty if the object may be that one.
func (r *Request) whyCopy(ctx context.Context, from client.Reader) (string, error) {
	if r.kind.Member && !r.Record.Empty() {
		return "", nil // what it has made has its own name, so that cannot be the original's
	}
	owner, err := r.owner(ctx, from)
	switch ref := r.kind.RefIn(owner); {
	case err != nil, r.kind.NameIn(owner) == r.object.GetName():
		return "", err
	case ref.Name != "":
		return fmt.Sprintf("%s %s refers to %s %s, and not to this object",
			r.kind.Owner.Name, owner.GetName(), ref.Kind, ref.Name), nil
	case owner == nil && r.deleted() && record.Foreign(r.object):
		return "the object has no owner, and its record is another object's", nil
	}
	return "", nil
}

// owner is nil if the object has none.
func (r *Request) owner(ctx context.Context, from client.Reader) (client.Object, error) {
	kind := r.kind.Owner
	name := capi.OwnerName(r.object, kind.Name)
	switch {
	case kind == kinds.Cluster && r.Cluster != nil:
		return r.Cluster, nil
	case kind == kinds.Cluster, name == "":
		return nil, nil
	}
	return kinds.Get(ctx, from, kind, client.ObjectKey{Namespace: r.object.GetNamespace(), Name: name})
}

// checkNotCopy halts a copy. It removes the copied finalizer, because the owner that tells the copy from the original
// may be gone by the time that the copy is deleted.
func (r *Request) checkNotCopy(ctx context.Context) error {
	why, err := r.whyCopy(ctx, r.env.Kube.Cache)
	if why == "" {
		return err
	}
	if r.Record.Empty() {
		controllerutil.RemoveFinalizer(r.object, r.kind.Finalizer)
	}
	delete(r.object.GetAnnotations(), capi.BlockMoveAnnotation)
	return outcome.Block(infrav1.NotOwnedReason,
		"%s, so this object does nothing in Azure; delete it, or give it an owner that refers to it", why)
}

// RecordIsOfAnotherCluster reports whether the record names another Cluster than the object's. To act on it would be to
// act on the resources that have that Cluster's tags.
func (r *Request) RecordIsOfAnotherCluster() bool {
	cluster := capi.ClusterName(r.object)
	return cluster != "" && r.Record.Cluster() != cluster
}
