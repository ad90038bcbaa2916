package plan_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

type recording struct {
	Given, After, AzureBefore, AzureAfter []object
	Writes                                []struct {
		ID   arm.ID
		Body object
	}
}

func ofKind(objects []object, kind string) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o["kind"] != kind })
}

func named(objects []object, kind, name string) object {
	found := ofKind(objects, kind)
	return found[slices.IndexFunc(found, func(o object) bool { return at(o, "metadata.name") == name })]
}

// essence drops what says nothing, the ownership tag, which the engine adds, and the tag of new clusters, which CAPZ lacks.
func essence(value any) any {
	switch value := value.(type) {
	case object:
		kept := object{}
		for name, field := range value {
			if field = essence(field); field != nil && !strings.HasPrefix(name, converge.ClusterTagPrefix) && name != "capaz_role_scope" {
				kept[name] = field
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var items []any
		for _, item := range value {
			items = append(items, essence(item))
		}
		if len(items) == 0 {
			return nil
		}
		return items
	case string:
		if value == "" {
			return nil
		}
	}
	return value
}

// replay plans and builds a recording's objects. It returns the bodies of what was created.
func (r recording) replay(objects []object, seen *azure) (*world, map[arm.ID]object, []string) {
	w := &world{azure: seen, ClusterFacts: plan.ClusterFacts{
		Object: convert[*infrav1.AzureCluster](ofKind(objects, "AzureCluster")[0]), ClusterName: seen.cluster,
		Features: plan.Features{MachinePool: true},
		Zones:    convert[infrav1.AzureCluster](ofKind(r.After, "AzureCluster")[0]).Status.FailureDomains.Names(),
	}}
	created, notes := map[arm.ID]object{}, []string(nil)
	build := func(graph converge.Graph) {
		for id, body := range wants(graph) {
			if !seen.Get(id).Exists() && id.Type() != arm.Disks {
				created[id] = body
			}
		}
		notes = append(notes, graph.Notes...)
		seen.build(graph)
	}
	build(w.graph())
	for _, o := range ofKind(objects, "AzureMachine") {
		m := w.machine("", "")
		m.Object = convert[*infrav1.AzureMachine](o)
		owner := convert[clusterv1.Machine](named(r.Given, "Machine", m.Object.Name))
		_, m.ControlPlane = owner.Labels[clusterv1.MachineControlPlaneLabel]
		m.Version, m.FailureDomain, m.Deployment = owner.Spec.Version, owner.Spec.FailureDomain, owner.Labels[clusterv1.MachineDeploymentNameLabel]
		build(m.graph())
	}
	return w, created, notes
}

func holding(cluster string, resources []object) *azure {
	seen := newAzure(cluster)
	for _, body := range resources {
		seen.put(arm.ID(body["id"].(string)), convert[object](body))
	}
	return seen
}

var _ = DescribeTableSubtree("Against what CAPZ was recorded doing",
	func(name string, leftOut ...string) {
		var r recording
		BeforeEach(func() {
			text, err := os.ReadFile(shared.Path("capz", "recorded", name+".json"))
			Expect(err).NotTo(HaveOccurred())
			r = recording{}
			Expect(json.Unmarshal(text, &r)).To(Succeed())
		})

		It("makes the same resources, with the same bodies", func() {
			_, created, notes := r.replay(r.Given, holding(name, r.AzureBefore))
			Expect(slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, "on Windows") })).To(BeEmpty())

			var theirs []arm.ID
			before := holding(name, r.AzureBefore)
			for _, body := range r.AzureAfter {
				id := arm.ID(body["id"].(string))
				if !before.Get(id).Exists() && id.Type() != arm.Disks && !slices.Contains(leftOut, id.Label()) {
					theirs = append(theirs, id)
					Expect([]any{id, essence(created[id]["tags"])}).To(Equal([]any{id, essence(body["tags"])}))
				}
			}
			Expect(slices.Collect(maps.Keys(created))).To(ConsistOf(theirs))

			for _, write := range r.Writes {
				if slices.Contains(leftOut, write.ID.Label()) {
					continue
				}
				delete(write.Body, "name")
				ours := created[write.ID]
				if name == "hosted" && write.ID.Type() == arm.VMs {
					// Recorded without the webhook that turns boot diagnostics on.
					delete(ours["properties"].(object), "diagnosticsProfile")
				}
				Expect(essence(ours)).To(BeComparableTo(essence(write.Body)), "body of %s", write.ID)
			}
		})

		It("gives the same endpoint and azure.json", func() {
			w, _, _ := r.replay(r.Given, holding(name, r.AzureBefore))
			Expect(w.cluster().Endpoint()).To(Equal(convert[infrav1.AzureCluster](ofKind(r.After, "AzureCluster")[0]).Spec.ControlPlaneEndpoint))
			for _, o := range ofKind(r.Given, "AzureMachine") {
				secret := named(r.After, "Secret", at(o, "metadata.name").(string)+"-azure-json")
				theirs := convert[map[string][]byte](secret["data"])["azure.json"]
				credential := plan.NodeCredential{
					TenantID: "99999999-2222-3333-4444-555555555555", ClientID: "88888888-2222-3333-4444-555555555555", ClientSecret: "s3cret",
					SystemAssigned: at(o, "spec.identity") == "SystemAssigned",
				}
				credential.UserAssignedClientID, _ = parse[object](string(theirs))["userAssignedIdentityID"].(string)
				Expect(w.cluster().CloudConfig(credential)).To(BeEquivalentTo(theirs))
			}
		})

		It("takes over what CAPZ stored and built, and needs nothing new", func() {
			_, created, notes := r.replay(r.After, holding(name, r.AzureAfter))
			Expect(created).To(BeEmpty())
			Expect(notes).NotTo(ContainElement(Not(Or(ContainSubstring("on Windows"), ContainSubstring("adopted without it")))))
		})

		It("writes out the defaults that CAPZ stored", func() {
			if name == "hosted" {
				return // recorded without webhooks
			}
			w, _, _ := r.replay(r.Given, holding(name, r.AzureBefore))
			ours, theirs := w.cluster().Explicit(), convert[infrav1.AzureCluster](ofKind(r.After, "AzureCluster")[0]).Spec
			// These are what a controller reports, and not defaults.
			theirs.ControlPlaneEnabled, theirs.ControlPlaneEndpoint = ours.ControlPlaneEnabled, ours.ControlPlaneEndpoint
			theirs.NetworkSpec.Vnet.ID, theirs.NetworkSpec.Vnet.Tags = ours.NetworkSpec.Vnet.ID, nil
			for i := range theirs.NetworkSpec.Subnets {
				subnet := &theirs.NetworkSpec.Subnets[i]
				if subnet.NatGateway.ID = ""; name == "borrowed-network" {
					subnet.NatGateway = infrav1.NatGateway{} // attached to nothing
				}
			}
			Expect(ours).To(BeComparableTo(theirs))
			w.Object.Spec, w.Defaults = ours, nil
			Expect(w.cluster().Explicit()).To(BeComparableTo(ours), "with no record")

			for _, o := range ofKind(r.Given, "AzureMachine") {
				given := convert[*infrav1.AzureMachine](o)
				ours, theirs := plan.ExplicitMachine(given, &record.Record{}), convert[infrav1.AzureMachine](named(r.After, "AzureMachine", given.Name)).Spec
				// These are random, or come from the record.
				theirs.ProviderID, theirs.SSHPublicKey, theirs.SystemAssignedIdentityRole = "", ours.SSHPublicKey, ours.SystemAssignedIdentityRole
				theirs.NetworkInterfaces[0].SubnetName = ours.NetworkInterfaces[0].SubnetName
				theirs.Identity, theirs.OSDisk.OSType = ours.Identity, ours.OSDisk.OSType // the schema's
				Expect(ours).To(BeComparableTo(theirs), given.Name)
			}
		})

		It("finds all that CAPZ made, to delete it without a record", func() {
			seen := holding(name, r.AzureAfter)
			w, _, _ := r.replay(r.After, holding(name, r.AzureAfter))
			w.Defaults = nil
			place, err := plan.PlaceOf(w.Object, "")
			Expect(err).NotTo(HaveOccurred())
			plans := []converge.Plan{plan.ClusterRemains(w.ClusterFacts)}
			for _, o := range ofKind(r.After, "AzureMachine") {
				plans = append(plans, plan.MachineRemains(place, convert[*infrav1.AzureMachine](o), nil))
			}
			left := holding(name, r.AzureAfter).bodies
			for _, remains := range plans {
				graph, err := remains(seen)
				Expect(err).NotTo(HaveOccurred())
				for _, resource := range graph.Resources {
					delete(left, resource.ID.Key())
				}
			}
			for key := range holding(name, r.AzureBefore).bodies {
				delete(left, key)
			}
			// An ephemeral disk goes with its VM; only the recording's mock keeps one.
			maps.DeleteFunc(left, func(key string, _ object) bool { return strings.HasSuffix(key, "-ephemeral_osdisk") })
			Expect(slices.Collect(maps.Keys(left))).To(BeEmpty())
		})
	},
	func(name string, _ ...string) string { return name },
	Entry(nil, "standard"), Entry(nil, "minimal"), Entry(nil, "hosted"), Entry(nil, "dual-stack"), Entry(nil, "machine-options"),
	// CAPZ creates these and attaches them to nothing.
	Entry(nil, "private", "inbound NAT rule private-cp-0"),
	Entry(nil, "borrowed-network", "NAT gateway borrowed-network-node-natgw-1", "public IP pip-borrowed-network-node-natgw-1"),
)
