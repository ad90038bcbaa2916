package api_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

const (
	controlPlane         = infrav1.AzureManagedControlPlaneKind
	controlPlaneTemplate = infrav1.AzureManagedControlPlaneTemplateKind
	agentPool            = infrav1.AzureManagedMachinePoolKind
	agentPoolTemplate    = infrav1.AzureManagedMachinePoolTemplateKind

	userIdentity = `identity: {type: UserAssigned, userAssignedIdentityResourceID: a}`
	extension    = `extensions: [{name: a, extensionType: a, %s}]`
	userPool     = `mode: User, %s`
)

var managedChecks = []check{
	{controlPlane, "kubenet has no overlay mode", `networkPluginMode: overlay, networkPlugin: %s`, `azure`, `kubenet`},
	{controlPlane, "the cilium policy needs", `networkPolicy: cilium, %s`, ``, `networkDataplane: azure`},
	{
		controlPlane, "networkPluginMode overlay and networkPolicy cilium",
		`networkDataplane: cilium, networkPolicy: cilium, %s`, `networkPluginMode: overlay`, ``,
	},
	{controlPlane, "nobody could sign in", `disableLocalAccounts: true, %s`, `aadProfile: {managed: true}`, ``},
	{
		controlPlane, "azureKeyVaultKms needs an identity",
		`securityProfile: {azureKeyVaultKms: {enabled: true, keyID: a}}, %s`, userIdentity, ``,
	},
	{
		controlPlane, "workloadIdentity needs an issuer",
		`securityProfile: {workloadIdentity: {enabled: true}}, oidcIssuerProfile: {%s}`, `enabled: true`, ``,
	},
	{
		controlPlane, "at most one of managedOutboundIPs",
		`loadBalancerProfile: {managedOutboundIPs: 2, outboundIPs: [%s]}`, ``, `a`,
	},
	{controlPlane, "a privateDNSZone of your own", `apiServerAccessProfile: {privateDNSZone: %s}`, `System`, group},
	{
		controlPlane, "userAssignedIdentityResourceID and type",
		`identity: {userAssignedIdentityResourceID: a, %s}`, `type: UserAssigned`, ``,
	},
	{
		controlPlane, "keyVaultResourceID and keyVaultNetworkAccess",
		`securityProfile: {azureKeyVaultKms: {keyVaultNetworkAccess: Private, %s}}`, `keyVaultResourceID: a`, ``,
	},
	{
		controlPlane, "an extension with a version", extension,
		`version: "1", autoUpgradeMinorVersion: false`, `version: "1"`,
	},
	{
		controlPlaneTemplate,
		"scopeType Cluster takes",
		fmt.Sprintf(extension, `scope: {scopeType: Cluster, %s: a}`),
		`releaseNamespace`,
		`targetNamespace`,
	},

	{agentPool, "a system pool runs Linux", `osType: Windows, mode: %s`, `User`, `System`},
	{agentPool, "the name of a Windows pool", `mode: User, osType: Windows, name: %s`, `win123`, `win1234`},
	{
		agentPool, "nodePublicIPPrefixID needs",
		`mode: User, nodePublicIPPrefixID: a, %s`, `enableNodePublicIP: true`, ``,
	},
	{
		agentPool, "the kubelet would not start",
		`mode: User, linuxOSConfig: {swapFileSizeMB: 1}, kubeletConfig: {%s}`, `failSwapOn: false`, ``,
	},
	{
		agentPoolTemplate, "imageGcLowThreshold is above",
		`mode: User, kubeletConfig: {imageGcHighThreshold: 50, imageGcLowThreshold: %s}`, `50`, `51`,
	},
}

