package api_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// templateChanges hold, for each field that a refusal can name, a stored value and a changed one.
var templateChanges = []check{
	{machineTemplate, "vmSize", `%s`, `vmSize: a`, `vmSize: b`},
	{machineTemplate, "image", `%s`, ``, `image: {id: a}`},
	{machineTemplate, "osDisk", `osDisk: {%s}`, `diskSizeGB: 30`, ``},
	{machineTemplate, "osDisk", `%s`, ``, `osDisk: {cachingType: ReadWrite}`},
	{machineTemplate, "sshPublicKey", `sshPublicKey: %s`, `YQ==`, `Yg==`},
	{machineTemplate, "allocatePublicIP", `%s`, ``, `allocatePublicIP: true`},
	{machineTemplate, "enableIPForwarding", `%s`, `enableIPForwarding: true`, ``},
	{machineTemplate, "disableExtensionOperations", `%s`, ``, `disableExtensionOperations: true`},
	{machineTemplate, "disableVMBootstrapExtension", `%s`, ``, `disableVMBootstrapExtension: false`},
	{machineTemplate, "additionalTags", `%s`, ``, `additionalTags: {a: b}`},
	{machineTemplate, "dnsServers", `%s`, ``, `dnsServers: [10.0.0.1]`},
	{machineTemplate, "vmExtensions", `%s`, ``, `vmExtensions: [{name: a, publisher: a, version: a}]`},
	{
		machineTemplate,
		"userAssignedIdentities",
		`identity: UserAssigned, userAssignedIdentities: [{providerID: %s}]`,
		group,
		group + `2`,
	},
	{machineTemplate, "diagnostics", `%s`, ``, `diagnostics: {boot: {storageAccountType: Disabled}}`},
	{machineTemplate, "spotVMOptions", `%s`, ``, `spotVMOptions: {}`},
	{machineTemplate, "spotVMOptions", `spotVMOptions: {maxPrice: %s}`, `50m`, `1`},
	{machineTemplate, "spotVMOptions", `spotVMOptions: {maxPrice: %q}`, `0.1`, `0.2`},
	{machineTemplate, "spotVMOptions", `spotVMOptions: {%s}`, ``, `maxPrice: 1`},
	{machineTemplate, "spotVMOptions", `spotVMOptions: {evictionPolicy: %s}`, `Delete`, `Deallocate`},
	{
		machineTemplate, "dataDisks", dataDisks, `nameSuffix: b, managedDisk: {}`,
		`nameSuffix: b, managedDisk: {storageAccountType: Premium_LRS}`,
	},
	{machineTemplate, "networkInterfaces", `acceleratedNetworking: %s`, `true`, `false`},
	{machineTemplate, "dataDisks", dataDisks, `nameSuffix: b`, `nameSuffix: b, cachingType: None`},
	{machineTemplate, "dataDisks", dataDisks, `nameSuffix: b, lun: 1`, `nameSuffix: b, lun: 2`},
	{machineTemplate, "networkInterfaces", `%s`, `subnetName: a`, `subnetName: b`},
	{machineTemplate, "networkInterfaces", `%s`, ``, `networkInterfaces: [{acceleratedNetworking: false}]`},
	{machineTemplate, "networkInterfaces", `%s`, ``, `networkInterfaces: [{privateIPConfigs: 2}]`},

	{clusterTemplate, "location", `%s`, ``, `location: a`},
	{clusterTemplate, "subscriptionID", `%s`, `subscriptionID: a`, ``},
	{clusterTemplate, "azureEnvironment", `%s`, ``, `azureEnvironment: AzureChinaCloud`},
	{clusterTemplate, "identityRef", `identityRef: {name: %s}`, `a`, `b`},
	{clusterTemplate, "extendedLocation", `%s`, ``, `extendedLocation: {name: a, type: EdgeZone}`},
	{clusterTemplate, "additionalTags", `%s`, ``, `additionalTags: {a: b}`},
	{clusterTemplate, "failureDomains", `%s`, ``, `failureDomains: {a: {}}`},
	{
		clusterTemplate, "cloudProviderConfigOverrides",
		`cloudProviderConfigOverrides: {backOffs: {cloudProviderBackoffJitter: %s}}`, `1`, `1100m`,
	},
	{
		clusterTemplate, "cloudProviderConfigOverrides",
		`cloudProviderConfigOverrides: {rateLimits: [{name: %s}]}`, `diskRateLimit`, `routeRateLimit`,
	},
	{clusterTemplate, "bastionSpec", `%s`, ``, `bastionSpec: {azureBastion: {}}`},
	{clusterTemplate, "networkSpec.subnets", subnet, ``, `cidrBlocks: [10.2.0.0/16]`},
	{clusterTemplate, "networkSpec.subnets", subnet, ``, `natGateway: {name: a}`},
	{clusterTemplate, "networkSpec.subnets", securityRule, `priority: 100`, `priority: 101`},
	{clusterTemplate, "networkSpec.subnets", securityRule, `priority: 100`, `priority: 100, direction: Outbound`},
	{clusterTemplate, "networkSpec.vnet", `networkSpec: {vnet: {%s}}`, ``, `cidrBlocks: [10.0.0.0/9]`},
	{
		clusterTemplate, "networkSpec.vnet", `networkSpec: {vnet: {peerings: [{remoteVnetName: a, %s}]}}`, ``,
		`forwardPeeringProperties: {useRemoteGateways: false}`,
	},
	{clusterTemplate, "networkSpec.apiServerLB", apiServerLB, ``, `type: Internal`},
	{clusterTemplate, "networkSpec.nodeOutboundLB", `networkSpec: {%s}`, ``, `nodeOutboundLB: {}`},
	{clusterTemplate, "networkSpec.controlPlaneOutboundLB", internal, ``, `controlPlaneOutboundLB: {}`},
	{
		clusterTemplate, "networkSpec.controlPlaneOutboundLB", internal, `controlPlaneOutboundLB: {}`,
		`controlPlaneOutboundLB: {idleTimeoutInMinutes: 5}`,
	},
	{clusterTemplate, "extendedLocation", `extendedLocation: {type: EdgeZone, name: %s}`, `a`, `b`},
	{clusterTemplate, "bastionSpec", `bastionSpec: {azureBastion: {%s}}`, ``, `subnet: {cidrBlocks: [10.9.0.0/26]}`},
	{
		clusterTemplate, "networkSpec.additionalAPIServerLBPorts", `networkSpec: {%s}`, ``,
		`additionalAPIServerLBPorts: [{name: a, port: 1}]`,
	},
	{clusterTemplate, "networkSpec.privateDNSZoneName", internal, ``, `privateDNSZoneName: a`},
	{
		clusterTemplate, "networkSpec.privateDNSZoneResourceGroup", internal, `privateDNSZoneName: a`,
		`privateDNSZoneName: a, privateDNSZoneResourceGroup: a`,
	},
}

