package machine_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = DescribeTable("A machine's field with no effect is noted",
	func(note, spec string) {
		m := NewCluster("azureEnvironment: AzureChinaCloud").Machine("a", spec).InControlPlane()
		m.FailureDomain = "1"
		Expect(m.Graph().Notes).To(ConsistOf(ContainSubstring(note)))
	},
	func(note, _ string) string { return note },
	Entry(nil, "allocatePublicIP", "allocatePublicIP: true"),
	Entry(nil, "failureDomain", "failureDomain: '2'"),
	Entry(nil, "roleAssignmentName", "roleAssignmentName: a"),
	Entry(nil, "osType", osDisk("osType: windows")),
	Entry(nil, "dataDisks[0].managedDisk.securityProfile", dataDisk("managedDisk: {securityProfile: {}}")),
	Entry(nil, "purchase plan",
		"image: {sharedGallery: {subscriptionID: a, resourceGroup: b, gallery: c, name: d, version: e, sku: f}}"),
	Entry(nil, "only in the public cloud", "disableVMBootstrapExtension: false"),
	Entry(nil, "while disableExtensionOperations",
		"disableVMBootstrapExtension: false, disableExtensionOperations: true"),
)
