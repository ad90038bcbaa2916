package topology_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/topology"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

func TestTopology(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Topology")
}

// expandFirst expands the Cluster that the text begins with, and returns the objects that this adds.
func expandFirst(text string) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	set := &manifest.Set{}
	for _, obj := range objects {
		set.Add(obj)
	}
	err = topology.Expand(set, objects[0])
	return set.Objects[len(objects):], err
}

// bothVersions is written in v1beta2. The upper-case words stand for the parts that v1beta1 spells differently.
const bothVersions = `
apiVersion: cluster.x-k8s.io/VERSION
kind: Cluster
metadata: {name: demo}
spec:
  clusterNetwork: {pods: {cidrBlocks: [10.1.0.0/16]}}
  topology:
    CLASS
    version: v1.33.2
    controlPlane: {replicas: 3}
    variables: [{name: disk, value: {type: ssd}}]
    workers:
      machineDeployments: [{class: linux-small, name: a, replicas: 2}]
      machinePools:
      - {class: pool, name: b, failureDomains: ["3"], variables: {overrides: [{name: disk, value: {size: 64}}]}}
---
apiVersion: cluster.x-k8s.io/VERSION
kind: ClusterClass
metadata: {name: standard}
spec:
  infrastructure: {REF: {apiVersion: example.com/v1, kind: OtherTemplate, name: t}}
  controlPlane:
    REF: {apiVersion: example.com/v1, kind: OtherTemplate, name: t}
    machineInfrastructure: &machines
      REF: {apiVersion: &azure infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate, name: t}
  workers:
    machineDeployments:
    - {class: linux-small, failureDomain: "1", OPEN infrastructure: *machines CLOSE}
    machinePools:
    - {class: pool, failureDomains: ["1", "2"], OPEN infrastructure: *machines CLOSE}
  variables:
  - {name: disk, required: true, schema: {openAPIV3Schema: {properties: {size: {default: 30}}}}}
  patches:
  - name: workers
    definitions:
    - selector:
        apiVersion: *azure
        kind: AzureMachineTemplate
        matchResources: {machineDeploymentClass: {names: ["linux-*"]}, machinePoolClass: {names: [pool]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/disk, valueFrom: {variable: disk}}
      - {op: add, path: /spec/template/spec/pods, valueFrom: {variable: builtin.cluster.network.pods}}
      - {op: add, path: /spec/template/spec/fixed, value: 1}
---
{apiVersion: example.com/v1, kind: OtherTemplate, metadata: {name: t}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: t}
spec: {template: {spec: {}}}
`

var _ = DescribeTable("A Cluster is expanded", func(spelling ...string) {
	created, err := expandFirst(strings.NewReplacer(spelling...).Replace(bothVersions))
	Expect(err).NotTo(HaveOccurred())
	Expect(created).To(HaveLen(6))
	field := func(kind, name, path string) ([]byte, error) {
		i := slices.IndexFunc(created, func(obj *unstructured.Unstructured) bool {
			return obj.GetKind() == kind && obj.GetName() == name+"-"+manifest.RandomSuffix
		})
		Expect(i).NotTo(BeNumerically("<", 0), "there is no %s %s", kind, name)
		return json.Marshal(jsondoc.Get(created[i].Object, path))
	}

	Expect(field("Other", "demo", "spec.replicas")).To(MatchJSON("3"))
	Expect(field("Other", "demo", "spec.version")).To(MatchJSON(`"v1.33.2"`))
	Expect(field("AzureMachineTemplate", "demo", "spec.template.spec")).To(MatchJSON("{}"))

	Expect(field("MachineDeployment", "demo-a", "spec.replicas")).To(MatchJSON("2"))
	Expect(field("MachineDeployment", "demo-a", "spec.template.spec.failureDomain")).To(MatchJSON(`"1"`))
	Expect(field("AzureMachineTemplate", "demo-a", "spec.template.spec")).To(
		MatchJSON(`{"disk": {"type": "ssd", "size": 30}, "pods": ["10.1.0.0/16"], "fixed": 1}`))

	Expect(field("MachinePool", "demo-b", "spec.failureDomains")).To(MatchJSON(`["3"]`))
	Expect(field("AzureMachine", "demo-b", "spec.disk")).To(MatchJSON(`{"size": 64}`))
},
	Entry("in v1beta2",
		"VERSION", "v1beta2", "CLASS", "classRef: {name: standard}", "REF", "templateRef", "OPEN", "", "CLOSE", ""),
	Entry("in v1beta1",
		"VERSION", "v1beta1", "CLASS", "class: standard", "REF", "ref", "OPEN", "template: {", "CLOSE", "}"),
)
