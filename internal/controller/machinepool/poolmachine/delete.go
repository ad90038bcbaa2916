package poolmachine

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Release removes an object's finalizer.
func Release(ctx context.Context, c client.Writer, obj *infrav1.AzureMachinePoolMachine) error {
	released := obj.DeepCopy()
	if !controllerutil.RemoveFinalizer(released, infrav1.MachinePoolMachineFinalizer) {
		return nil
	}
	err := c.Patch(ctx, released, client.MergeFromWithOptions(obj, client.MergeFromWithOptimisticLock{}))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("releasing AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	return nil
}

// Delete deletes an object. One that is gone already is no error.
func Delete(ctx context.Context, c client.Writer, obj *infrav1.AzureMachinePoolMachine) error {
	if err := c.Delete(ctx, obj, client.Preconditions{UID: &obj.UID}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting AzureMachinePoolMachine %s: %w", obj.Name, err)
	}
	return nil
}
