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
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/machine"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

type recording struct {
	Given, After, AzureBefore, AzureAfter []Object
	Writes                                []struct {
		ID   arm.ID
		Body Object
	}
}

func ofKind(objects []Object, kind string) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o["kind"] != kind })
}

func named(objects []Object, kind, name string) Object {
	found := ofKind(objects, kind)
	return found[slices.IndexFunc(found, func(o Object) bool { return At(o, "metadata.name") == name })]
}

func (r recording) clusterAfter() infrav1.AzureCluster {
	return Convert[infrav1.AzureCluster](ofKind(r.After, "AzureCluster")[0])
}

// replay plans and builds a recording's objects. It returns the bodies of what was created.
func (r recording) replay(objects []Object, seen *Azure) (*Cluster, map[arm.ID]Object, []string) {
	c := &Cluster{Azure: seen, Facts: cluster.Facts{
		Object:      Convert[*infrav1.AzureCluster](ofKind(objects, "AzureCluster")[0]),
		ClusterName: seen.ClusterName,
		Zones:       r.clusterAfter().Status.FailureDomains.Names(),
	}}
	created := map[arm.ID]Object{}
	var notes []string
	build := func(g graph.Graph) {
		for id, body := range Wants(g) {
			if !seen.Get(id).Exists() && id.Type() != arm.Disks {
				created[id] = body
			}
		}
		notes = append(notes, g.Notes...)
		seen.Build(g)
	}
	build(c.Graph())
	for _, o := range ofKind(objects, "AzureMachine") {
		m := c.Machine("", "")
		m.Object = Convert[*infrav1.AzureMachine](o)
		owner := Convert[clusterv1.Machine](named(r.Given, "Machine", m.Object.Name))
		_, m.ControlPlane = owner.Labels[clusterv1.MachineControlPlaneLabel]
		m.Version = owner.Spec.Version
		m.FailureDomain = owner.Spec.FailureDomain
		m.Deployment = owner.Labels[clusterv1.MachineDeploymentNameLabel]
		build(m.Graph())
	}
	return c, created, notes
}

