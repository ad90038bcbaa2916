package aso

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

var _ = DescribeTable("A diagnostic setting turns off the categories that it leaves out",
	func(stated, live, sent string) {
		id := clusterID + "/providers/Microsoft.Insights/diagnosticSettings/x"
		planned := planOf(ReadSpec(
			[]runtime.RawExtension{manifest("DiagnosticSetting", "x", "owner: {armId: "+clusterID+"}, "+stated)}, ""))
		g, err := planned.Graph(azure{arm.ID(id): live})
		Expect(err).NotTo(HaveOccurred())
		Expect(g.Resources[0].Want).To(matchBody("properties: {" + sent + "}"))
	},
	Entry("among logs and metrics",
		`logs: [{category: a, enabled: true}]`,
		`logs: [{category: A, enabled: false}, {category: b, enabled: true}], metrics: [{category: m, enabled: true}]`,
		`logs: [{category: a, enabled: true}, {category: b, enabled: false}],
			metrics: [{category: m, enabled: false}]`),
	Entry("among groups",
		`logs: [{categoryGroup: audit, enabled: true}]`,
		`logs: [{categoryGroup: audit, enabled: true}, {categoryGroup: allLogs, enabled: true}]`,
		`logs: [{categoryGroup: audit, enabled: true}, {categoryGroup: allLogs, enabled: false}]`),
	Entry("and never mixes the two",
		`logs: [{categoryGroup: audit, enabled: true}]`, `logs: [{category: a, enabled: true}]`,
		`logs: [{categoryGroup: audit, enabled: true}]`),
)
