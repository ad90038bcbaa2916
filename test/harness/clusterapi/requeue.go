package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// SkipWaits cuts short two fixed waits of Cluster API, which would add 45 s to the
// life of each cluster: a MachineSet's for the control plane, and a deleted
// control plane's for the workers. It annotates such an object once a second.
//
// The manager watches neither kind, so this cannot hide a watch event that it misses.
func SkipWaits(server *env.Server) *env.Loop {
	return env.StartLoop(time.Second, func(ctx context.Context) error {
		return errors.Join(
			requeueEach(ctx, server, machineSets, lacksMachines),
			requeueEach(ctx, server, controlPlanes, isBeingDeleted),
		)
	})
}

var (
	machineSets   = schema.FromAPIVersionAndKind("cluster.x-k8s.io/v1beta2", "MachineSetList")
	controlPlanes = schema.FromAPIVersionAndKind("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlaneList")
)

func isBeingDeleted(object *unstructured.Unstructured) bool {
	return object.GetDeletionTimestamp() != nil
}

func lacksMachines(set *unstructured.Unstructured) bool {
	want, _, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	have, _, _ := unstructured.NestedInt64(set.Object, "status", "replicas")
	return have < want
}

func requeueEach(
	ctx context.Context,
	server *env.Server,
	kind schema.GroupVersionKind,
	waiting func(*unstructured.Unstructured) bool,
) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	err := server.Client.List(ctx, &list)
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, object := range list.Items {
		if !waiting(&object) {
			continue
		}
		if err := Requeue(ctx, server, &object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// Requeue makes Cluster API reconcile one of its objects now.
func Requeue(ctx context.Context, server *env.Server, object client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"capaz.test/requeued":"%d"}}}`, time.Now().UnixNano())
	return server.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
