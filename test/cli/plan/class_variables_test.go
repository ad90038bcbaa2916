package plan_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

var _ = DescribeTable("capaz plan -f applies the variables of the class",
	func(class, workers, variables string, planned ...string) {
		result := planOffline(example("identity.yaml")+fmt.Sprintf(`
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: %s}
    version: v1.34.1
    workers: {%s}
    variables: [
      {name: subscriptionID, value: 11111111-2222-3333-4444-555555555555}, {name: location, value: westus2},
      {name: resourceGroup, value: demo}, {name: privateAPIServer, value: true}, {name: spot, value: true},
      {name: tags, value: {team: storage}}, %s]
`, class, workers, variables), "-o", "json", "-f", repo.Path("templates", "clusterclass-"+class+".yaml"))
		Expect(result.Code).To(BeZero(), result.Stdout)
		for _, text := range append(planned, `"Spot"`, `"storage"`) {
			Expect(result.Stdout).To(ContainSubstring(text))
		}
	},
	Entry("azure-kubeadm", "azure-kubeadm",
		"machineDeployments: [{class: worker, name: a, replicas: 1}]",
		`{name: workerIdentity, value: SystemAssigned}, {name: network, value: {name: shared}},
      {name: subnets, value: [{name: all, role: cluster}]}`,
		"virtualMachines/demo-cp-", "virtualMachines/demo-md-a-", "virtualNetworks/shared/subnets/all",
		"privateDnsZones/demo.internal", `"SystemAssigned"`),
	Entry("azure-aks", "azure-aks",
		"machinePools: [{class: system, name: a, replicas: 1}, {class: worker, name: b, replicas: 1}]",
		"{name: network, value: {name: shared, subnet: {name: all}}}",
		"managedClusters/demo/agentPools/b", "virtualNetworks/shared/subnets/all", `"enablePrivateCluster": true`),
)
