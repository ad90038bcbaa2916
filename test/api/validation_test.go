package api_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A check is a spec with a gap, one way to fill the gap that is accepted and one that is refused.
type check struct {
	kind, says        string
	spec              string
	accepted, refused string
}

const (
	subnet       = `networkSpec: {subnets: [{name: a, role: node, %s}]}`
	securityRule = `networkSpec: {subnets: [{name: a, role: node,
		securityGroup: {securityRules: [{name: a, protocol: Tcp, %s}]}}]}`
	apiServerLB = `networkSpec: {apiServerLB: {%s}}`
	dataDisks   = `dataDisks: [{nameSuffix: a, diskSizeGB: 4, lun: 0}, {diskSizeGB: 4, %s}]`
	credential  = `tenantID: t, clientID: c, type: %s`

	group = "/subscriptions/s/resourceGroups/g"
	uuid1 = "11111111-1111-1111-1111-111111111111"
	uuid2 = "22222222-2222-2222-2222-222222222222"
)

var celChecks = []check{
	{cluster, "only an AzureClusterIdentity", `identityRef: {name: a, kind: %s}`, `AzureClusterIdentity`, `Secret`},
	{cluster, "every subnet needs a role", `networkSpec: {subnets: [{name: a, %s}]}`, `role: cluster`, ``},
	{
		cluster, "privateDNSZoneResourceGroup needs a zone",
		`networkSpec: {apiServerLB: {type: Internal}, privateDNSZoneResourceGroup: g, %s}`,
		`privateDNSZoneName: a.b`, ``,
	},
	{
		cluster, "remove privateDNSZoneName",
		`networkSpec: {privateDNSZoneName: a.b}, %s`, `controlPlaneEnabled: false`, ``,
	},
	{
		cluster, "remove controlPlaneOutboundLB",
		`networkSpec: {controlPlaneOutboundLB: {}, %s}`, `apiServerLB: {type: Internal}`, ``,
	},
	{cluster, "set type to Public or Internal", apiServerLB, `type: Internal`, `type: Private`},
	{cluster, "set sku to Standard, or leave", apiServerLB, `sku: Standard`, `sku: Basic`},
	{cluster, "remove frontendIPsCount", apiServerLB, `frontendIPsCount: 1`, `frontendIPsCount: 2`},
	{
		cluster, "remove publicIP",
		`networkSpec: {apiServerLB: {frontendIPs: [{name: a, publicIP: {name: a}}], %s}}`, ``, `type: Internal`,
	},
	{
		cluster, "privateIP must be an IP address",
		`networkSpec: {apiServerLB: {type: Internal, frontendIPs: [{name: a, privateIP: %s}]}}`,
		`10.0.0.4`, `10.0.0.400`,
	},
	{
		cluster, "source and sources", securityRule, `priority: 100, sources: [10.0.0.1]`,
		`priority: 100, sources: [10.0.0.1], source: "*"`,
	},
	{cluster, "enableTunneling needs", `bastionSpec: {azureBastion: {enableTunneling: true, %s}}`, `sku: Standard`, ``},
	{clusterTemplate, "every subnet needs a role", `networkSpec: {subnets: [{name: a, %s}]}`, `role: cluster`, ``},
	{
		clusterTemplate, "privateDNSZoneResourceGroup needs a zone",
		`networkSpec: {privateDNSZoneResourceGroup: g, %s}`, `privateDNSZoneName: a.b`, ``,
	},
	{clusterTemplate, "set type to Public or Internal", apiServerLB, `type: Internal`, `type: Private`},
	{clusterTemplate, "set sku to Standard, or leave", apiServerLB, `sku: Standard`, `sku: Basic`},

	{identity, "resourceID has no effect", credential + `, resourceID: a`, `UserAssignedMSI`, `WorkloadIdentity`},
	{
		identity,
		"remove userAssignedIdentityCredentialsPath",
		credential + `, userAssignedIdentityCredentialsPath: a`,
		`UserAssignedIdentityCredential`,
		`UserAssignedMSI`,
	},
	{
		identity,
		"remove userAssignedIdentityCredentialsCloudType",
		credential + `, userAssignedIdentityCredentialsCloudType: china`,
		`UserAssignedIdentityCredential`,
		`UserAssignedMSI`,
	},

	{machine, "exactly one of id", `image: {id: a, %s}`, ``, `computeGallery: {gallery: a, name: a, version: a}`},
	{machine, "exactly one of id", `image: {id: %s}`, `a`, `""`},
	{
		machine, "set both subscriptionID and resourceGroup",
		`image: {computeGallery: {gallery: a, name: a, version: a, subscriptionID: s, %s}}`, `resourceGroup: g`, ``,
	},
	{machine, "must be in base64", `sshPublicKey: %s`, `"c3NoLWVk\nMjU1MTk=\n"`, `ssh-ed25519 AAAA`},
	{
		machine, "cannot boot from UltraSSD_LRS",
		`osDisk: {managedDisk: {storageAccountType: %s}}`, `Premium_LRS`, `UltraSSD_LRS`,
	},
	{
		machine, "an ephemeral disk",
		`osDisk: {diffDiskSettings: {option: Local}, managedDisk: {%s}}`, ``, `diskEncryptionSet: {id: a}`,
	},
	{
		machine, "remove diskEncryptionSet",
		`osDisk: {managedDisk: {securityProfile: {diskEncryptionSet: {id: a}, securityEncryptionType: %s}}}`,
		`DiskWithVMGuestState`, `VMGuestStateOnly`,
	},
	{
		machine, "cannot be cached",
		`dataDisks: [{nameSuffix: a, diskSizeGB: 4, managedDisk: {storageAccountType: UltraSSD_LRS}, %s}]`,
		``, `cachingType: ReadOnly`,
	},
	{machine, "the same nameSuffix", dataDisks, `nameSuffix: b`, `nameSuffix: a`},
	{machine, "the same lun", dataDisks, `nameSuffix: b, lun: 1`, `nameSuffix: b, lun: 0`},
	{
		machine,
		"identity: UserAssigned go together",
		`identity: UserAssigned, %s`,
		`userAssignedIdentities: [{providerID: ` + group + `}]`,
		``,
	},
	{
		machine,
		"identity: UserAssigned go together",
		`userAssignedIdentities: [{providerID: ` + group + `}], %s`,
		`identity: UserAssigned`,
		``,
	},
	{
		machine,
		"the identity's resource ID",
		`identity: UserAssigned, userAssignedIdentities: [{providerID: %q}]`,
		`azure://` + group,
		`mine`,
	},
	{
		machine, "remove systemAssignedIdentityRole,",
		`systemAssignedIdentityRole: {scope: a}, %s`, `identity: SystemAssigned`, ``,
	},
	{machine, "must be a UUID", `identity: SystemAssigned, systemAssignedIdentityRole: {name: %s}`, uuid1, `admin`},
	{
		machine,
		"roleAssignmentName disagrees",
		`identity: SystemAssigned, systemAssignedIdentityRole: {name: ` + uuid1 + `}, roleAssignmentName: %s`,
		uuid1,
		uuid2,
	},
	{machine, "subnetName disagrees", `networkInterfaces: [{subnetName: a}], subnetName: %s`, `a`, `b`},
	{
		machine, "acceleratedNetworking disagrees",
		`networkInterfaces: [{acceleratedNetworking: false}], acceleratedNetworking: %s`, `false`, `true`,
	},
	{
		machine, "remove vmExtensions",
		`vmExtensions: [{name: a, publisher: a, version: a}], disableExtensionOperations: %s`, `false`, `true`,
	},
	{machine, "needs a confidential VM",
		`osDisk: {managedDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}},
		securityProfile: {uefiSettings: {vTpmEnabled: true}, securityType: %s}`, `ConfidentialVM`, `TrustedLaunch`},
	{machine, "leave encryptionAtHost off",
		`osDisk: {managedDisk: {securityProfile: {securityEncryptionType: DiskWithVMGuestState}}},
		securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true},
			encryptionAtHost: %s}`,
		`false`, `true`},
	{machine, "the group's resource ID", `capacityReservationGroupID: %s`, group, `mine`},
	{
		machine,
		"a scale set's resource ID",
		`virtualMachineScaleSetID: ` + group + `/providers/microsoft.compute/%s/a`,
		`virtualmachinescalesets`,
		`disks`,
	},
	{
		machine, "UserManaged go together", `diagnostics: {boot: {storageAccountType: UserManaged, %s}}`,
		`userManaged: {storageAccountURI: "https://a"}`, ``,
	},
	{
		machineTemplate,
		"a role assignment name of its own",
		`identity: SystemAssigned, systemAssignedIdentityRole: {%s}`,
		`scope: a`,
		`name: ` + uuid1,
	},
}

