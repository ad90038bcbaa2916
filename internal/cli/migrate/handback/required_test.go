package handback

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

func parse(kind, fields string) *migrate.Object {
	GinkgoHelper()
	objects, err := manifest.Parse(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: %s, %s}", kind, fields))
	Expect(err).NotTo(HaveOccurred())
	return objects[0]
}

var _ = DescribeTable("For CAPZ's schema, an object", func(kind, before, after string) {
	obj := parse(kind, "spec: {"+before+"}")
	fitCAPZSchema(obj)
	Expect(obj).To(Equal(parse(kind, "spec: {"+after+"}")))
},
	Entry("gains required fields in each item of a list", infrav1.AzureManagedMachinePoolKind,
		"taints: [{key: a}, {key: b, value: c}]", "sku: '', taints: [{key: a, value: ''}, {key: b, value: c}]"),
	Entry("gains them in lists within lists", infrav1.AzureClusterKind,
		"networkSpec: {subnets: [{securityGroup: {securityRules: [{}]}}]}",
		"location: '', networkSpec: {subnets: [{name: '', securityGroup: {name: '', securityRules: "+
			"[{description: '', direction: Inbound}]}}]}"),
	Entry("gains a required object and that one's own fields", infrav1.AzureManagedControlPlaneKind,
		"addonProfiles: [{}], securityProfile: {defender: {}}",
		"location: '', resourceGroupName: '', addonProfiles: [{enabled: false}], securityProfile: "+
			"{defender: {logAnalyticsWorkspaceResourceID: '', securityMonitoring: {enabled: false}}}"),
	Entry("loses an empty SSH key", infrav1.AzureManagedControlPlaneKind,
		"sshPublicKey: ''", "location: '', resourceGroupName: ''"),
	Entry("loses an empty caching type", infrav1.AzureMachinePoolKind,
		"template: {osDisk: {}, dataDisks: [{cachingType: ''}, {cachingType: None}]}",
		"location: '', template: {vmSize: '', osDisk: {}, dataDisks: [{}, {cachingType: None}]}"),
)

var _ = DescribeTable("For CAPZ, a status", func(kind, before, after string) {
	obj := parse(kind, "status: {"+before+"}")
	Expect(cleanStatus(obj)).To(Equal(before != after))
	Expect(obj).To(Equal(parse(kind, "status: {"+after+"}")))
},
	Entry("loses capaz's conditions", infrav1.AzureClusterKind,
		"conditions: [{type: Paused}, {type: Ready}]", "conditions: [{type: Ready}]"),
	Entry("loses all of an identity's conditions", infrav1.AzureClusterIdentityKind,
		"conditions: [{type: Ready}]", "conditions: []"),
	Entry("has its failure domains as a map", infrav1.AzureClusterKind,
		"failureDomains: [{name: a, controlPlane: true}]", "failureDomains: {a: {controlPlane: true}}"),
	Entry("stays as it is if CAPZ can read it", infrav1.AzureClusterKind,
		"conditions: [{type: Ready}], failureDomains: {a: {}}", "conditions: [{type: Ready}], failureDomains: {a: {}}"),
)
