package api_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const vmID = "azure://" + group + "/providers/Microsoft.Compute/virtualMachines/vm"

// In these checks the accepted value is the stored one, and the refused value is the change.
var (
	fixedAtOnce = []check{
		{cluster, "securityGroup.name cannot", subnet, `securityGroup: {name: a}`, `securityGroup: {name: b}`},
		{cluster, "routeTable.name cannot", subnet, `routeTable: {name: a}`, `routeTable: {name: b}`},
		{cluster, "natGateway.name cannot", subnet, `natGateway: {name: a}`, `natGateway: {name: b}`},
		{
			cluster, "restore availabilityZones", apiServerLB, `availabilityZones: ["1", "2"]`,
			`availabilityZones: ["1"]`,
		},
		fixed(machine, "providerID", `providerID: %q`, vmID, vmID+"2"),
	}
	fixedOnceProvisioned = []check{
		fixed(cluster, "location", `location: %s`, `a`, `b`),
		fixed(cluster, "subscriptionID", `subscriptionID: %s`, `a`, `b`),
		fixed(cluster, "resourceGroup", `resourceGroup: %s`, `a`, `b`),
		fixed(cluster, "azureEnvironment", `azureEnvironment: %s`, `AzurePublicCloud`, `AzureChinaCloud`),
		fixed(cluster, "controlPlaneEndpoint.host", `controlPlaneEndpoint: {host: %s}`, `a`, `b`),
		fixed(cluster, "controlPlaneEndpoint.port", `controlPlaneEndpoint: {port: %s}`, `443`, `6443`),
		fixed(cluster, "vnet.name", `networkSpec: {vnet: {name: %s}}`, `a`, `b`),
		fixed(cluster, "vnet.resourceGroup", `networkSpec: {vnet: {resourceGroup: %s}}`, `a`, `b`),
		fixed(cluster, "apiServerLB.name", apiServerLB, `name: a`, `name: b`),
		fixed(cluster, "apiServerLB.type", apiServerLB, `type: Public`, `type: Internal`),
		fixed(cluster, "apiServerLB.frontendIPs[0].privateIP", apiServerLB, `frontendIPs: [{privateIP: 10.0.0.4}]`,
			`frontendIPs: [{privateIP: 10.0.0.5}]`),
		fixed(cluster, "nodeOutboundLB.name", `networkSpec: {nodeOutboundLB: {name: %s}}`, `a`, `b`),
		fixed(cluster, "controlPlaneOutboundLB.name", internal, `controlPlaneOutboundLB: {name: a}`,
			`controlPlaneOutboundLB: {name: b}`),
		fixed(cluster, "privateDNSZone", internal, `privateDNSZone: System`, `privateDNSZone: None`),
		fixed(cluster, "privateDNSZoneName", internal, `privateDNSZoneName: a`, `privateDNSZoneName: b`),
		fixed(cluster, "privateDNSZoneResourceGroup", internal, `privateDNSZoneName: a, privateDNSZoneResourceGroup: a`,
			`privateDNSZoneName: a, privateDNSZoneResourceGroup: b`),
		fixed(cluster, "azureBastion.name", `bastionSpec: {azureBastion: {name: %s}}`, `a`, `b`),

		fixed(machine, "vmSize", `vmSize: %s`, `a`, `b`),
		fixed(machine, "failureDomain", `failureDomain: %q`, `1`, `2`),
		fixed(machine, "sshPublicKey", `sshPublicKey: %s`, `YQ==`, `Yg==`),
		fixed(machine, "image", `image: {id: %s}`, `a`, `b`),
		fixed(machine, "osDisk.osType", `osDisk: {osType: %s}`, `Linux`, `Windows`),
		fixed(machine, "osDisk.diskSizeGB", `osDisk: {diskSizeGB: %s}`, `30`, `60`),
		fixed(machine, "osDisk.cachingType", `osDisk: {cachingType: %s}`, `None`, `ReadOnly`),
		fixed(machine, "osDisk.managedDisk.storageAccountType",
			`osDisk: {managedDisk: {storageAccountType: %s}}`, `Standard_LRS`, `Premium_LRS`),
		fixed(machine, "osDisk.managedDisk.diskEncryptionSet.id",
			`osDisk: {managedDisk: {diskEncryptionSet: {id: %s}}}`, `a`, `b`),
		fixed(machine, "dataDisks", dataDisks, `nameSuffix: b`, `nameSuffix: c`),
		fixed(machine, "networkInterfaces", `networkInterfaces: [%s]`, `{subnetName: a}`, `{subnetName: b}`),
		fixed(machine, "networkInterfaces", `networkInterfaces: [%s]`, `{}`, `{}, {}`),
		fixed(machine, "identity", `identity: %s`, `None`, `SystemAssigned`),
		fixed(machine, "userAssignedIdentities",
			`identity: UserAssigned, userAssignedIdentities: [{providerID: %s}]`, group, group+`2`),
		fixed(machine, "systemAssignedIdentityRole.name", role, `name: `+uuid1, `name: `+uuid2),
		fixed(machine, "systemAssignedIdentityRole.scope", role, `scope: a`, `scope: b`),
		fixed(machine, "systemAssignedIdentityRole.definitionID", role, `definitionID: a`, `definitionID: b`),
		fixed(machine, "spotVMOptions.evictionPolicy", `spotVMOptions: {evictionPolicy: %s}`, `Delete`, `Deallocate`),
		fixed(machine, "securityProfile", `securityProfile: {encryptionAtHost: %s}`, `true`, `false`),
		fixed(machine, "capacityReservationGroupID", `capacityReservationGroupID: %s`, group, group+`2`),
		fixed(machine, "virtualMachineScaleSetID",
			`virtualMachineScaleSetID: `+group+`/providers/Microsoft.Compute/virtualMachineScaleSets/%s`, `a`, `b`),
		fixed(machine, "diagnostics.boot.storageAccountType",
			`diagnostics: {boot: {storageAccountType: %s}}`, `Managed`, `Disabled`),
	}
)

