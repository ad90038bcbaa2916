package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// Provisioned reports whether an object's status says that its infrastructure has been built.
func Provisioned(obj metav1.Object) bool {
	switch obj := obj.(type) {
	case *infrav1.AzureCluster:
		return obj.Status.Ready || obj.Status.Initialization.Provisioned
	case *infrav1.AzureMachine:
		return obj.Status.Ready || obj.Status.Initialization.Provisioned
	case *infrav1.AzureMachinePool:
		return obj.Status.Ready || obj.Status.Initialization.Provisioned
	case *infrav1.AzureMachinePoolMachine:
		return obj.Status.Ready
	case *infrav1.AzureManagedCluster:
		return obj.Status.Ready
	case *infrav1.AzureManagedControlPlane:
		return obj.Status.Ready || obj.Status.Initialized
	case *infrav1.AzureManagedMachinePool:
		return obj.Status.Ready
	case ASOObject:
		_, status := obj.Inline()
		return status.Ready
	}
	return false
}
