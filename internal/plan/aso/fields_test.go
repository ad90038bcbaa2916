package aso

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// placed is the inside of a flow mapping that has only one value, at a path as fieldAt takes it.
func placed(path, value string) string {
	first, rest, goesOn := strings.Cut(path, ".")
	if goesOn {
		value = "{" + placed(rest, value) + "}"
	}
	if list, isList := strings.CutSuffix(first, "[]"); isList {
		return list + ": [" + value + "]"
	}
	return strings.ReplaceAll(first, "*", "mine") + ": " + value
}

// bodyOf translates a spec that lacks only its owner.
func bodyOf(kind, spec string) Body {
	GinkgoHelper()
	owner := groupID
	if t := kinds[kind].ownerType(); kinds[kind].owner != anyKind && kinds[kind].owner != groupKind {
		owner += "/providers/" + string(t) + "/parent"
	}
	r, err := translate(manifest(kind, "x", "owner: {armId: "+owner+"}, "+spec))
	Expect(err).NotTo(HaveOccurred())
	Expect(r.Missing).NotTo(HaveOccurred())
	return r.Body
}

var _ = Describe("Each field of ASO's schemas", func() {
	for _, sort := range []struct {
		fields      map[string][]schemaField
		given, sent string
	}{
		{referenceFields, subnetLink, subnetID},
		{referenceListFields, "[" + subnetLink + ", {armId: " + groupID + "}]", "[" + subnetID + ", " + groupID + "]"},
		{configMapFields, "{name: values, key: client}", "c-1"},
		{secretFields, "{name: vault, key: password}", "hunter2"},
	} {
		expectSent := func(kind, within string, f schemaField) {
			GinkgoHelper()
			Expect(bodyOf(kind, placed(jsondoc.Join(within, f.key), sort.given))).
				To(matchBody(placed("properties."+jsondoc.Join(within, f.inAzure), sort.sent)))
		}
		for _, kind := range slices.Sorted(maps.Keys(sort.fields)) {
			for _, f := range sort.fields[kind] {
				It("is sent under Azure's key: "+kind+" "+jsondoc.Join(f.within, f.key), func() {
					expectSent(kind, f.within, f)
					if kind == PoolKind {
						expectSent(ClusterKind, strings.TrimSuffix("agentPoolProfiles[]."+f.within, "."), f)
					}
				})
			}
		}
	}

	DescribeTable("is translated", func(kind, spec, body string) { Expect(bodyOf(kind, spec)).To(matchBody(body)) },
		Entry("in a delegated resource", ClusterKind,
			`identity: {delegatedResources: {mine: {resourceReference: `+subnetLink+`}}}`,
			`identity: {delegatedResources: {mine: {resourceId: `+subnetID+`}}}`),
		Entry("if it is the alias of a private link service", "PrivateEndpoint",
			`manualPrivateLinkServiceConnections: [
				{privateLinkServiceReference: {wellKnownName: a.azure.privatelinkservice}}]`,
			`properties: {manualPrivateLinkServiceConnections: [
				{properties: {privateLinkServiceId: a.azure.privatelinkservice}}]}`),
		Entry("if it is a secret that earlier releases took as text", ClusterKind,
			`aadProfile: {serverAppSecret: text}`, `properties: {aadProfile: {serverAppSecret: text}}`),
		Entry("by rule, if a later release adds it", PoolKind,
			`laterReference: `+subnetLink+`, moreReferences: [`+subnetLink+
				`], nameFromConfig: {name: values, key: client}`,
			`properties: {laterId: `+subnetID+`, moreIds: [`+subnetID+`], name: c-1}`),
		Entry("but not where the user chooses the keys", PoolKind,
			`localDNSProfile: {kubeDNSOverrides: {reference: {protocol: ForceTCP}}}, nodeLabels: {aReference: b}`,
			`properties: {localDNSProfile: {kubeDNSOverrides: {reference: {protocol: ForceTCP}}},
				nodeLabels: {aReference: b}}`),
	)

	DescribeTable("that lists identities becomes a map", func(kind string) {
		Expect(bodyOf(kind, `identity: {userAssignedIdentities: [{reference: `+identityLink+`}]}`)).
			To(matchBody(`identity: {userAssignedIdentities: {` + identityID + `: {}}}`))
	},
		Entry(nil, ClusterKind), Entry(nil, "Workspace"), Entry(nil, "Registry"),
		Entry(nil, "DataCollectionRule"), Entry(nil, "DataCollectionEndpoint"),
	)
})