const (
	internal = `networkSpec: {apiServerLB: {type: Internal}, %s}`
	role     = `identity: SystemAssigned, systemAssignedIdentityRole: {%s}`
)

func fixed(kind, field, spec, stored, changed string) check {
	return check{kind, ": " + field + " cannot change", spec, stored, changed}
}

var _ = Describe("An update", func() {
	for _, c := range fixedAtOnce {
		It(fmt.Sprintf("of an %s can say %q", c.kind, c.says), func(ctx SpecContext) {
			stored, changed := fmt.Sprintf(c.spec, c.accepted), fmt.Sprintf(c.spec, c.refused)
			object := create(ctx, c.kind, stored)
			Expect(replace(ctx, object, changed)).To(MatchError(ContainSubstring(c.says)))
			Expect(replace(ctx, object, stored+", additionalTags: {a: b}")).To(Succeed())
		})
	}

	for _, c := range fixedOnceProvisioned {
		It(fmt.Sprintf("of a provisioned %s can say %q", c.kind, c.says), func(ctx SpecContext) {
			stored, changed := fmt.Sprintf(c.spec, c.accepted), fmt.Sprintf(c.spec, c.refused)
			object := create(ctx, c.kind, changed)
			Expect(replace(ctx, object, stored)).To(Succeed(), "a typo can be corrected at first")

			writeAsManager(ctx, object)
			Expect(replace(ctx, object, changed, client.DryRunAll)).To(MatchError(ContainSubstring(c.says)))
			Expect(replace(ctx, object, stored+", additionalTags: {a: b}")).To(Succeed())
		})
	}

	It("can respell a machine's provider ID", func(ctx SpecContext) {
		object := create(ctx, machine, fmt.Sprintf(`providerID: %q`, strings.ToUpper(vmID)))
		Expect(replace(ctx, object, fmt.Sprintf(`providerID: %q`, vmID))).To(Succeed())
	})

	DescribeTable("can empty fields and fill them again", func(ctx SpecContext, kind, full, empty string) {
		object := create(ctx, kind, full)
		writeAsManager(ctx, object)
		Expect(replace(ctx, object, empty)).To(Succeed())
		writeAsManager(ctx, object)
		Expect(replace(ctx, object, full)).To(Succeed())
	},
		Entry("of a cluster", cluster,
			`resourceGroup: a, controlPlaneEndpoint: {host: a, port: 1}, `+fmt.Sprintf(subnet, `natGateway: {name: a}`),
			`resourceGroup: "", controlPlaneEndpoint: {host: "", port: 0}, `+
				fmt.Sprintf(subnet, `natGateway: {name: ""}`)),
		Entry("of a machine", machine,
			`sshPublicKey: YQ==, image: {id: a}, osDisk: {osType: Linux}, networkInterfaces: [{subnetName: a}]`,
			`sshPublicKey: "", osDisk: {osType: ""}, networkInterfaces: [{}]`),
	)

	It("can bring back an old spelling that CAPZ had moved", func(ctx SpecContext) {
		object := create(ctx, machine,
			`networkInterfaces: [{subnetName: a, acceleratedNetworking: true, privateIPConfigs: 1}]`)
		writeAsManager(ctx, object)
		Expect(kube.Patch(ctx, object, mergePatch(parse(`spec: {subnetName: a, acceleratedNetworking: true}`)))).
			To(Succeed())
	})

	It("can change how an identity signs in", func(ctx SpecContext) {
		object := create(ctx, identity, fmt.Sprintf(credential, "WorkloadIdentity"))
		Expect(replace(ctx, object, fmt.Sprintf(credential, "UserAssignedMSI"))).To(Succeed())
	})
})
