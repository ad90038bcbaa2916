package fields_test

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// deliberate holds a pattern for each way in which the outcome differs from CAPZ's, and the reason.
var deliberate = []struct{ pattern, reason string }{
	{
		` has tags\.capaz_owner$`,
		"the tag tells apart clusters of one name in different namespaces",
	},
	{
		` has tags\.capaz_role_scope$`,
		"the tag keeps a new cluster's default roles on its groups, should its record be lost",
	},
	{
		`^disks/\S+ has tags\.`,
		"the simulator gives a VM's tags to its disks, as Azure does, and CAPZ's mock did not",
	},
	{
		`^inboundNatRules/private-cp-0 is missing$`,
		"CAPZ attaches the rule of an internal load balancer to nothing",
	},
	{
		`^(natGateways/|publicIPAddresses/pip-)borrowed-network-node-natgw-1 is missing$`,
		"CAPZ attaches the gateway of a borrowed subnet to nothing",
	},
	{
		`^subnets/AzureBastionSubnet has 10\.255\.255\.192/26 at addressPrefix,`,
		"Azure asks for a /26, and CAPZ's default is a /27",
	},
	{
		`^virtualMachines/hosted-worker has diagnosticsProfile\.`,
		"the recording lacks the webhook that turns boot diagnostics on",
	},
	{
		`^roleAssignments/\S+ is extra$`,
		"CAPZ stored the role of a system-assigned identity in the spec, but the recording has no request for it",
	},
	{
		`disks/machine-options-ephemeral_OSDisk( is missing)?$`,
		"an ephemeral disk is no resource, except in CAPZ's mock",
	},
}

// generated matches what a server makes up, and secrets, which Azure never gives back.
var generated = regexp.MustCompile(
	`(^|\.)(etag|provisioningState|principalId|vmId|ipAddress|customData|adminPassword)$|^(id|name|type|managedBy)$`)

var _ = Describe("The objects that CAPZ was recorded with", Ordered, ContinueOnFailure, func() {
	var all recording.Case

	BeforeAll(func() {
		for _, name := range recording.SelfManaged {
			if name == "pool" { // recorded with no instances
				continue
			}
			r := recording.Of(name)
			start(r)
			all.Given = append(all.Given, r.Given...)
			all.After = append(all.After, r.After...)
			all.AzureAfter = append(all.AzureAfter, r.AzureAfter...)
		}
		for _, object := range all.Given {
			if object.GetKind() == "AzureMachine" {
				Eventually(func() string { return stack.State(current(object)) }).
					Should(Equal("Ready"), object.GetName())
			}
		}
	})

	It("lead to the same resources, tags and settings, but for the deliberate differences", func() {
		unexplained := differences(all)
		for _, d := range deliberate {
			Expect(unexplained).To(ContainElement(MatchRegexp(d.pattern)), "this difference has gone: %s", d.reason)
		}
		for _, d := range deliberate {
			unexplained = slices.DeleteFunc(unexplained, regexp.MustCompile(d.pattern).MatchString)
		}
		Expect(unexplained).To(BeEmpty())
	})

	It("get the same endpoints, provider IDs and azure.json", func() {
		paths := map[string]string{
			"AzureCluster": "spec.controlPlaneEndpoint",
			"AzureMachine": "spec.providerID",
			"Secret":       "data",
		}
		for _, theirs := range all.After {
			if at := paths[theirs.GetKind()]; at != "" {
				Eventually(func() any { return plain(current(theirs)).At(at) }).
					Should(Equal(plain(theirs).At(at)), stack.Name(theirs))
			}
		}
	})
})

func current(object *unstructured.Unstructured) *unstructured.Unstructured {
	now := &unstructured.Unstructured{}
	now.SetGroupVersionKind(object.GroupVersionKind())
	Expect(client.IgnoreNotFound(suite.Client.Get(ctx, client.ObjectKeyFromObject(object), now))).To(Succeed())
	return now
}

// start creates the given objects, and does what Cluster API or an external manager would.
func start(r recording.Case) {
	GinkgoHelper()
	seed(r.AzureBefore...)
	s := suite.In(r.Namespace, azuresim.SubscriptionID, "")
	fixture.Create(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}})
	Expect(recording.Create(ctx, suite.Server, r.Given)).To(Succeed())
	for _, object := range r.Given {
		if object.GetKind() == "Cluster" {
			s.PatchStatus(object, "{initialization: {infrastructureProvisioned: true}}")
		} else if object.GetAnnotations()["cluster.x-k8s.io/managed-by"] != "" {
			s.PatchStatus(object, "{ready: true}")
		}
	}
}

// differences compares both ways: Azure must hold each setting that it did under CAPZ, and must have been
// sent no other.
func differences(r recording.Case) (lines []string) {
	say := func(id, format string, args ...any) {
		lines = append(lines, path.Base(path.Dir(id))+"/"+path.Base(id)+" "+fmt.Sprintf(format, args...))
	}
	made := map[string]azuresim.Resource{}
	for _, ours := range suite.Azure.List(azuresim.SubscriptionID) {
		made[ours.ID()] = ours
	}
	for _, resource := range r.AzureAfter {
		id := resource.ID()
		theirs := settingsOf(resource)
		if made[id] == nil {
			say(id, "is missing")
			continue
		}
		ours := settingsOf(made[id])
		asked := settingsOf(azuresim.Resource{"tags": made[id]["tags"]})
		delete(made, id)
		for _, write := range suite.Azure.Writes(id).Matching(azuresim.Match{ID: id}) {
			maps.Copy(asked, settingsOf(write.Body))
		}
		for at, value := range theirs {
			if ours[at] != value && asked[at] != value {
				say(id, "has %v at %s, not %v", ours[at], at, value)
			}
		}
		for at := range asked {
			if _, known := theirs[at]; !known {
				say(id, "has %s", at)
			}
		}
	}
	for id := range made {
		// These were compared as parts of their parents.
		if !strings.Contains(id, "/securityRules/") && !strings.Contains(id, "/backendAddressPools/") {
			say(id, "is extra")
		}
	}
	slices.Sort(lines)
	return lines
}

// settingsOf flattens a body to paths and values. A list's items go by name, or by value.
func settingsOf(body azuresim.Resource) map[string]any {
	settings := map[string]any{}
	var walk func(at string, value any)
	walk = func(at string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for name, member := range value {
				switch {
				case name == "id" && value["name"] != nil:
				case name == "privateIPAddress" && value["privateIPAllocationMethod"] != "Static":
				case name == "properties":
					walk(at, member)
				default:
					walk(at+"."+name, member)
				}
			}
		case []any:
			for i, item := range value {
				key := item
				if object, ok := item.(map[string]any); ok {
					key = object["name"]
					if key == nil {
						key = i
					}
				}
				walk(fmt.Sprint(at, ".", key), item)
			}
		default:
			if value != "" && !generated.MatchString(at[1:]) {
				settings[at[1:]] = value
			}
		}
	}
	walk("", map[string]any(plain(body)))
	return settings
}
