package roundtrip_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// This file is what CAPZ and ASO do with a cluster that is in Azure and has no ASO objects. Of ASO's writes it has the
// tags, which a PUT replaces. The other fields come from the spec that capaz has applied already.

// derived is an ASO object that CAPZ makes for one of its own.
type derived struct {
	owner          *object
	kind, name, id string
	// tags are those in its spec.
	tags map[string]string
	// annotations has its reconcile policy, as that is once CAPZ has seen the resource.
	annotations map[string]string
}

// resume takes up a cluster as CAPZ does, and has ASO write all that it then manages.
func (c *cluster) resume() {
	GinkgoHelper()
	for _, d := range c.derive() {
		Expect(c.Azure.Exists(d.id)).To(BeTrue(), "ASO would create "+d.id)
		if d.annotations[policy] != "skip" {
			d.annotations[written] = "1"
			c.replaceTags(d.id, d.tags)
		}
		o := c.Object(asoKinds()[d.kind].GroupVersion().String(), d.kind, d.name, nil)
		o.SetAnnotations(d.annotations)
		o.SetFinalizers([]string{"serviceoperator.azure.com/finalizer"})
		o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(d.owner, d.owner.GroupVersionKind())})
		fieldsOf(o).Set("status.id", d.id)
		Expect(unstructured.SetNestedStringMap(o.Object, c.Azure.Get(d.id).Tags(), "status", "tags")).To(Succeed())
		fixture.Create(c.Fixture, o)
		c.Annotate(d.owner, blockMove, "true")
	}
	if !isInline(c.m.providerObjects(c.Namespace)[0]) {
		c.Patch(c.Secret(c.asoSecret(), "AZURE_CLIENT_ID", azuresim.ClientID),
			"metadata: {labels: {%s: owned}}", c.Name)
	}
	// CAPZ writes these itself, with only its own tags, as soon as one needs an update.
	for _, r := range c.Azure.List(c.Group(), azuresim.LoadBalancers, azuresim.ScaleSets) {
		tags := r.Tags()
		maps.DeleteFunc(tags, func(name, _ string) bool { return strings.HasPrefix(name, "capaz_") })
		c.replaceTags(r.ID(), tags)
	}
}

// asoSecret is where CAPZ copies the cluster's identity for ASO.
func (c *cluster) asoSecret() string { return c.Name + "-aso-secret" }

func (c *cluster) replaceTags(id string, tags map[string]string) {
	GinkgoHelper()
	if maps.Equal(c.Azure.Get(id).Tags(), tags) {
		return
	}
	Expect(c.Azure.Update(id, func(r azuresim.Resource) {
		delete(r, "tags")
		for name, value := range tags {
			r.SetTag(name, value)
		}
	})).To(Succeed())
}

// deriver collects the ASO objects of one owner.
type deriver struct {
	*cluster
	owner *object
	spec  azuresim.Resource
	found []derived
}

func (c *cluster) derive() (all []derived) {
	GinkgoHelper()
	for _, owner := range c.m.providerObjects(c.Namespace) {
		d := &deriver{cluster: c, owner: owner}
		d.spec, _ = owner.Object["spec"].(map[string]any)
		switch kind := owner.GetKind(); {
		case kind == infrav1.AzureClusterKind:
			d.ofCluster()
		case kind == infrav1.AzureManagedControlPlaneKind:
			d.ofControlPlane()
		case kind == infrav1.AzureManagedMachinePoolKind:
			d.add("ManagedClustersAgentPool", owner.GetName(), c.AgentPool(d.spec.Text("name")), true, d.additional())
		case isInline(owner):
			d.ofManifests()
		}
		all = append(all, d.found...)
	}
	return all
}

var notInName = regexp.MustCompile(`[^a-z0-9-]+`)

// add takes whether CAPZ manages a resource that it finds in Azure.
func (d *deriver) add(kind, name, id string, managed bool, tags map[string]string) {
	annotations := map[string]string{policy: "skip", "serviceoperator.azure.com/credential-from": d.asoSecret()}
	if managed {
		annotations[policy] = "manage"
	}
	if kind == "ResourceGroup" || kind == "ManagedCluster" {
		annotations["sigs.k8s.io/cluster-api-provider-azure-last-applied-tags"] =
			string(fixture.Must(json.Marshal(d.additional())))
	}
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	d.found = append(d.found, derived{d.owner, kind, name, id, tags, annotations})
}