// In these checks the accepted value is the stored one, and the refused value is the change.
var managedUpdates = func() []check {
	checks := []check{
		{controlPlane, "the cluster's sshPublicKey", `sshPublicKey: %s`, `YQ==`, `Yg==`},
		{controlPlane, "AKS cannot be downgraded", `version: %s`, `v1.34.10`, `v1.34.9`},
		{controlPlane, "aadProfile.managed cannot be turned off", `%s`, `aadProfile: {managed: true}`, ``},
		{
			controlPlane,
			"oidcIssuerProfile.enabled cannot be turned off", `oidcIssuerProfile: {enabled: %s}`, `true`, `false`,
		},
		{
			controlPlane, "autoUpgradeProfile.upgradeChannel cannot be left out",
			`autoUpgradeProfile: {%s}`, `upgradeChannel: patch`, ``,
		},
		{controlPlane, "an add-on cannot be left out", `addonProfiles: [{name: %s, enabled: true}]`, `a`, `b`},
		{
			controlPlane, "the last of the adminGroupObjectIDs",
			`aadProfile: {managed: true, adminGroupObjectIDs: [%s]}`, `a`, ``,
		},
		{controlPlane, "cannot move to an overlay", `networkPolicy: calico, %s`, ``, `networkPluginMode: overlay`},
		{controlPlane, "an extension keeps", extension, ``, `identity: SystemAssigned`},
	}
	for _, feature := range []string{"azureKeyVaultKms", "defender", "imageCleaner", "workloadIdentity"} {
		checks = append(checks, check{
			controlPlane, "securityProfile." + feature + " cannot be left out",
			`securityProfile: {%s}`, feature + `: {}`, ``,
		})
	}
	for _, f := range []struct {
		field, spec, stored, changed string
		inTemplate                   bool
	}{
		{"location", `location: %s`, `a`, `b`, true},
		{"subscriptionID", `subscriptionID: %s`, `a`, `b`, true},
		{"dnsServiceIP", `dnsServiceIP: %s`, `10.0.0.10`, `10.1.0.10`, true},
		{"networkPlugin", `networkPlugin: %s`, `azure`, `none`, true},
		{"networkPolicy", `networkPolicy: %s`, `azure`, `calico`, true},
		{
			"networkDataplane", `networkPluginMode: overlay, %s`, `networkDataplane: azure`,
			`networkDataplane: cilium, networkPolicy: cilium`, true,
		},
		{"loadBalancerSKU", `loadBalancerSKU: %s`, `Standard`, `Basic`, true},
		{"outboundType", `outboundType: %s`, `loadBalancer`, `userDefinedRouting`, true},
		{"virtualNetwork.cidrBlock", `virtualNetwork: {cidrBlock: %s}`, `10.0.0.0/8`, `10.0.0.0/9`, true},
		{"virtualNetwork.subnet.name", `virtualNetwork: {subnet: {name: %s}}`, `a`, `b`, true},
		{
			"virtualNetwork.subnet.cidrBlock",
			`virtualNetwork: {subnet: {cidrBlock: %s}}`, `10.1.0.0/16`, `10.2.0.0/16`, true,
		},
		{"virtualNetwork.name", `virtualNetwork: {name: %s}`, `a`, `b`, false},
		{"virtualNetwork.resourceGroup", `virtualNetwork: {resourceGroup: %s}`, `a`, `b`, false},
		{"resourceGroupName", `resourceGroupName: %s`, `a`, `b`, false},
		{"nodeResourceGroupName", `nodeResourceGroupName: %s`, `a`, `b`, false},
		{"azureEnvironment", `azureEnvironment: %s`, `AzurePublicCloud`, `AzureChinaCloud`, false},
		{"dnsPrefix", `dnsPrefix: %s`, `aa`, `bb`, false},
		{"fleetsMember.name", `fleetsMember: {managerName: a, managerResourceGroup: a, name: %s}`, `a`, `b`, false},
		{"httpProxyConfig", `httpProxyConfig: {httpProxy: %s}`, `a`, `b`, false},
		{"disableLocalAccounts", `aadProfile: {managed: true}, disableLocalAccounts: %s`, `true`, `false`, false},
		{
			"apiServerAccessProfile.privateDNSZone",
			`apiServerAccessProfile: {privateDNSZone: %s}`, `System`, `None`, false,
		},
		{
			"apiServerAccessProfile.enablePrivateCluster", `apiServerAccessProfile: {%s}`,
			`enablePrivateCluster: true`, ``, false,
		},
		{
			"apiServerAccessProfile.enablePrivateClusterPublicFQDN", `apiServerAccessProfile: {%s}`, ``,
			`enablePrivateClusterPublicFQDN: true`, false,
		},
	} {
		checks = append(checks, fixed(controlPlane, f.field, f.spec, f.stored, f.changed))
		if f.inTemplate {
			checks = append(checks,
				check{controlPlaneTemplate, "a template keeps its " + f.field + ":", f.spec, f.stored, f.changed})
		}
	}
	for _, f := range [][3]string{
		{"name", `a`, `b`}, {"sku", `a`, `b`}, {"subnetName", `aa`, `bb`}, {"osType", `Linux`, `Windows`},
		{"osDiskType", `Managed`, `Ephemeral`}, {"osDiskSizeGB", `30`, `60`}, {"kubeletDiskType", `OS`, `Temporary`},
		{"scaleSetPriority", `Regular`, `Spot`}, {"maxPods", `30`, `60`}, {"availabilityZones", `["1", "2"]`, `["1"]`},
		{"nodePublicIPPrefixID", `a, enableNodePublicIP: true`, `b, enableNodePublicIP: true`},
		{"enableNodePublicIP", `true`, `false`},
		{"enableUltraSSD", `true`, `false`},
		{"enableFIPS", `true`, `false`},
		{"enableEncryptionAtHost", `true`, `false`},
		{"kubeletConfig", `{podMaxPids: 1}`, `{}`}, {"linuxOSConfig", `{sysctls: {vmSwappiness: 1}}`, `{}`},
	} {
		spec := fmt.Sprintf(userPool, f[0]+": %s")
		checks = append(checks,
			check{agentPool, "an agent pool keeps its " + f[0] + " once", spec, f[1], f[2]},
			check{agentPoolTemplate, "a template keeps its " + f[0] + ":", spec, f[1], f[2]})
	}
	return checks
}()

