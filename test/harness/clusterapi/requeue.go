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
// The manager watches neither kind, so this cannot hide a wake-up that it misses.
func SkipWaits(server *env.Server) *env.Loop {
	machineSets := schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "MachineSetList"}
	controlPlanes := schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2", Kind: "KubeadmControlPlaneList"}
	return env.StartLoop(time.Second, func(ctx context.Context) error {
		return errors.Join(
			requeueEach(ctx, server, machineSets, lacksMachines),
			requeueEach(ctx, server, controlPlanes, func(o *unstructured.Unstructured) bool { return o.GetDeletionTimestamp() != nil }),
		)
	})
}

func lacksMachines(set *unstructured.Unstructured) bool {
	want, _, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	have, _, _ := unstructured.NestedInt64(set.Object, "status", "replicas")
	return have < want
}

func requeueEach(ctx context.Context, server *env.Server, kind schema.GroupVersionKind, waiting func(*unstructured.Unstructured) bool) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	if err := server.Client.List(ctx, &list); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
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

// Requeue makes Cluster API look at one of its objects now.
func Requeue(ctx context.Context, server *env.Server, object client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"capaz.test/woken":"%d"}}}`, time.Now().UnixNano())
	return server.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