func holding(clusterName string, resources []Object) *Azure {
	seen := NewAzure(clusterName)
	for _, body := range resources {
		seen.Put(arm.ID(body["id"].(string)), Convert[Object](body))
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
			Expect(notes).NotTo(ContainElement(Not(ContainSubstring("on Windows"))))

			var theirs []arm.ID
			before := holding(name, r.AzureBefore)
			for _, body := range r.AzureAfter {
				id := arm.ID(body["id"].(string))
				if !before.Get(id).Exists() && id.Type() != arm.Disks && !slices.Contains(leftOut, id.Label()) {
					theirs = append(theirs, id)
					Expect([]any{id, Essence(created[id]["tags"])}).To(Equal([]any{id, Essence(body["tags"])}))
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
					delete(ours["properties"].(Object), "diagnosticsProfile")
				}
				Expect(Essence(ours)).To(BeComparableTo(Essence(write.Body)), "body of %s", write.ID)
			}
		})

		It("gives the same endpoint and azure.json", func() {
			c, _, _ := r.replay(r.Given, holding(name, r.AzureBefore))
			Expect(c.Plan().Endpoint()).To(Equal(r.clusterAfter().Spec.ControlPlaneEndpoint))
			for _, o := range ofKind(r.Given, "AzureMachine") {
				secret := named(r.After, "Secret", At(o, "metadata.name").(string)+"-azure-json")
				theirs := Convert[map[string][]byte](secret["data"])["azure.json"]
				credential := azurejson.Credential{
					TenantID:       "99999999-2222-3333-4444-555555555555",
					ClientID:       "88888888-2222-3333-4444-555555555555",
					ClientSecret:   "s3cret",
					SystemAssigned: At(o, "spec.identity") == "SystemAssigned",
				}
				credential.UserAssignedClientID, _ = Parse[Object](string(theirs))["userAssignedIdentityID"].(string)
				Expect(c.AzureJSON(credential)).To(BeEquivalentTo(theirs))
			}
		})

		It("takes over what CAPZ stored and built, and needs nothing new", func() {
			_, created, notes := r.replay(r.After, holding(name, r.AzureAfter))
			Expect(created).To(BeEmpty())
			expected := Or(ContainSubstring("on Windows"), ContainSubstring("adopted without it"))
			Expect(notes).NotTo(ContainElement(Not(expected)))
		})

		It("finds all that CAPZ made, to delete it without a record", func() {
			seen := holding(name, r.AzureAfter)
			c, _, _ := r.replay(r.After, holding(name, r.AzureAfter))
			c.Defaults = nil
			place, err := cluster.PlaceOf(c.Object, "")
			Expect(err).NotTo(HaveOccurred())
			plans := []graph.Plan{cluster.Leftovers(c.Facts)}
			for _, o := range ofKind(r.After, "AzureMachine") {
				plans = append(plans, machine.Leftovers(place, Convert[*infrav1.AzureMachine](o), nil))
			}
			left := holding(name, r.AzureAfter).Bodies
			for _, leftovers := range plans {
				g, err := leftovers(seen)
				Expect(err).NotTo(HaveOccurred())
				for _, found := range g.Resources {
					delete(left, found.ID.Key())
				}
			}
			for key := range holding(name, r.AzureBefore).Bodies {
				delete(left, key)
			}
			// An ephemeral disk is deleted with its VM. Only the mock of Azure that made the recording keeps one.
			maps.DeleteFunc(left, func(key string, _ Object) bool {
				return strings.HasSuffix(key, "-ephemeral_osdisk")
			})
			Expect(slices.Collect(maps.Keys(left))).To(BeEmpty())
		})

		if name == "hosted" {
			return // it was recorded without webhooks, so CAPZ stored no defaults
		}
		// defaultsOfCAPZ is the spec that CAPZ stored, less what its controller reported and the known differences.
		defaultsOfCAPZ := func(ours infrav1.AzureClusterSpec) infrav1.AzureClusterSpec {
			theirs := r.clusterAfter().Spec
			theirs.ControlPlaneEnabled = ours.ControlPlaneEnabled
			theirs.ControlPlaneEndpoint = ours.ControlPlaneEndpoint
			theirs.NetworkSpec.Vnet.Tags = nil
			for i := range theirs.NetworkSpec.Subnets {
				subnet := &theirs.NetworkSpec.Subnets[i]
				subnet.NatGateway.ID = ""
				if name == "borrowed-network" {
					subnet.NatGateway = infrav1.NatGateway{} // attached to nothing
				}
			}
			if bastion := theirs.BastionSpec.AzureBastion; bastion != nil {
				bastion.Subnet.CIDRBlocks = []string{"10.255.255.192/26"} // CAPZ's is smaller than Azure asks for
			}
			return theirs
		}

		It("stores the names and addresses that CAPZ stored", func() {
			c, _, _ := r.replay(r.Given, holding(name, r.AzureBefore))
			ours := *c.Object.Spec.DeepCopy()
			c.Built().Plan().WriteBack(&ours, c.Azure)
			theirs := defaultsOfCAPZ(ours)
			for i := range theirs.NetworkSpec.Subnets {
				subnet := &theirs.NetworkSpec.Subnets[i]
				subnet.SecurityGroup.SecurityRules = ours.NetworkSpec.Subnets[i].SecurityGroup.SecurityRules
				if name == "borrowed-network" {
					subnet.SecurityGroup.Name, subnet.RouteTable.Name = "", "" // neither exists
				}
			}
			Expect(ours).To(BeComparableTo(theirs))
		})

		It("adds nothing to what CAPZ stored", func() {
			c, _, _ := r.replay(r.After, holding(name, r.AzureAfter))
			c.Plan().WriteBack(&c.Object.Spec, c.Azure)
			Expect(c.Object.Spec).To(BeComparableTo(r.clusterAfter().Spec))
		})

		It("writes out the defaults that CAPZ stored", func() {
			c, _, _ := r.replay(r.Given, holding(name, r.AzureBefore))
			ours := c.Plan().Explicit()
			theirs := defaultsOfCAPZ(ours)
			theirs.NetworkSpec.Vnet.ID = ""
			Expect(ours).To(BeComparableTo(theirs))
			c.Object.Spec = ours
			c.Defaults = nil
			Expect(c.Plan().Explicit()).To(BeComparableTo(ours), "with no record")

			for _, o := range ofKind(r.Given, "AzureMachine") {
				given := Convert[*infrav1.AzureMachine](o)
				ours := machine.Explicit(given, &record.Record{})
				theirs := Convert[infrav1.AzureMachine](named(r.After, "AzureMachine", given.Name)).Spec
				// These are random, or come from the record.
				theirs.ProviderID = ""
				theirs.SSHPublicKey = ours.SSHPublicKey
				theirs.SystemAssignedIdentityRole = ours.SystemAssignedIdentityRole
				theirs.NetworkInterfaces[0].SubnetName = ours.NetworkInterfaces[0].SubnetName
				// These are the schema's defaults.
				theirs.Identity = ours.Identity
				theirs.OSDisk.OSType = ours.OSDisk.OSType
				Expect(ours).To(BeComparableTo(theirs), given.Name)
			}
		})
	},
	func(name string, _ ...string) string { return name },
	Entry(nil, "standard"),
	Entry(nil, "minimal"),
	Entry(nil, "hosted"),
	Entry(nil, "dual-stack"),
	Entry(nil, "machine-options"),
	// CAPZ creates these and attaches them to nothing.
	Entry(nil, "private", "inbound NAT rule private-cp-0"),
	Entry(nil, "borrowed-network", "NAT gateway borrowed-network-node-natgw-1",
		"public IP pip-borrowed-network-node-natgw-1"),
)
