package aso

import (
	"slices"
	"strings"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

const inGroup, inCluster = `owner: {name: group}, `, `owner: {name: aks}, `

var _ = DescribeTable("A manifest becomes an ID and a body",
	func(kind, spec, id, body string) {
		r, err := translate(manifest(kind, "x", spec))
		Expect(err).NotTo(HaveOccurred())
		Expect(r.Missing).NotTo(HaveOccurred())
		Expect(r.ID).To(Equal(arm.ID(id)))
		Expect(r.Body).To(matchBody(body))
	},
	func(kind, _, _, _ string) string { return kind },
	Entry(nil, groupKind, `location: here, tags: {costReference: a, empty: ""}`,
		"/subscriptions/sub/resourceGroups/x", `location: here, tags: {costReference: a, empty: ""}`),
	Entry(nil, ClusterKind,
		inGroup+`location: here, sku: {tier: Free}, dnsPrefix: p, newInAzure: {big: 9007199254740993},
		identity: {type: UserAssigned, userAssignedIdentities: [{reference: `+identityLink+`}]},
		identityProfile: {myReference: {resourceReference: `+identityLink+
			`, clientIdFromConfig: {name: values, key: client}}},
		addonProfiles: {a: {enabled: false, config: {idReference: b}}},
		windowsProfile: {adminPassword: {name: vault, key: password}},
		networkProfile: {dnsServiceIP: "",
			loadBalancerProfile: {outboundIPs: {publicIPs: [{reference: {armId: /subscriptions/ip}}]}}},
		ingressProfile: {webAppRouting: {dnsZoneResourceReferences: [{armId: /subscriptions/zone}]}},
		apiServerAccessProfile: {authorizedIPRanges: []}, diskEncryptionSetReference: null,
		operatorSpec: {secrets: {}}`,
		groupID+"/providers/Microsoft.ContainerService/managedClusters/x",
		`location: here, sku: {tier: Free}, identity: {type: UserAssigned, userAssignedIdentities: {`+
			identityID+`: {}}},
		properties: {dnsPrefix: p, newInAzure: {big: 9007199254740993}, identityProfile: {myReference: {resourceId: `+
			identityID+`, clientId: c-1}},
		addonProfiles: {a: {enabled: false, config: {idReference: b}}},
		windowsProfile: {adminPassword: hunter2},
		networkProfile: {loadBalancerProfile: {outboundIPs: {publicIPs: [{id: /subscriptions/ip}]}}},
		ingressProfile: {webAppRouting: {dnsZoneResourceIds: [/subscriptions/zone]}}, apiServerAccessProfile: {}}`),
	Entry(nil, PoolKind,
		inCluster+`azureName: pool0, type: VirtualMachineScaleSets, tags: {a: b}, vnetSubnetReference: `+subnetLink,
		clusterID+"/agentPools/pool0",
		`properties: {type: VirtualMachineScaleSets, tags: {a: b}, vnetSubnetID: `+subnetID+`}`),
	Entry(nil, "MaintenanceConfiguration",
		`owner: {armId: `+clusterID+`}, azureName: default, timeInWeek: [{day: Sunday, hourSlots: [0]}]`,
		clusterID+"/maintenanceConfigurations/default", `properties: {timeInWeek: [{day: Sunday, hourSlots: [0]}]}`),
	Entry(nil, "FleetsMember", `owner: {armId: `+groupID+`/providers/Microsoft.ContainerService/fleets/f}, group: a,
		clusterResourceReference: {group: containerservice.azure.com, kind: ManagedCluster, name: aks}`,
		groupID+"/providers/Microsoft.ContainerService/fleets/f/members/x",
		`properties: {group: a, clusterResourceId: `+clusterID+`}`),
	Entry(nil, "Extension",
		`owner: {group: containerservice.azure.com, kind: ManagedCluster, name: aks}, plan: {name: p},
		extensionType: flux, configurationProtectedSettings: {name: vault}`,
		clusterID+"/providers/Microsoft.KubernetesConfiguration/extensions/x",
		`plan: {name: p}, properties: {extensionType: flux, configurationProtectedSettings: {password: hunter2}}`),
	Entry(nil, "VirtualNetwork", inGroup+`location: here, addressSpace: {addressPrefixes: [10.0.0.0/8]}`,
		groupID+"/providers/Microsoft.Network/virtualNetworks/x",
		`location: here, properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}`),
	Entry(nil, "VirtualNetworksSubnet",
		`owner: {name: net}, delegations: [{name: d, serviceName: s}], `+
			`routeTable: {reference: {armId: /subscriptions/t}}`,
		networkID+"/subnets/x",
		`properties: {delegations: [{name: d, properties: {serviceName: s}}], routeTable: {id: /subscriptions/t}}`),
	Entry(nil, "NatGateway", inGroup+`zones: ["1"], publicIpAddresses: [{reference: {armId: /subscriptions/ip}}]`,
		groupID+"/providers/Microsoft.Network/natGateways/x",
		`zones: ["1"], properties: {publicIpAddresses: [{id: /subscriptions/ip}]}`),
	Entry(nil, "PrivateEndpoint", inGroup+`subnet: {reference: `+subnetLink+`},
		privateLinkServiceConnections: [{name: c, privateLinkServiceReference: {armId: /subscriptions/s}}]`,
		groupID+"/providers/Microsoft.Network/privateEndpoints/x",
		`properties: {subnet: {id: `+subnetID+
			`}, privateLinkServiceConnections: [{name: c, properties: {privateLinkServiceId: /subscriptions/s}}]}`),
	Entry(nil, "BastionHost",
		inGroup+`sku: {name: Basic}, ipConfigurations: [{name: c, subnet: {reference: `+subnetLink+`}}]`,
		groupID+"/providers/Microsoft.Network/bastionHosts/x",
		`sku: {name: Basic}, properties: {ipConfigurations: [{name: c, properties: {subnet: {id: `+subnetID+`}}}]}`),
	Entry(nil, "PublicIPAddress", inGroup+`sku: {name: Standard}, zones: ["1"], publicIPAllocationMethod: Static`,
		groupID+"/providers/Microsoft.Network/publicIPAddresses/x",
		`sku: {name: Standard}, zones: ["1"], properties: {publicIPAllocationMethod: Static}`),
	Entry(nil, "PrivateDnsZone", inGroup+`azureName: example.com, location: global, etag: stale`,
		groupID+"/providers/Microsoft.Network/privateDnsZones/example.com", `location: global`),
	Entry(nil, "Workspace", inGroup+`location: here, identity: {type: None}, sku: {name: PerGB2018}`,
		groupID+"/providers/Microsoft.OperationalInsights/workspaces/x",
		`location: here, identity: {type: None}, properties: {sku: {name: PerGB2018}}`),
	Entry(nil, "DiagnosticSetting", `owner: `+subnetLink+`, logs: [{category: a, enabled: true}]`,
		subnetID+"/providers/Microsoft.Insights/diagnosticSettings/x",
		`properties: {logs: [{category: a, enabled: true}]}`),
	Entry(nil, "DataCollectionRule", inGroup+`kind: Linux,
		references: {applicationInsights: [{name: a}]}, streamDeclarations: {Custom-Reference: {columns: [{name: a}]}},
		dataSources: {otelLogs: [{enrichWithReference: a, replaceResourceIdWithReference: true}],
			extensions: [{extensionSettings: {properties: {aReference: b}}}]}`,
		groupID+"/providers/Microsoft.Insights/dataCollectionRules/x", `kind: Linux, properties: {
		references: {applicationInsights: [{name: a}]}, streamDeclarations: {Custom-Reference: {columns: [{name: a}]}},
		dataSources: {otelLogs: [{enrichWithReference: a, replaceResourceIdWithReference: true}],
			extensions: [{extensionSettings: {properties: {aReference: b}}}]}}`),
	Entry(nil, "Registry", inGroup+`sku: {name: Basic}, adminUserEnabled: false`,
		groupID+"/providers/Microsoft.ContainerRegistry/registries/x",
		`sku: {name: Basic}, properties: {adminUserEnabled: false}`),
	Entry(nil, "UserAssignedIdentity", inGroup+`location: here`,
		groupID+"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/x", `location: here`),
	Entry(nil, "FederatedIdentityCredential",
		`owner: {name: id}, issuerFromConfig: {name: values, key: issuer}, subject: s`,
		identityID+"/federatedIdentityCredentials/x", `properties: {issuer: "https://issuer/", subject: s}`),
	Entry(nil, "RoleAssignment",
		`owner: {armId: /subscriptions/other}, azureName: a, roleDefinitionReference: {wellKnownName: Reader}`,
		"/subscriptions/other/providers/Microsoft.Authorization/roleAssignments/a",
		`properties: {roleDefinitionId: /subscriptions/other/providers/Microsoft.Authorization/roleDefinitions/`+
			`acdd72a7-3385-48ef-bd42-f606fba81ae7}`),
)

var _ = Describe("A translation", func() {
	DescribeTable("uses the manifest's API version", func(version, want string) {
		m, err := Parse(raw(
			`{apiVersion: resources.azure.com/` + version + `, kind: ResourceGroup, metadata: {name: a}, spec: {}}`))
		Expect(err).NotTo(HaveOccurred())
		Expect(m.APIVersion).To(Equal(want))
	}, Entry(nil, "v1api20200601", "2020-06-01"), Entry(nil, "v20250801", "2025-08-01"), Entry(nil, "v20251002preview",
		"2025-10-02-preview"))

	It("names a role assignment as ASO does", func() {
		r, err := translate(manifest("RoleAssignment", "x", `owner: `+subnetLink))
		Expect(err).NotTo(HaveOccurred())
		seed := "network.azure.com/VirtualNetworksSubnet:team/nodes:RoleAssignment/authorization.azure.com:team/x"
		name := uuid.NewSHA1(uuid.MustParse("9a329043-7ad7-4b1c-812f-9c7a93d6392a"), []byte(seed)).String()
		Expect(r.ID).To(Equal(arm.ID(subnetID + "/providers/Microsoft.Authorization/roleAssignments/" + name)))

		Expect(translate(manifest("RoleAssignment", name, `owner: `+identityLink))).
			To(HaveField("ID", HaveSuffix(name)))
	})

	It("says which manifests it needs, and what it is to hand on", func() {
		r, err := translate(manifest(ClusterKind, "x",
			inGroup+`apiServerAccessProfile: {subnetReference: `+subnetLink+`},
			operatorSpec: {secrets: {userCredentials: {name: s, key: k}},
				configMaps: {oidcIssuerProfile: {name: c, key: url}}, secretExpressions: []}`))
		Expect(err).NotTo(HaveOccurred())
		Expect(r.Needs).
			To(Equal([]Need{{Name{groupKind, "group"}, groupID}, {Name{"VirtualNetworksSubnet", "nodes"}, subnetID}}))
		Expect(r.Outputs).To(HaveLen(2))
		Expect(r.Outputs[1]).To(Equal(Output{Store{SecretKind, "s"}, "k", UserCredentials}))
		Expect(r.Outputs[0].Source.In(arm.Live{
			Body: []byte(`{"properties": {"oidcIssuerProfile": {"issuerURL": "u"}}}`),
		})).To(Equal("u"))
	})

	DescribeTable("waits for an input", func(kind, spec, message string) {
		r, err := translate(manifest(kind, "x", spec))
		Expect(err).NotTo(HaveOccurred())
		Expect(outcome.Of(r.Missing)).
			To(And(HaveField("Reason", infrav1.WaitingForInputReason), HaveField("Message", ContainSubstring(message))))
	},
		Entry("a key", ClusterKind, inGroup+`windowsProfile: {adminPassword: {name: vault, key: other}}`,
			`key "other" of Secret vault`),
		Entry("a ConfigMap", "FederatedIdentityCredential",
			`owner: {name: id}, issuerFromConfig: {name: none, key: k}`, "ConfigMap none"),
		Entry("a whole Secret", "Extension",
			`owner: {armId: `+clusterID+`}, configurationProtectedSettings: {name: none}`, "Secret none"),
	)

	It("takes what Cluster API decides, unless the manifest says otherwise", func() {
		m, err := Parse(manifest(PoolKind, "x", `count: 2, orchestratorVersion: ""`))
		Expect(err).NotTo(HaveOccurred())
		Expect(m.Impose("count", int32(2), "replicas")).To(Succeed())
		Expect(m.Impose("orchestratorVersion", "1.34.1", "version")).To(Succeed())
		Expect(m.Impose("count", int32(0), "replicas")).
			To(MatchError(ContainSubstring(`spec.count is "2", but replicas is "0"`)))
	})
})

func expectRefusal(err error, parts ...string) {
	GinkgoHelper()
	Expect(err).To(HaveOccurred())
	Expect(outcome.Of(err).Reason).To(Equal(infrav1.InvalidSpecReason))
	Expect(len(err.Error())).To(BeNumerically("<", 400))
	Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	for _, part := range parts {
		Expect(err.Error()).To(ContainSubstring(part))
	}
}

var _ = Describe("A refusal", func() {
	DescribeTable("names the manifest and the path", func(kind, spec, path string) {
		_, err := translate(manifest(kind, "x", spec))
		expectRefusal(err, kind+" x: spec."+path)
	},
		func(_, spec, _ string) string { return spec[:min(len(spec), 100)] },
		Entry(nil, ClusterKind, ``, "owner must have"),
		Entry(nil, ClusterKind, `owner: {name: group, armId: `+groupID+`}`, "owner must have"),
		Entry(nil, ClusterKind, `owner: {name: elsewhere}`, "owner names ResourceGroup elsewhere"),
		Entry(nil, ClusterKind, `owner: {armId: `+networkID+`}`, "owner.armId"),
		Entry(nil, PoolKind, `owner: {armId: `+clusterID+`/../other}`, "owner.armId"),
		Entry(nil, "FleetsMember", `owner: {name: fleet}`, `owner names kind "Fleet"`),
		Entry(nil, "Extension", `owner: {name: aks}`, "owner is incomplete"),
		Entry(nil, "Extension",
			`owner: {group: kubernetesconfiguration.azure.com, kind: Extension, name: x}`, "owner leads back"),
		Entry(nil, groupKind, `azureName: a/b`, "azureName"),
		Entry(nil, groupKind, `azureName: ".."`, "azureName"),
		Entry(nil, groupKind, `azureName: 7`, "azureName"),
		Entry(nil, PoolKind, inCluster+`vnetSubnetIDReference: `+subnetLink,
			"vnetSubnetIDReference is not a reference"),
		Entry(nil, PoolKind, inCluster+`a: [{b: {reference: nodes}}]`, "a[0].b.reference must have"),
		Entry(nil, PoolKind, inCluster+`modeFromConfig: {name: values}`, "modeFromConfig must have"),
		Entry(nil, "DiagnosticSetting", `owner: {armId: /subscriptions/sub}`, "owner.armId"),
		Entry(nil, "RouteTablesRoute", `owner: {armId: `+networkID+`}`, "owner.armId"),
		Entry(nil, "RouteTable", inGroup+`routes: [{name: a}]`,
			"routes is not a field of a manifest; give each item a manifest of kind RouteTablesRoute"),
		Entry(nil, "NetworkSecurityGroup", inGroup+`securityRules: [{name: a}]`, "securityRules is not a field"),
		Entry(nil, "VirtualNetwork", inGroup+`subnets: [{name: a}]`, "subnets is not a field"),
		Entry(nil, "VirtualNetwork", inGroup+`virtualNetworkPeerings: [{name: a}]`, "virtualNetworkPeerings is not"),
		Entry(nil, "Workspace", inGroup+`operatorSpec: {configMaps: {primarySharedKey: {name: a, key: b}}}`,
			"operatorSpec.configMaps.primarySharedKey is not supported"),
		Entry(nil, "PrivateEndpoint", inGroup+`privateLinkServiceConnections: [
			{privateLinkServiceReference: {wellKnownName: a, armId: /subscriptions/s}}]`,
			"privateLinkServiceConnections[0].privateLinkServiceReference has wellKnownName together"),
		Entry(nil, PoolKind, inCluster+`vnetSubnetReference: `+subnetID, "vnetSubnetReference must have"),
		Entry(nil, PoolKind, inCluster+`vnetSubnetReference: {armId: ""}`, "vnetSubnetReference must have"),
		Entry(nil, PoolKind, inCluster+`vnetSubnetReference: {armId: nodes}`, "vnetSubnetReference.armId"),
		Entry(nil, PoolKind, inCluster+`vnetSubnetReference: `+subnetLink+`, vnetSubnetID: b`,
			"vnetSubnetReference is set together"),
		Entry(nil, PoolKind,
			inCluster+`hostGroupReference: {group: compute.azure.com, kind: HostGroup, name: h}`,
			`hostGroupReference names kind "HostGroup"`),
		Entry(nil, PoolKind, inCluster+`properties: {mode: User}`, "properties"),
		Entry(nil, PoolKind, inCluster+`a: `+strings.Repeat("[", 40)+strings.Repeat("]", 40), "a[0]"),
		Entry(nil, ClusterKind, inGroup+`identity: {userAssignedIdentities: {a: {}}}`,
			"identity.userAssignedIdentities must be a list"),
		Entry(nil, ClusterKind, inGroup+`addonProfiles: [a]`, "addonProfiles must be a map"),
		Entry(nil, ClusterKind, inGroup+`windowsProfile: {adminPassword: hunter2}`,
			"windowsProfile.adminPassword must have"),
		Entry(nil, "Extension", `owner: {armId: `+clusterID+`}, configurationProtectedSettings: {name: a, b: hunter2}`,
			"configurationProtectedSettings"),
		Entry(nil, ClusterKind, inGroup+`operatorSpec: {secretExpressions: [{name: a}]}`,
			"operatorSpec.secretExpressions is not supported"),
		Entry(nil, ClusterKind, inGroup+`operatorSpec: {secrets: {token: {name: a, key: b}}}`,
			"operatorSpec.secrets.token is not supported"),
		Entry(nil, ClusterKind, inGroup+`operatorSpec: {secrets: {adminCredentials: {name: a}}}`,
			"operatorSpec.secrets.adminCredentials must have"),
		Entry(nil, "RoleAssignment", `owner: `+subnetLink+`, roleDefinitionReference: {wellKnownName: Mine}`,
			`roleDefinitionReference names role "Mine"`),
	)

	const group = `apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, spec: {}, `
	DescribeTable("names what is wrong outside the spec", func(text, message string) {
		_, err := translate(raw("{" + text + "}"))
		expectRefusal(err, "spec.resources[", message)
	},
		Entry(nil, `apiVersion: storage.azure.com/v1api20230101, kind: StorageAccount, metadata: {name: x}`,
			`StorageAccount x: kind "StorageAccount"`),
		Entry(nil, `apiVersion: other.io/v1api20200601, kind: ResourceGroup, metadata: {name: x}`,
			`group "other.io" is not supported`),
		Entry(nil, ``, `kind "" of group ""`),
		Entry(nil, `apiVersion: resources.azure.com/v1api20200601storage, kind: ResourceGroup, metadata: {name: x}`,
			"apiVersion"),
		Entry(nil, `apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: x}`,
			"spec is missing"),
		Entry(nil, group+`metadata: {name: 7}`, "metadata.name"),
		Entry(nil, group+`metadata: {name: group}`, "earlier manifest"),
		Entry(nil, group+`metadata: {name: x, annotations: {`+PolicyAnnotation+`: detach}}`, `is "detach"`),
		Entry(nil, group+`metadata: {name: x, annotations: {`+PolicyAnnotation+`: true}}`, PolicyAnnotation),
		Entry(nil, group+`metadata: {name: x, annotations: {`+PolicyAnnotation+`-if-exists: skip}}`,
			"-if-exists is not supported"),
		Entry(nil, group+`metadata: {name: x, annotations: {`+CredentialAnnotation+`: other/secret}}`,
			"in this namespace"),
		Entry(nil, group+`metadata: {name: x, annotations: {`+CredentialAnnotation+`: 7}}`, "in this namespace"),
	)

	It("states the limits", func() {
		_, err := ParseAll(slices.Repeat([]runtime.RawExtension{{}}, MostManifests+1))
		expectRefusal(err, "at most 128")
		_, err = Parse(manifest(groupKind, "x", "location: "+strings.Repeat("a", largestText)))
		expectRefusal(err, "at most 256")
	})
})

var _ = Describe("Patches", func() {
	apply := func(kind, body string, texts ...string) (Body, error) {
		model, err := jsondoc.Decode(raw("{" + body + "}").Raw)
		Expect(err).NotTo(HaveOccurred())
		return Patches{Kind: kind, Field: "spec.patches", Texts: texts, Inputs: inputs}.Apply(model)
	}

	It("are merged in order, in ASO's shape", func() {
		Expect(apply(ClusterKind,
			`tags: {a: b, c: d}, identity: {type: UserAssigned, userAssignedIdentities: {old: {}}}, `+
				`properties: {dnsPrefix: p, enableRBAC: true}`,
			`{"spec": {"enableNamespaceResources": true, "tags": {"a": null}, "dnsPrefix": "first"}}`,
			"metadata:\n  annotations: {a: b}\nspec:\n  dnsPrefix: second\n  enableRBAC: null",
			`spec: {identity: {userAssignedIdentities: [{reference: {armId: `+identityID+
				`}}]}, windowsProfile: {adminPassword: {name: vault, key: password}}}`,
		)).To(matchBody(`tags: {c: d}, identity: {type: UserAssigned, userAssignedIdentities: {` + identityID + `: {}}},
			properties: {dnsPrefix: second, enableNamespaceResources: true, windowsProfile: {adminPassword: hunter2}}`))
	})

	It("remove a reference and empty a list", func() {
		Expect(apply(PoolKind, `properties: {vnetSubnetID: a, nodeTaints: [a], tags: {a: b}}`,
			`spec: {vnetSubnetReference: null, nodeTaints: [], tags: {c: d}}`)).
			To(matchBody(`properties: {nodeTaints: [], tags: {a: b, c: d}}`))
	})

	DescribeTable("are refused by number and path", func(text, message string) {
		_, err := apply(PoolKind, ``, `{}`, text)
		expectRefusal(err, "spec.patches[1]", message)
	},
		Entry(nil, `[1]`, "not a JSON or YAML object"),
		Entry(nil, `{hunter2`, "not a JSON or YAML object"),
		Entry(nil, "spec:\n\tvmSize: hunter2", "not a JSON or YAML object (see line 2)"),
		Entry(nil, `vmSize: big`, "vmSize cannot be patched"),
		Entry(nil, `spec: {azureName: other}`, "spec.azureName"),
		Entry(nil, `spec: {podSubnetReference: `+subnetLink+`}`, "give armId"),
	)
})