// reservedName is checked apart, since it is not about the spec.
var reservedName = check{says: "Azure reserves the words"}

var _ = Describe("The API of the managed kinds", func() {
	for _, c := range managedUpdates {
		It(fmt.Sprintf("can say %q of an update to an %s", c.says, c.kind), func(ctx SpecContext) {
			stored, changed := fmt.Sprintf(c.spec, c.accepted), fmt.Sprintf(c.spec, c.refused)
			object := create(ctx, c.kind, stored)
			statuses := map[string]string{controlPlane: `ready: true, version: v1.34.10`, agentPool: `ready: true`}
			if status, hasOne := statuses[c.kind]; hasOne {
				Expect(replace(ctx, object, changed, client.DryRunAll)).
					To(Succeed(), "a typo can be corrected at first")
				setStatus(ctx, object, status)
			}
			Expect(replace(ctx, object, changed)).To(MatchError(ContainSubstring(c.says)))
			Expect(replace(ctx, object, "additionalTags: {a: b}, "+stored)).To(Succeed())
		})
	}

	It("refuses a control plane whose name Azure would", func(ctx SpecContext) {
		object := newObject(controlPlane, ``)
		object.SetName("my-windows-cluster")
		Expect(kube.Create(ctx, object)).To(MatchError(ContainSubstring(reservedName.says)))
	})

	DescribeTable("takes a change to a provisioned control plane",
		func(ctx SpecContext, running, stored, changed string) {
			object := create(ctx, controlPlane, stored)
			setStatus(ctx, object, `ready: true, version: `+running)
			Expect(replace(ctx, object, changed)).To(Succeed())
		},
		Entry("that withdraws an upgrade which never happened", `v1.34.1`, `version: v1.43.1`, `version: v1.34.1`),
		Entry("that respells a version which AKS has passed", `v1.34.5`, `version: v1.34.1`, `version: 1.34.1`),
		Entry("that fills in what was in effect", `v1.34.1`, ``,
			`dnsPrefix: demo, resourceGroupName: demo, virtualNetwork: {name: demo}`),
		Entry("that brings back the manifest which CAPZ had filled in", `v1.34.1`,
			`dnsPrefix: demo, sshPublicKey: YQ==, oidcIssuerProfile: {},
			virtualNetwork: {name: demo, cidrBlock: 10.224.0.0/12, subnet: {name: demo}}`,
			`sshPublicKey: ""`),
	)

	It("takes a pool's zones in another order", func(ctx SpecContext) {
		object := create(ctx, agentPool, `mode: User, availabilityZones: ["1", "2"]`)
		setStatus(ctx, object, `ready: true`)
		Expect(replace(ctx, object, `mode: System, availabilityZones: ["2", "1"]`)).To(Succeed())
	})
})