func stringsAt(r azuresim.Resource, path string) map[string]string {
	found := map[string]string{}
	values, _ := r.At(path).(map[string]any)
	for name, value := range values {
		found[name] = fmt.Sprint(value)
	}
	return found
}

func (d *deriver) additional() map[string]string { return stringsAt(d.spec, "additionalTags") }

func (d *deriver) clusterTag() string {
	return "sigs.k8s.io_cluster-api-provider-azure_cluster_" + d.Name
}

func (d *deriver) tagged(id string) bool { return d.Azure.Get(id).Tags()[d.clusterTag()] == "owned" }

func (d *deriver) tags(name, role string, additional map[string]string) map[string]string {
	tags := map[string]string{"Name": name, d.clusterTag(): "owned"}
	if role != "" {
		tags["sigs.k8s.io_cluster-api-provider-azure_role"] = role
	}
	maps.Copy(tags, additional)
	return tags
}

// ofNetwork adds the groups, the network and its subnets with what those have.
func (d *deriver) ofNetwork(vnet azuresim.Resource, subnets []azuresim.Resource) {
	networkGroup := cmp.Or(vnet.Text("resourceGroup"), d.Name)
	for name := range map[string]bool{d.Name: true, networkGroup: true} {
		id := azuresim.GroupID(d.Subscription, name)
		d.add("ResourceGroup", name, id, d.tagged(id), d.tags(name, "common", d.additional()))
	}
	name := vnet.Text("name")
	id := azuresim.VirtualNetworks.ID(azuresim.GroupID(d.Subscription, networkGroup), name)
	owned := d.tagged(id)
	d.add("VirtualNetwork", name, id, owned, d.tags(name, "common", d.additional()))
	for _, subnet := range subnets {
		subnetID := azuresim.Subnets.ID(id, subnet.Text("name"))
		d.add("VirtualNetworksSubnet", name+"-"+subnet.Text("name"), subnetID, owned, nil)
		if name := subnet.Text("natGateway.name"); name != "" {
			d.add("NatGateway", name, d.ID(azuresim.NATGateways, name), owned, d.tags(name, "", d.additional()))
		}
		for _, endpoint := range subnet.Items("privateEndpoints") {
			name := endpoint.Text("name")
			d.add("PrivateEndpoint", name, d.ID(azuresim.PrivateEndpoints, name), true,
				d.tags(name, "", d.additional()))
		}
	}
}

func (d *deriver) part(path string) azuresim.Resource {
	part, _ := d.spec.At(path).(map[string]any)
	return part
}

func (d *deriver) ofCluster() {
	subnets := d.spec.Items("networkSpec.subnets")
	if name := d.spec.Text("bastionSpec.azureBastion.name"); name != "" {
		subnets = append(subnets, d.part("bastionSpec.azureBastion.subnet"))
		d.add("BastionHost", name, d.ID(azuresim.BastionHosts, name), true, d.tags(name, "Bastion", nil))
	}
	d.ofNetwork(d.part("networkSpec.vnet"), subnets)
}

func (d *deriver) ofControlPlane() {
	d.ofNetwork(d.part("virtualNetwork"), []azuresim.Resource{d.part("virtualNetwork.subnet")})
	d.add("ManagedCluster", d.Name, d.AKS(), true, d.tags(d.Name, "common", d.additional()))
	for _, extension := range d.spec.Items("extensions") {
		name := extension.Text("name")
		d.add("Extension", name, azuresim.ClusterExtensions.ID(d.AKS(), name), true, nil)
	}
	if member := d.part("fleetsMember"); member != nil {
		group := azuresim.GroupID(d.Subscription, member.Text("managerResourceGroup"))
		id := azuresim.FleetMembers.ID(azuresim.Fleets.ID(group, member.Text("managerName")), member.Text("name"))
		d.add("FleetsMember", member.Text("name"), id, false, nil)
	}
}

// ofManifests applies them as they are.
func (d *deriver) ofManifests() {
	for _, m := range d.spec.Items("resources") {
		id := map[string]string{
			"ResourceGroup":            d.Group(),
			"ManagedCluster":           d.AKS(),
			"ManagedClustersAgentPool": d.AgentPool(m.Text("spec.azureName")),
		}[m.Text("kind")]
		d.found = append(d.found, derived{
			d.owner, m.Text("kind"), m.Text("metadata.name"), id,
			stringsAt(m, "spec.tags"), stringsAt(m, "metadata.annotations"),
		})
	}
}
