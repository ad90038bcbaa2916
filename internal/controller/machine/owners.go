package machine

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/owners"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// machineFinalizer is Cluster API's. It holds a Machine while its node is drained.
const machineFinalizer = "machine.cluster.x-k8s.io"

// owner finds the Machine, and halts unless there is one and neither it nor the Cluster is being deleted.
func (s steps) owner(ctx context.Context, r *lifecycle.Request, m *infrav1.AzureMachine) (*capi.Machine, error) {
	owner, err := gather.Machine(ctx, s.env.Kube.Cache, m)
	if err != nil {
		return nil, err
	}
	if owner == nil {
		return nil, s.withoutMachine(ctx, r, m)
	}
	protectDrain(m, owner, r.Cluster)
	if err := lifecycle.CheckNotDeleted(kinds.Cluster, r.Cluster); err != nil {
		return nil, err
	}
	return owner, lifecycle.CheckNotDeleted(kinds.Machine, owner)
}

// protectDrain makes the Cluster an owner for as long as a foreground deletion could cut a drain short. After that the
// reference is removed, so that the garbage collector still deletes the VM if a stuck Machine is removed by force.
func protectDrain(m *infrav1.AzureMachine, owner *capi.Machine, cluster *capi.Cluster) {
	inBackground := capi.GoneOrDeleting(owner) && !slices.Contains(owner.Finalizers, metav1.FinalizerDeleteDependents)
	if slices.Contains(owner.Finalizers, machineFinalizer) && !inBackground && !capi.GoneOrDeleting(cluster) {
		m.OwnerReferences = owners.With(m, owners.Cluster(cluster))
		return
	}
	isCluster := func(ref metav1.OwnerReference) bool { return ref.UID == cluster.UID }
	m.OwnerReferences = slices.DeleteFunc(m.OwnerReferences, isCluster)
}

// machineDiffers reports whether anything has changed that a reconcile reads of the Machine.
func machineDiffers(a, b *capi.Machine) bool {
	return a.Differs(b) || !slices.Equal(a.Finalizers, b.Finalizers)
}

// withoutMachine is the halt for an object that no Machine owns. If only the Cluster owns it, nothing tells whether its
// Machine was removed by force, or with --cascade=orphan to keep the VM. So the VM stays until the Cluster is deleted.
// The object cannot wait for the garbage collector then, because the VM can hold up the Cluster's deletion.
func (s steps) withoutMachine(ctx context.Context, r *lifecycle.Request, m *infrav1.AzureMachine) error {
	if !owners.OnlyCluster(m) || r.Record.Empty() {
		return gather.NoOwner(m)
	}
	if !capi.GoneOrDeleting(r.Cluster) {
		return outcome.Block(infrav1.WaitingForOwnerReason,
			"no Machine owns this object any more; if its Machine has gone, delete this object to delete the VM")
	}
	err := s.env.Kube.Client.Delete(ctx, m, client.Preconditions{UID: &m.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting this object, which has no Machine, with its Cluster: %w", err)
	}
	return outcome.Wait(infrav1.DeletingReason, 0,
		"Cluster %s is being deleted, and this object with it", r.Cluster.Name)
}
