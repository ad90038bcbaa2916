package capi

import (
	"encoding/base64"
	"hash/fnv"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Labels and annotations of the contract for pools.
const (
	PoolNameLabel = Group + "/pool-name"

	ReplicasManagedByAnnotation = Group + "/replicas-managed-by"
	DeleteMachineAnnotation     = Group + "/delete-machine"
)

// MachinePool is Cluster API's MachinePool.
type MachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ClusterName string `json:"clusterName"`
		// Replicas is never unset once Cluster API has admitted the pool.
		Replicas       int32    `json:"replicas"`
		FailureDomains []string `json:"failureDomains"`
		Template       struct {
			Spec MachineSpec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// ReplicasManagedExternally reports whether an autoscaler in the cloud owns the count, so that
// spec.replicas only mirrors it.
func (p *MachinePool) ReplicasManagedExternally() bool {
	manager, ok := p.Annotations[ReplicasManagedByAnnotation]
	return ok && manager != "false"
}

// NameLabel is the value of PoolNameLabel by which Cluster API finds the pool's machines.
func (p *MachinePool) NameLabel() string { return LabelValue(p.Name) }

// LabelValue is a name as Cluster API puts it in a label: itself if it fits, and else a hash.
func LabelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return "hash_" + base64.RawURLEncoding.EncodeToString(hash.Sum(nil)) + "_z"
}

// Differs reports whether other differs in anything that capaz reads.
func (p *MachinePool) Differs(other *MachinePool) bool {
	return p.Spec.Replicas != other.Spec.Replicas ||
		p.Spec.Template != other.Spec.Template ||
		!slices.Equal(p.Spec.FailureDomains, other.Spec.FailureDomains) ||
		!maps.Equal(p.Annotations, other.Annotations) ||
		!p.DeletionTimestamp.Equal(other.DeletionTimestamp)
}

// DeepCopyObject implements runtime.Object.
func (p *MachinePool) DeepCopyObject() runtime.Object {
	out := *p
	p.DeepCopyInto(&out.ObjectMeta)
	out.Spec.FailureDomains = slices.Clone(p.Spec.FailureDomains)
	return &out
}
