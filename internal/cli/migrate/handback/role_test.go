package handback

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var _ = DescribeTable("A handback stops where CAPZ would widen a role to the subscription",
	func(scope, kind, body string, stops bool) {
		s := planned(infrav1.AzureClusterKind, "demo", cluster(""),
			recorded(map[string]string{"roleScope": scope})).state
		Expect(s.grantsOnGroups).To(HaveKey(client.ObjectKey{Namespace: "team", Name: "demo"}))
		p, err := s.planObject(planned(kind, "workers", body, &record.Record{}).stored)
		Expect(err).NotTo(HaveOccurred())
		if stops {
			Expect(p.stops).To(stopAt("on the whole subscription"))
		} else {
			Expect(p.stops).To(BeEmpty())
		}
	},
	Entry("a template", "groups", infrav1.AzureMachineTemplateKind,
		"spec: {template: {spec: {identity: SystemAssigned}}}", true),
	Entry("a machine that is yet to be built", "groups", infrav1.AzureMachineKind,
		"spec: {identity: SystemAssigned}", true),
	Entry("a pool that is yet to be built", "groups", infrav1.AzureMachinePoolKind,
		"spec: {identity: SystemAssigned}", true),
	Entry("but not at a stated scope", "groups", infrav1.AzureMachineTemplateKind,
		"spec: {template: {spec: {identity: SystemAssigned, systemAssignedIdentityRole: {scope: /a, "+
			"definitionID: /b}}}}", false),
	Entry("nor in a cluster that has the subscription", "subscription", infrav1.AzureMachineTemplateKind,
		"spec: {template: {spec: {identity: SystemAssigned}}}", false),
)
