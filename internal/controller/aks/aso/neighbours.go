package aso

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// list reads the objects of some inline kinds. A kind that is not served has none.
func list(ctx context.Context, from client.Reader, of []*gate.Kind, options ...client.ListOption) ([]object, error) {
	var objects []object
	for _, kind := range of {
		items, err := kinds.List(ctx, from, kind, options...)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if obj, ok := item.(object); ok {
				objects = append(objects, obj)
			}
		}
	}
	return objects, nil
}

// others are the inline objects that the options select, less the pass's own.
func (p *pass[T]) others(ctx context.Context, options ...client.ListOption) ([]object, error) {
	objects, err := list(ctx, p.Gate, kinds.Inline, options...)
	return slices.DeleteFunc(objects, func(obj object) bool { return obj.GetUID() == p.Object.GetUID() }), err
}

// controlPlane is that of the pass's cluster, or nil.
func (p *pass[T]) controlPlane(ctx context.Context) (*controlPlane, error) {
	sibling, err := p.SiblingOf(ctx, kinds.InlineControlPlane, p.Object, p.Cluster)
	cp, _ := sibling.(*controlPlane)
	return cp, err
}

func sameCluster(a, b client.Object) bool {
	return a.GetNamespace() == b.GetNamespace() && lifecycle.ClusterNameOf(a) == lifecycle.ClusterNameOf(b)
}

// recordOf is empty for a record that cannot be read, which claims nothing.
func recordOf(obj client.Object) *record.Record {
	r, _ := record.Read(obj)
	return r
}

func kindOf(obj object) string {
	switch obj.(type) {
	case *cluster:
		return infrav1.AzureASOManagedClusterKind
	case *controlPlane:
		return infrav1.AzureASOManagedControlPlaneKind
	}
	return infrav1.AzureASOManagedMachinePoolKind
}

func label(obj object) string { return kindOf(obj) + " " + client.ObjectKeyFromObject(obj).String() }

func deleted(obj client.Object) bool { return !obj.GetDeletionTimestamp().IsZero() }
