package controlplane

import (
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// removeCAPZsOldFinalizer removes the finalizer that early releases of CAPZ put on this kind.
func removeCAPZsOldFinalizer(c *controlPlane) {
	controllerutil.RemoveFinalizer(c, infrav1.ClusterFinalizer)
}
