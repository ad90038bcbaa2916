package capi

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Machine is Cluster API's Machine. Its spec and status hold plain values only, so = copies them
// and == compares them.
type Machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		MachineSpec
		ProviderID string `json:"providerID"`
	} `json:"spec"`
	Status MachineStatus `json:"status"`
}

// MachineSpec describes a Machine, or the machines of a MachinePool.
type MachineSpec struct {
	Version       string `json:"version"`
	FailureDomain string `json:"failureDomain"`
	Bootstrap     struct {
		DataSecretName string `json:"dataSecretName"`
	} `json:"bootstrap"`
	InfrastructureRef Ref `json:"infrastructureRef"`
}

// ControlPlane reports whether the machine runs the control plane.
func (m *Machine) ControlPlane() bool {
	_, ok := m.Labels[ControlPlaneLabel]
	return ok
}

// Differs reports whether other differs in anything that a VM is built from.
func (m *Machine) Differs(other *Machine) bool {
	return m.Spec.MachineSpec != other.Spec.MachineSpec ||
		!maps.Equal(m.Labels, other.Labels) ||
		!m.DeletionTimestamp.Equal(other.DeletionTimestamp)
}

// DeepCopyObject implements runtime.Object.
func (m *Machine) DeepCopyObject() runtime.Object {
	out := *m
	m.DeepCopyInto(&out.ObjectMeta)
	return &out
}
