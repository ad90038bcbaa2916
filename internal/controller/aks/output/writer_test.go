package output

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func TestOutput(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Outputs")
}

const asoVersion, ourVersion = "containerservice.azure.com/v1", "infrastructure.cluster.x-k8s.io/v1beta1"

var _ = DescribeTable("Whether an output may change a Secret that exists",
	func(cluster, apiVersion, kind, controller string, may bool) {
		w := Writer{
			Owner:   &infrav1.AzureManagedControlPlane{ObjectMeta: metav1.ObjectMeta{Name: "plane"}},
			Cluster: "demo", Predecessors: []aso.Name{{Kind: "ManagedCluster", Name: "plane"}},
		}
		secret := &corev1.Secret{}
		if cluster != "" {
			secret.Labels = map[string]string{capi.ClusterNameLabel: cluster}
		}
		if controller != "" {
			secret.OwnerReferences = []metav1.OwnerReference{
				{APIVersion: apiVersion, Kind: kind, Name: controller, Controller: new(true)},
			}
		}
		Expect(w.mayChange(secret)).To(Equal(may))
	},
	Entry("its own", "", ourVersion, "AzureManagedControlPlane", "plane", true),
	Entry("the cluster's", "demo", "", "", "", true),
	Entry("another object's of the cluster", "demo", ourVersion, "AzureASOManagedCluster", "demo", true),
	Entry("its ASO predecessor's", "", asoVersion, "ManagedCluster", "plane", true),
	Entry("ASO's for the cluster", "demo", asoVersion, "ManagedCluster", "renamed", true),
	Entry("nobody's", "", "", "", "", false),
	Entry("another ASO object's", "", asoVersion, "ManagedCluster", "other", false),
	Entry("ASO's for another cluster", "other", asoVersion, "ManagedCluster", "plane", false),
	Entry("another controller's for the cluster",
		"demo", "controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "demo", false),
)
