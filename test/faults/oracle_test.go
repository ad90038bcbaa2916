package faults_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// azureState is what must be the same in Azure however a cluster got there. Each key is a resource's ID and the path
// of one value in its body. It leaves out the order of lists whose items have keys, and what Azure draws at random.
type azureState map[string]string

var (
	// ofAnInstance matches the IDs of what a pool's instances consist of. Azure numbers them as they come.
	ofAnInstance = regexp.MustCompile(`(?i)/pool-\w+(/virtualMachines/|_|-nic-)`)
	// ofAKS matches the IDs in a node resource group, which are AKS's own.
	ofAKS = regexp.MustCompile(`(?i)/resourceGroups/mc_`)
	// keepsFirstTags matches what gets the user's tags when it is made, and is not kept in step with them.
	keepsFirstTags = regexp.MustCompile(`(?i)/(disks|availabilitySets)/`)

	guid      = regexp.MustCompile(`(subscriptions/|roledefinitions/)?[0-9a-f]{8}-[0-9a-f-]{27}`)
	timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT`)
	// drawnFields have values that Azure draws anew, or hands out in the order of arrival.
	drawnFields = regexp.MustCompile(
		`(?i)^(\w*fqdn|resourceUID|eTag|ipAddress|macAddress|internalDomainNameSuffix|effectiveOutboundIPs)$`)
)

// customDataHashTag is keyed with the cluster's key, which is random.
const customDataHashTag = "capz-custom-data-hash"

// listKeys are the fields by which the items of a list are told apart.
var listKeys = []string{"name", "id", "service"}

func (f *virtualFixture) azureState() azureState {
	GinkgoHelper()
	return stateOf(f.Azure)
}

func stateOf(azure *azuresim.Simulator) azureState {
	GinkgoHelper()
	state := azureState{}
	sameKey := map[string]int{}
	snapshot := azure.Snapshot("")
	for _, id := range slices.Sorted(maps.Keys(snapshot)) {
		if ofAKS.MatchString(id) || ofAnInstance.MatchString(id) {
			continue
		}
		var body azuresim.Resource
		Expect(json.Unmarshal([]byte(snapshot[id]), &body)).To(Succeed())
		if tags, _ := body["tags"].(map[string]any); keepsFirstTags.MatchString(id) {
			maps.DeleteFunc(tags, func(name string, _ any) bool { return !strings.HasPrefix(name, "sigs.k8s.io") })
		}
		// The names of role assignments are random, so a second one of a scope must not hide the first.
		key := comparableText(id)
		sameKey[key]++
		state.add(fmt.Sprintf("%s#%d", key, sameKey[key]), map[string]any(body))
	}
	return state
}

// add enters every value below a path. An empty list or object has none, as it means the same as a missing one.
func (s azureState) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if isDrawn(value, name) {
				field = "…"
			}
			s.add(path+"."+name, field)
		}
	case []any:
		for i, item := range value {
			if key := cmp.Or(keyOf(item), fmt.Sprint(i)); !ofAnInstance.MatchString(key) {
				s.add(path+"["+key+"]", item)
			}
		}
	case string:
		s[path] = comparableText(value)
	default:
		s[path] = fmt.Sprint(value)
	}
}

func isDrawn(object map[string]any, field string) bool {
	if field == "privateIPAddress" {
		return object["privateIPAllocationMethod"] != "Static"
	}
	return field == customDataHashTag || drawnFields.MatchString(field)
}

// keyOf is empty for an item whose position matters.
func keyOf(item any) string {
	object, _ := item.(map[string]any)
	for _, field := range listKeys {
		if key, found := object[field].(string); found {
			return comparableText(key)
		}
	}
	return ""
}

// comparableText blanks times and random GUIDs, and puts IDs in lower case, since Azure returns them in any.
func comparableText(text string) string {
	if timestamp.MatchString(text) {
		return "…"
	}
	if strings.HasPrefix(text, "/") {
		text = strings.ToLower(text)
	}
	return guid.ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, "/") {
			return found // a subscription or a role
		}
		return "…"
	})
}

// differencesFrom has a line for each value that is not as wanted.
func (s azureState) differencesFrom(want azureState) []string {
	return azuresim.Snapshot(s).Diff(azuresim.Snapshot(want))
}

var _ = DescribeTable("The comparison of two Azures",
	func(change func(rules, disk azuresim.Resource), differences int) {
		stateAfter := func(change func(rules, disk azuresim.Resource)) azureState {
			rules := azuresim.Resource{"id": azuresim.SecurityGroups.ID(group("demo"), "nodes")}
			for i, name := range []string{"ssh", "web"} {
				rules.Append("properties.securityRules", azuresim.Resource{"name": name})
				rules.Set("properties.securityRules."+name+".properties.priority", 100+i)
			}
			disk := azuresim.Resource{"id": azuresim.Disks.ID(group("demo"), "etcd")}
			disk.Set("properties.diskSizeGB", 16)
			disk.Set("properties.ordered", []string{"first", "second"})
			disk.Set("properties.keyed",
				[]any{map[string]any{"name": "a", "n": 1}, map[string]any{"name": "b", "n": 2}})
			change(rules, disk)
			azure := azuresim.New(azuresim.Options{})
			Expect(azure.Seed(rules, disk)).To(Succeed())
			return stateOf(azure)
		}
		unchanged := stateAfter(func(_, _ azuresim.Resource) {})

		Expect(stateAfter(change).differencesFrom(unchanged)).To(HaveLen(differences))
	},
	Entry("tells two rules with swapped priorities apart", func(rules, _ azuresim.Resource) {
		rules.Set("properties.securityRules.ssh.properties.priority", 101)
		rules.Set("properties.securityRules.web.properties.priority", 100)
	}, 2),
	Entry("sees values that two items of a list have swapped", func(_, disk azuresim.Resource) {
		disk.Set("properties.keyed.a.n", 2)
		disk.Set("properties.keyed.b.n", 1)
	}, 2),
	Entry("sees the size of a disk", func(_, disk azuresim.Resource) {
		disk.Set("properties.diskSizeGB", 32)
	}, 1),
	Entry("sees the order of items that have no keys", func(_, disk azuresim.Resource) {
		disk.Set("properties.ordered", []string{"second", "first"})
	}, 2),
	Entry("ignores the order of items that have keys", func(_, disk azuresim.Resource) {
		keyed, _ := disk.At("properties.keyed").([]any)
		slices.Reverse(keyed)
	}, 0),
	Entry("ignores an identifier that Azure draws", func(_, disk azuresim.Resource) {
		disk.Set("properties.uniqueId", "01234567-89ab-cdef-0123-456789abcdef")
	}, 0),
)