var schemaChecks = []check{
	{cluster, "spec.resourceGroup", `resourceGroup: %q`, `My_group.(1)`, `a/b`},
	{cluster, "vnet.cidrBlocks[0]", `networkSpec: {vnet: {cidrBlocks: [%q]}}`, `2001:db8::/56`, `10.0.0.0`},
	{cluster, "subnets[0].name", `networkSpec: {subnets: [{role: node, name: %q}]}`, `a_b.c-d`, `a b`},
	{cluster, "Duplicate value", `networkSpec: {subnets: [{role: node}, {role: control-plane, %s}]}`, `name: a`, ``},
	{cluster, "priority", securityRule, `priority: 4096`, `priority: 99`},
	{cluster, "priority: Required", securityRule, `priority: 100`, ``},
	{
		cluster, "serviceEndpoints[0].service", subnet,
		`serviceEndpoints: [{service: Microsoft.Sql, locations: ["*"]}]`,
		`serviceEndpoints: [{service: Sql, locations: ["*"]}]`,
	},
	{
		cluster, "locations[0]", subnet, `serviceEndpoints: [{service: Microsoft.Sql, locations: [westus2]}]`,
		`serviceEndpoints: [{service: Microsoft.Sql, locations: [West US]}]`,
	},
	{cluster, "idleTimeoutInMinutes", apiServerLB, `idleTimeoutInMinutes: 30`, `idleTimeoutInMinutes: 3`},
	{cluster, "availabilityZones[0]", apiServerLB, `availabilityZones: ["3"]`, `availabilityZones: ["4"]`},
	{
		cluster, "privateDNSZoneName",
		`networkSpec: {apiServerLB: {type: Internal}, privateDNSZoneName: %s}`, `_a.b-c.`, `a..b`,
	},
	{cluster, "controlPlaneEndpoint.port", `controlPlaneEndpoint: {host: "", port: %s}`, `0`, `65536`},
	{cluster, "spec.location: Too long", `location: %s`, strings.Repeat("a", 256), strings.Repeat("a", 257)},
	{machine, "storageAccountType", `osDisk: {managedDisk: {storageAccountType: %s}}`, `Premium_ZRS`, `Fast`},
	{machine, "osDisk.diskSizeGB", `osDisk: {diskSizeGB: %s}`, `4095`, `0`},
	{machine, "dataDisks[1].lun", dataDisks, `nameSuffix: b, lun: 63`, `nameSuffix: b, lun: 64`},
}

