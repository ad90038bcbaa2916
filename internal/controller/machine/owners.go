package machine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// machineFinalizer is Cluster API's. It holds a Machine while its node is drained.
const machineFinalizer = "machine.cluster.x-k8s.io"

// ownForDrain makes the Cluster an owner for only as long as a foreground deletion could cut a drain short. After
// that the garbage collector has its say again, so that the VM still goes if a stuck Machine is removed by force.
func ownForDrain(v *visit, machine *capi.Machine) {
	inBackground := aks.Going(machine) && !slices.Contains(machine.Finalizers, metav1.FinalizerDeleteDependents)
	if slices.Contains(machine.Finalizers, machineFinalizer) && !inBackground && !aks.Going(v.Cluster) {
		v.Object.OwnerReferences = lifecycle.WithOwners(v.Object, lifecycle.ClusterAsOwner(v.Cluster))
		return
	}
	isCluster := func(ref metav1.OwnerReference) bool { return ref.UID == v.Cluster.UID }
	v.Object.OwnerReferences = slices.DeleteFunc(v.Object.OwnerReferences, isCluster)
}

// machineDiffers reports whether anything has changed that a pass reads of the Machine.
func machineDiffers(a, b *capi.Machine) bool {
	return a.Differs(b) || !slices.Equal(a.Finalizers, b.Finalizers)
}

// withoutMachine is the halt for an object that no Machine owns. If only the Cluster holds it, nothing tells whether
// its Machine was removed by force, or with --cascade=orphan to keep the VM. So the VM stays until the Cluster is
// deleted. The object cannot wait for the garbage collector then, since the VM can hold that deletion up.
func (s steps) withoutMachine(ctx context.Context, v *visit) error {
	if !lifecycle.OwnedOnlyByCluster(v.Object) || v.Record.Empty() {
		return lifecycle.NoOwner("Machine")
	}
	if !aks.Going(v.Cluster) {
		return outcome.Block(infrav1.WaitingForOwnerReason,
			"no Machine owns this object any more; if its Machine has gone, delete this object to delete the VM")
	}
	err := s.Client.Delete(ctx, v.Object, client.Preconditions{UID: &v.Object.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting this object, which has no Machine, with its Cluster: %w", err)
	}
	return outcome.Wait(infrav1.DeletingReason, 0,
		"Cluster %s is being deleted, and this object with it", v.Cluster.Name)
}
