package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// FailureDomainsShape is the shape that a contract demands of an AzureCluster's status.failureDomains.
func FailureDomainsShape(contract capi.Contract) infrav1.FailureDomainsShape {
	if contract == capi.V1Beta2 {
		return infrav1.FailureDomainsList
	}
	return infrav1.FailureDomainsMap
}

// Restate puts what an object's status says into the terms of a contract. It adds no fact of its own.
func Restate(obj metav1.Object, contract capi.Contract) {
	if cluster, ok := obj.(*infrav1.AzureCluster); ok {
		cluster.Status.FailureDomains.Shape = FailureDomainsShape(contract)
	}
	if initialized := initializedField(obj); initialized != nil && contract == capi.V1Beta2 && Provisioned(obj) {
		*initialized = true
	}
}

// initializedField is what the v1beta2 contract reads in place of status.ready or status.initialized.
func initializedField(obj metav1.Object) *bool {
	switch obj := obj.(type) {
	case *infrav1.AzureCluster:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureMachine:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureMachinePool:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureManagedCluster:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureManagedControlPlane:
		return &obj.Status.Initialization.ControlPlaneInitialized
	case *infrav1.AzureManagedMachinePool:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureASOManagedCluster:
		return &obj.Status.Initialization.Provisioned
	case *infrav1.AzureASOManagedControlPlane:
		return &obj.Status.Initialization.ControlPlaneInitialized
	case *infrav1.AzureASOManagedMachinePool:
		return &obj.Status.Initialization.Provisioned
	}
	return nil
}