var _ = Describe("The template policy", func() {
	for _, c := range templateChanges {
		It(fmt.Sprintf("lets only a topology dry run change an %s's %s from {%s} to {%s}",
			c.kind, c.says, c.accepted, c.refused), func(ctx SpecContext) {
			changed := fmt.Sprintf(c.spec, c.refused)
			refusal := MatchError(ContainSubstring("spec.template.spec.%s cannot change: create a new %s",
				c.says, c.kind))
			template := create(ctx, c.kind, fmt.Sprintf(c.spec, c.accepted))
			Expect(replace(ctx, template, changed, client.DryRunAll)).To(refusal)

			template.SetAnnotations(map[string]string{"topology.cluster.x-k8s.io/dry-run": ""})
			Expect(kube.Update(ctx, template)).To(Succeed())
			Expect(replace(ctx, template, changed)).To(refusal)
			Expect(replace(ctx, template, changed, client.DryRunAll)).To(Succeed())
		})
	}

	// The cluster template's policy lists the fields that it compares, so a new one must be added there.
	It("knows every field of a cluster template", func() {
		var known []string
		for _, c := range templateChanges {
			if c.kind == clusterTemplate {
				known = append(known, c.says)
			}
		}
		for path := range fieldsOf(crds.Only(clusterTemplate)[0]) {
			field, inSpec := strings.CutPrefix(path, ".spec.template.spec.")
			if inSpec && field != "networkSpec" &&
				!strings.ContainsAny(strings.TrimPrefix(field, "networkSpec."), ".[{") {
				Expect(known).To(ContainElement(field))
			}
		}
	})

	It("lets a machine template's metadata change", func(ctx SpecContext) {
		template := create(ctx, machineTemplate, `vmSize: a`)
		Expect(kube.Patch(ctx, template, mergePatch(parse(`spec: {template: {metadata: {labels: {a: b}}}}`)))).
			To(Succeed())
	})

	DescribeTable("sees no change between a manifest and what CAPZ made of it",
		func(ctx SpecContext, kind, manifest, defaulted string) {
			template := create(ctx, kind, defaulted)
			again := newObject(kind, manifest)
			again.SetName(template.GetName())
			expectReapplied(ctx, again, client.ForceOwnership)

			Expect(replace(ctx, template, manifest)).To(Succeed())
			Expect(replace(ctx, template, defaulted)).To(Succeed())
		},
		Entry("for machines", machineTemplate,
			`sshPublicKey: "", subnetName: a, acceleratedNetworking: false, allocatePublicIP: false,
			spotVMOptions: {maxPrice: "0.05"},
			dataDisks: [{nameSuffix: a, diskSizeGB: 4},
				{nameSuffix: b, diskSizeGB: 4, managedDisk: {storageAccountType: UltraSSD_LRS}}]`,
			`sshPublicKey: YQ==, vmSize: "", spotVMOptions: {maxPrice: 50m},
			networkInterfaces: [{subnetName: a, acceleratedNetworking: false, privateIPConfigs: 1}],
			dataDisks: [{nameSuffix: a, diskSizeGB: 4, lun: 0, cachingType: ReadWrite},
				{nameSuffix: b, diskSizeGB: 4, lun: 1, cachingType: None,
					managedDisk: {storageAccountType: UltraSSD_LRS}}]`),
		Entry("for clusters", clusterTemplate,
			`bastionSpec: {azureBastion: {}},
			cloudProviderConfigOverrides: {rateLimits: [{name: diskRateLimit,
				config: {cloudProviderRateLimitQPS: "1.2"}}]},
			networkSpec: {vnet: {peerings: [{remoteVnetName: a}]}, subnets: [
				{name: a, role: control-plane,
					securityGroup: {securityRules: [{name: a, protocol: Tcp, priority: 100}]}},
				{name: b, role: node, cidrBlocks: ["2001:db8::/64"]},
				{name: c, role: node}]}`,
			`location: "", azureEnvironment: AzurePublicCloud,
			bastionSpec: {azureBastion: {subnet: {name: "", role: bastion, cidrBlocks: [10.255.255.224/27],
				natGateway: {name: ""}, securityGroup: {}}}},
			cloudProviderConfigOverrides: {backOffs: {},
				rateLimits: [{name: diskRateLimit, config: {cloudProviderRateLimitQPS: 1200m}}]},
			networkSpec: {
				vnet: {cidrBlocks: [10.0.0.0/8],
					peerings: [{remoteVnetName: a, forwardPeeringProperties: {}, reversePeeringProperties: {}}]},
				apiServerLB: {type: Public, sku: Standard, idleTimeoutInMinutes: 4},
				nodeOutboundLB: {type: Public, sku: Standard, idleTimeoutInMinutes: 4},
				subnets: [
					{name: a, role: control-plane, cidrBlocks: [10.0.0.0/16], natGateway: {name: ""},
						securityGroup: {securityRules: [{name: a, protocol: Tcp, priority: 100, direction: Inbound,
							description: ""}]}},
					{name: b, role: node, cidrBlocks: ["2001:db8::/64"], natGateway: {name: ""}, securityGroup: {}},
					{name: c, role: node, cidrBlocks: [10.2.0.0/16], natGateway: {name: ""}, securityGroup: {}}]}`),
	)
})
