package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

var _ = It("capaz plan -f plans the scale set of a ClusterClass's pool, with the class's patches", func() {
	result := planOffline(example("identity.yaml")+`
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: azure-kubeadm}
    version: v1.34.1
    workers:
      machinePools:
      - {class: worker, name: big, replicas: 2, variables: {overrides: [{name: workerSize, value: Standard_D8s_v3}]}}
    variables:
    - {name: subscriptionID, value: 11111111-2222-3333-4444-555555555555}
    - {name: location, value: westus2}
    - {name: resourceGroup, value: demo}
`, "-o", "json", "-f", repo.Path("templates", "clusterclass-azure-kubeadm.yaml"))
	Expect(result.Code).To(BeZero())
	Expect(result.Stdout).
		To(And(ContainSubstring("virtualMachineScaleSets/demo-big-"), ContainSubstring(`"Standard_D8s_v3"`)))
})
