package poolmachine

import (
	"cmp"
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Originals has, for each instance of a pool, the one object that stands for it. Any other is a copy.
type Originals map[string]*infrav1.AzureMachinePoolMachine

// OriginalsAmong picks the object that is named after its instance, or else the oldest.
func OriginalsAmong(objects []infrav1.AzureMachinePoolMachine) Originals {
	originals := Originals{}
	for i := range objects {
		obj := &objects[i]
		other := originals.Of(obj.Spec.ProviderID)
		if obj.Spec.ProviderID != "" && (other == nil || precedes(obj, other)) {
			originals[strings.ToLower(obj.Spec.ProviderID)] = obj
		}
	}
	return originals
}

func precedes(a, b *infrav1.AzureMachinePoolMachine) bool {
	if namedAfterInstance(a) != namedAfterInstance(b) {
		return namedAfterInstance(a)
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}

func namedAfterInstance(obj *infrav1.AzureMachinePoolMachine) bool {
	id := obj.Spec.ProviderID
	return obj.Name == name(PoolName(obj), id[strings.LastIndex(id, "/")+1:])
}

// Of is the object that stands for an instance, or nil.
func (o Originals) Of(providerID string) *infrav1.AzureMachinePoolMachine {
	return o[strings.ToLower(providerID)]
}

// Taken reports whether an object of another name stands for an instance.
func (o Originals) Taken(providerID, name string) bool {
	original := o.Of(providerID)
	return original != nil && original.Name != name
}

// originalOf names the object of which obj is a copy, if it is one.
func (c reconciler) originalOf(ctx context.Context, obj *infrav1.AzureMachinePoolMachine) (string, error) {
	if namedAfterInstance(obj) {
		return "", nil
	}
	var list infrav1.AzureMachinePoolMachineList
	pool := &infrav1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: PoolName(obj)}}
	if err := c.kube.Cache.List(ctx, &list, OfPool(pool)...); err != nil {
		return "", err
	}
	if originals := OriginalsAmong(list.Items); originals.Taken(obj.Spec.ProviderID, obj.Name) {
		return originals.Of(obj.Spec.ProviderID).Name, nil
	}
	return "", nil
}

// reportCopy keeps a copy unready. Otherwise Cluster API would give the original's Node to the copy's Machine.
func reportCopy(
	ctx context.Context, r *reconcile.Request, obj *infrav1.AzureMachinePoolMachine, original string,
) error {
	obj.Status = infrav1.AzureMachinePoolMachineStatus{Conditions: obj.Status.Conditions}
	conditions.Remove(obj, infrav1.NodeHealthyCondition)
	r.SetReady(conditions.For(infrav1.ReadyCondition, outcome.Block(infrav1.NotOwnedReason,
		"this is a copy of AzureMachinePoolMachine %s, which stands for the instance; "+
			"delete this object and not its Machine, or Cluster API may remove the instance's Node", original)))
	return r.PatchStatus(ctx)
}
