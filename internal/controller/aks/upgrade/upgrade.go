// Package upgrade tells Cluster API which version an AKS control plane runs, and whether it is on its way to another.
package upgrade

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// Versions is the status.versions of a control plane with this status.version. AKS shows only one version at a time.
func Versions(running string) []infrav1.StatusVersion {
	if running == "" {
		return nil
	}
	return []infrav1.StatusVersion{{Version: running}}
}

// RollingOut is true from when the spec or Azure asks for a version above the running one, until AKS has finished.
func RollingOut(running, wanted string, live aks.Cluster) infrav1.Condition {
	for _, next := range []string{live.KubernetesVersion, live.CurrentKubernetesVersion, wanted} {
		if aks.Newer(next, running) {
			c := conditions.True(infrav1.RollingOutCondition, infrav1.RollingOutReason)
			c.Message = fmt.Sprintf("upgrading from %s to v%.40s", running, aks.Bare(next))
			return c
		}
	}
	return infrav1.Condition{
		Type:   infrav1.RollingOutCondition,
		Status: metav1.ConditionFalse,
		Reason: infrav1.NotRollingOutReason,
	}
}
