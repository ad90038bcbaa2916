package aso

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// fuzzedSecret is an input's value. No seed has it, so a message that does has leaked it.
const fuzzedSecret = "5f1c9e7a-planted-b83d"

func fuzzedInputs(store Store) (map[string]string, error) {
	if store.Name != "vault" {
		return nil, nil
	}
	return map[string]string{"key": fuzzedSecret}, nil
}

var fuzzedSpecs = []string{
	`location: here, tags: {a: b, empty: ""}, azureName: Name`,
	`identity: {type: UserAssigned, userAssignedIdentities: [{reference: {armId: ` + identityID +
		`}}]}, sku: {tier: Free}`,
	`windowsProfile: {adminPassword: {name: vault, key: key}}, addonProfiles: {a: {config: {b: c}}}, ` +
		`big: 9007199254740993`,
	`identityProfile: {a: {resourceReference: ` + identityLink + `, clientIdFromConfig: {name: none, key: key}}}`,
	`vnetSubnetReference: null, nodeTaints: [], nodeLabels: {a: null}, agentPoolProfiles: [{name: a, count: 1}]`,
	`roleDefinitionReference: {wellKnownName: Reader}, principalIdFromConfig: {name: vault, key: key}`,
	`configurationProtectedSettings: {name: vault}, operatorSpec: {secrets: {adminCredentials: {name: a, key: b}}}`,
}

// expectSoundHalt holds a refusal or a wait to what a condition can show.
func expectSoundHalt(g Gomega, err error) {
	halt := outcome.Of(err)
	g.Expect(halt.Reason).To(BeElementOf(infrav1.InvalidSpecReason, infrav1.WaitingForInputReason))
	g.Expect(halt.Message).To(And(ContainSubstring("; "), Not(ContainSubstring(fuzzedSecret))))
	g.Expect(utf8.ValidString(halt.Message)).To(BeTrue())
	g.Expect(utf8.RuneCountInString(halt.Message)).To(BeNumerically("<", 1000))
}

// encoded is a body as it is sent, which must be in proportion to the text that it came from.
func encoded(g Gomega, body Body, from int) []byte {
	const escaping = 6
	text, err := json.Marshal(body)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(text)).To(BeNumerically("<", escaping*(4*from+2*largestText)))
	return text
}

func FuzzPatches(f *testing.F) {
	for i, spec := range fuzzedSpecs {
		f.Add("spec: {"+spec+"}", i%2 == 0)
	}
	for _, text := range []string{
		"", `{"spec": {"tags": null, "identity": "x"}}`, "metadata: &a {a: b}\nspec:\n  tags: {<<: *a}\n  b: [*a, *a]",
		"&a [*a]", aliased(600, 600),
	} {
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, forCluster bool) {
		g, kind := NewWithT(t), PoolKind
		if forCluster {
			kind = ClusterKind
		}
		apply := func(texts ...string) (Body, error) {
			model := object{
				"tags": object{"kept": "a"}, "identity": object{"userAssignedIdentities": object{"old": object{}}},
			}
			return Patches{Kind: kind, Field: "spec.patches", Texts: texts, Inputs: fuzzedInputs}.Apply(model)
		}
		body, err := apply(text)
		if err != nil {
			expectSoundHalt(g, err)
			return
		}
		sent := encoded(g, body, len(text))
		for key := range body {
			g.Expect(key).To(BeElementOf(append([]string{"properties", "tags", "identity"}, kinds[kind].top...)))
		}

		// A reconcile that got another body from the same spec would write to Azure for ever.
		again, err := apply(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(json.Marshal(again)).To(Equal(sent), "the same patch gave another body")
		if twice, err := apply(text, text); err == nil { // the two together may pass a limit
			g.Expect(json.Marshal(twice)).To(Equal(sent), "a merge patch changes nothing the second time")
		}
	})
}

func FuzzManifest(f *testing.F) {
	asJSON := func(kind, name, spec string) runtime.RawExtension {
		text, err := yaml.YAMLToJSON(fmt.Appendf(nil,
			`{apiVersion: %s/v1api20240901, kind: %s, metadata: {name: %s}, spec: {%s}}`,
			kinds[kind].group, kind, name, spec))
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		return runtime.RawExtension{Raw: text}
	}
	others := []runtime.RawExtension{
		asJSON(groupKind, "a", "azureName: Group"), asJSON(ClusterKind, "a", "owner: {name: a}"),
		asJSON("VirtualNetwork", "a", "owner: {name: a}"), asJSON("UserAssignedIdentity", "id", "owner: {name: a}"),
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for i, spec := range fuzzedSpecs {
			owner := []string{
				"name: a", "armId: " + clusterID, "group: network.azure.com, kind: VirtualNetwork, name: a",
			}[i%3]
			f.Add(asJSON(kind, "x", "owner: {"+owner+"}, "+spec).Raw)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		g, raw := NewWithT(t), runtime.RawExtension{Raw: text}
		head := HeadOf(raw)
		all, err := ParseAll(append([]runtime.RawExtension{raw}, others...))
		if err != nil {
			expectSoundHalt(g, err)
			return
		}
		g.Expect(Identify(head.Name, all[0].APIVersion).Group).To(Equal(head.Group))
		ns := Namespace{
			Name: "team", Inputs: fuzzedInputs, Subscription: func(*Manifest) (string, error) { return "sub", nil },
			Find: func(name Name) (found *Manifest, _ error) {
				if i := slices.IndexFunc(all, func(m *Manifest) bool { return m.Name == name }); i >= 0 {
					found = all[i]
				}
				return found, nil
			},
		}
		r, err := ns.Translate(all[0])
		if err != nil {
			expectSoundHalt(g, err)
			return
		}
		if r.Missing != nil {
			expectSoundHalt(g, r.Missing)
		}

		// The ID decides which rules apply and what is deleted, so no name may make it another resource's.
		g.Expect(r.ID.Type()).To(Equal(r.Type()))
		g.Expect(r.ID.Subscription()).NotTo(BeEmpty())
		g.Expect(strings.Split(r.ID.String(), "/")[1:]).NotTo(ContainElement(BeElementOf("", ".", "..")))
		if r.ID.Parent() != "" {
			g.Expect(arm.ParseID(r.ID.String())).To(Equal(r.ID))
		}
		for _, key := range notSent {
			g.Expect(jsondoc.Get(r.Body, "properties."+key)).To(BeNil())
		}
		sent := encoded(g, r.Body, len(text))
		again, err := ns.Translate(all[0])
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.ID).To(Equal(r.ID))
		g.Expect(json.Marshal(again.Body)).To(Equal(sent), "the same manifest gave another body")
	})
}