var _ = Describe("Validation", func() {
	all := slices.Concat(celChecks, decodingChecks, managedChecks, poolChecks, poolSchemaChecks, schemaChecks)
	for _, c := range all {
		It(fmt.Sprintf("of an %s can say %q", c.kind, c.says), func(ctx SpecContext) {
			Expect(kube.Create(ctx, newObject(c.kind, fmt.Sprintf(c.spec, c.accepted)), client.DryRunAll)).To(Succeed())
			Expect(kube.Create(ctx, newObject(c.kind, fmt.Sprintf(c.spec, c.refused)), client.DryRunAll)).
				To(MatchError(ContainSubstring(c.says)))
		})
	}

	It("stays within its cost budget for the most disks and rules in Azure", Label("full"), func(ctx SpecContext) {
		repeat := func(count int, item string) string {
			items := make([]string, count)
			for i := range items {
				items[i] = fmt.Sprintf(item, i, i+100)
			}
			return strings.Join(items, ", ")
		}
		disks := `dataDisks: [` + repeat(64, `{nameSuffix: disk-%[1]d, lun: %[1]d, diskSizeGB: %[2]d}`) + `]`
		rules := fmt.Sprintf(subnet,
			`securityGroup: {securityRules: [`+repeat(1000, `{name: rule-%d, priority: %d, protocol: Tcp}`)+`]}`)
		for kind, spec := range map[string]string{
			machine:         disks,
			machineTemplate: disks,
			cluster:         rules,
			clusterTemplate: rules,
		} {
			object := create(ctx, kind, spec)
			writeAsManager(ctx, object)
			Expect(replace(ctx, object, spec+`, additionalTags: {}`)).To(Succeed())
		}
	})

	It("has an example for every CEL rule", func() {
		messages := map[string]bool{}
		for _, crd := range crds {
			for _, field := range fieldsOf(crd) {
				for _, rule := range field.XValidations {
					messages[rule.Message] = false
				}
			}
		}
		for _, c := range slices.Concat(celChecks, decodingChecks, []check{listForTime}, poolChecks, poolUpdates,
			managedChecks, managedUpdates, []check{reservedName}, fixedAtOnce, fixedOnceProvisioned) {
			var matches []string
			for message := range messages {
				if strings.Contains(": "+message, c.says) {
					matches = append(matches, message)
					messages[message] = true
				}
			}
			Expect(matches).To(HaveLen(1), "%q must single out one rule", c.says)
		}
		for message, covered := range messages {
			Expect(covered).To(BeTrue(), "no example for the rule that says %q", message)
		}
	})
})
