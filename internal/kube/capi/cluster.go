package capi

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Cluster is Cluster API's Cluster.
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Paused         bool `json:"paused"`
		ClusterNetwork struct {
			APIServerPort int32  `json:"apiServerPort"`
			Pods          Ranges `json:"pods"`
			Services      Ranges `json:"services"`
		} `json:"clusterNetwork"`
		InfrastructureRef Ref `json:"infrastructureRef"`
		ControlPlaneRef   Ref `json:"controlPlaneRef"`
	} `json:"spec"`

	Status struct {
		InfrastructureReady bool `json:"infrastructureReady"` // v1beta1
		Initialization      struct {
			InfrastructureProvisioned bool `json:"infrastructureProvisioned"` // v1beta2
		} `json:"initialization"`
		conditions
	} `json:"status"`
}

// Ranges are address ranges.
type Ranges struct {
	CIDRBlocks []string `json:"cidrBlocks"`
}

// InfrastructureProvisioned reports whether machines may be built.
func (c *Cluster) InfrastructureProvisioned() bool {
	return c.Status.InfrastructureReady || c.Status.Initialization.InfrastructureProvisioned
}

// Differs reports whether other differs in anything that Azure resources are built from.
func (c *Cluster) Differs(other *Cluster) bool {
	return !reflect.DeepEqual(c.Spec, other.Spec) ||
		c.InfrastructureProvisioned() != other.InfrastructureProvisioned() ||
		!c.DeletionTimestamp.Equal(other.DeletionTimestamp)
}

// DeepCopyObject implements runtime.Object.
func (c *Cluster) DeepCopyObject() runtime.Object {
	out := *c
	c.DeepCopyInto(&out.ObjectMeta)
	network := &out.Spec.ClusterNetwork
	network.Pods.CIDRBlocks = slices.Clone(network.Pods.CIDRBlocks)
	network.Services.CIDRBlocks = slices.Clone(network.Services.CIDRBlocks)
	return &out
}
