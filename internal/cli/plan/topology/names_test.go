package topology_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A class's naming templates", func() {
	expandWith := func(template string) (names []string, err error) {
		naming := `naming: {template: "` + template + `"}`
		created, err := expandFirst(strings.NewReplacer(
			"VERSION", "v1beta2", "CLASS", "classRef: {name: standard}", "REF", "templateRef", "OPEN", "", "CLOSE", "",
			"  infrastructure: {", `  infrastructure: {naming: {template: "{{ .cluster.name }}"}, `,
			"controlPlane:\n", "controlPlane:\n    "+naming+"\n",
			`failureDomain: "1",`, `naming: {template: "md-{{ .machineDeployment.topologyName }}"},`,
			`failureDomains: ["1", "2"],`, `naming: {template: "mp-{{ .machinePool.topologyName }}"},`,
		).Replace(bothVersions))
		for _, obj := range created {
			names = append(names, obj.GetKind()+"/"+obj.GetName())
		}
		return names, err
	}

	It("name the objects, and not the copies of templates", func() {
		Expect(expandWith("{{ .cluster.name }}-cp-{{ .random }}")).To(ConsistOf(
			"Other/demo", "Other/demo-cp-xxxxx", "AzureMachineTemplate/demo-xxxxx",
			"MachineDeployment/md-a", "AzureMachineTemplate/demo-a-xxxxx",
			"MachinePool/mp-b", "AzureMachine/demo-b-xxxxx"))
	})

	It("give a name that is cut to 63 characters", func() {
		Expect(expandWith(strings.Repeat("a", 70))).To(ContainElement("Other/" + strings.Repeat("a", 58) + "xxxxx"))
	})

	It("are named in their errors", func() {
		Expect(expandWith("{{ .cluster")).Error().
			To(MatchError(ContainSubstring(`naming template "{{ .cluster" of ClusterClass standard`)))
	})
})
