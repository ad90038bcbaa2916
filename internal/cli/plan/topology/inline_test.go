package topology_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

const withoutTemplateObjects = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.1
    workers:
      machineDeployments: [{class: machines, name: a}]
      machinePools: [{class: pool, name: b}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure:
    template: {apiVersion: &azure infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate}
  controlPlane:
    template: &other {apiVersion: example.com/v1, kind: OtherTemplate}
    machineInfrastructure: &machines
      template: {apiVersion: *azure, kind: AzureMachineTemplate}
  workers:
    machineDeployments:
    - {class: machines, bootstrap: {template: *other}, infrastructure: *machines}
    machinePools:
    - class: pool
      bootstrap: {template: *other}
      infrastructure: {template: {apiVersion: *azure, kind: AzureMachinePoolTemplate}}
  patches:
  - name: pool
    definitions:
    - selector:
        apiVersion: *azure
        kind: AzureMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [pool]}}
      jsonPatches:
      - {op: add, path: /spec, value: {template: {spec: {template: {vmSize: Standard_D4s_v3}}}}}
`

var _ = Describe("A ClusterClass that gives only the kinds of its templates", func() {
	problems := func(text string) []error {
		objects, err := manifest.Parse([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		return manifest.NewChecker().Check(objects[1])
	}

	It("is expanded from its patches alone", func() {
		Expect(problems(withoutTemplateObjects)).To(BeEmpty())
		created, err := expandFirst(withoutTemplateObjects)
		Expect(err).NotTo(HaveOccurred())
		specs := map[string]any{}
		for _, obj := range created {
			specs[obj.GetKind()] = obj.Object["spec"]
		}
		Expect(specs).To(And(HaveKey("AzureCluster"), HaveKey("AzureMachineTemplate"), HaveKey("MachinePool")))
		Expect(json.Marshal(specs["AzureMachinePool"])).To(MatchJSON(`{"template": {"vmSize": "Standard_D4s_v3"}}`))
	})

	It("may not also refer to one", func() {
		both := strings.Replace(withoutTemplateObjects, "  infrastructure:\n",
			"  infrastructure:\n    templateRef: {apiVersion: example.com/v1, kind: OtherTemplate, name: t}\n", 1)
		Expect(problems(both)).To(ConsistOf(MatchError(ContainSubstring("spec.infrastructure.template"))))
	})
})
