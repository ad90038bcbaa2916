package poolmachine

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// Name is the name that CAPZ gives an instance's object, and Cluster API its Machine.
func Name(pool *infrav1.AzureMachinePool, instance *scaleset.Instance) string {
	return name(pool.Name, instance.ID.Name())
}

func name(pool, instance string) string {
	return pool + "-" + strings.ToLower(strings.ReplaceAll(instance, "_", "-"))
}

// New is the object for an instance, with the labels by which Cluster API and CAPZ find it.
func New(
	pool *infrav1.AzureMachinePool, owner *capi.MachinePool, cluster *capi.Cluster, instance *scaleset.Instance,
) *infrav1.AzureMachinePoolMachine {
	labels := map[string]string{
		capi.ClusterNameLabel:    cluster.Name,
		capi.PoolNameLabel:       owner.NameLabel(),
		infrav1.MachinePoolLabel: capi.LabelValue(pool.Name),
		cluster.Name:             "owned",
	}
	if filter, ok := pool.Labels[capi.WatchFilterLabel]; ok {
		labels[capi.WatchFilterLabel] = filter
	}
	return &infrav1.AzureMachinePoolMachine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       pool.Namespace,
			Name:            Name(pool, instance),
			Labels:          labels,
			Finalizers:      []string{infrav1.MachinePoolMachineFinalizer},
			OwnerReferences: ownersOf(pool, cluster),
		},
		Spec: infrav1.AzureMachinePoolMachineSpec{ProviderID: instance.ID.ProviderID(), InstanceID: instance.ID.Name()},
	}
}

// OfPool selects the objects of an AzureMachinePool.
func OfPool(pool client.Object) []client.ListOption {
	return []client.ListOption{
		client.InNamespace(pool.GetNamespace()),
		client.MatchingLabels{infrav1.MachinePoolLabel: capi.LabelValue(pool.GetName())},
	}
}

// PoolName names the object's AzureMachinePool, also after the garbage collector has dropped the reference to it.
func PoolName(obj client.Object) string {
	for _, owner := range obj.GetOwnerReferences() {
		if owner.Kind == infrav1.AzureMachinePoolKind {
			return owner.Name
		}
	}
	// The label has only a hash of a long name, but the object's own name begins with the pool's.
	label := obj.GetLabels()[infrav1.MachinePoolLabel]
	own := obj.GetName()
	for i, letter := range own {
		if letter == '-' && capi.LabelValue(own[:i]) == label {
			return own[:i]
		}
	}
	return label
}
