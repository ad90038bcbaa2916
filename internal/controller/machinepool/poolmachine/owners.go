package poolmachine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/owners"
)

// ownersOf are the owners that capaz gives an object. Cluster API adds the Machine, as the controller.
func ownersOf(pool *infrav1.AzureMachinePool, cluster *capi.Cluster) []metav1.OwnerReference {
	return []metav1.OwnerReference{
		{APIVersion: infrav1.GroupVersion.String(), Kind: infrav1.AzureMachinePoolKind, Name: pool.Name, UID: pool.UID},
		owners.Cluster(cluster),
	}
}

// EnsureOwners gives an object the owners that it lacks, because it is from CAPZ, an earlier release or a backup.
func EnsureOwners(
	ctx context.Context, c client.Writer, obj *infrav1.AzureMachinePoolMachine,
	pool *infrav1.AzureMachinePool, cluster *capi.Cluster,
) error {
	refs := owners.With(obj, ownersOf(pool, cluster)...)
	if slices.Equal(refs, obj.OwnerReferences) {
		return nil
	}
	patch := client.MergeFromWithOptions(obj.DeepCopy(), client.MergeFromWithOptimisticLock{})
	obj.OwnerReferences = refs
	if err := c.Patch(ctx, obj, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting the owners of AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	return nil
}
