package faults_test

import (
	"fmt"

	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// scenario is a set of objects beside resources that belong to others.
type scenario struct {
	name string
	// theirs is in Azure before and after.
	theirs []azuresim.Resource
	// objects makes the subjects anew, and the edits that a user might make to them, in any order.
	objects func() (subjects []subject, edits []func(*world))
}

// scenarios are what the crash and fault tests run. Other files add theirs.
var scenarios []scenario

func register(s scenario) bool {
	scenarios = append(scenarios, s)
	return true
}

// stage is a world with the scenario in it, of which nothing is built yet.
func (s scenario) stage(options azuresim.Options) (*world, []func(*world)) {
	w := newWorld(options)
	ExpectWithOffset(1, w.azure.Seed(s.theirs...)).To(Succeed())
	subjects, edits := s.objects()
	w.add(subjects...)
	return w, edits
}

func group(name string) string { return azuresim.GroupID(subscription, name) }

func network(groupName, name, prefix string, subnets ...string) azuresim.Resource {
	r := azuresim.Resource{"id": azuresim.VirtualNetworks.ID(group(groupName), name)}
	r.Set("properties.addressSpace.addressPrefixes", []string{prefix + ".0.0/16"})
	for i, subnet := range subnets {
		r.Append("properties.subnets", map[string]any{"name": subnet, "properties": map[string]any{"addressPrefix": fmt.Sprintf("%s.%d.0/24", prefix, i)}})
	}
	return r
}

var _ = register(scenario{
	name:   "a public cluster in a group of its own",
	theirs: []azuresim.Resource{network("neighbour", "demo-vnet", "10.9", "nodes")},
	objects: func() ([]subject, []func(*world)) {
		c := newCluster(`
additionalTags: {stage: test}
networkSpec:
  subnets:
  - {name: cp, role: control-plane}
  - name: nodes
    role: node
    securityGroup:
      securityRules: [{name: old, protocol: Tcp, priority: 3000, source: '*', sourcePorts: '*', destination: '*', destinationPorts: '80'}]
  - {name: spare, role: node}`)
		controlPlane := c.newMachine("demo-cp", true, "{failureDomain: '1', dataDisks: [{nameSuffix: etcd, diskSizeGB: 16}]}")
		worker := c.newMachine("demo-0", false, "{subnetName: nodes, allocatePublicIP: true}")
		extra := c.newMachine("demo-1", false, "subnetName: nodes")
		return []subject{c, controlPlane, worker, extra}, []func(*world){
			func(*world) { c.Spec.AdditionalTags = infrav1.Tags{"team": "blue"} },
			func(*world) { worker.Spec.AdditionalTags = infrav1.Tags{"pool": "web"} },
			func(*world) { c.Spec.NetworkSpec.Subnets[1].SecurityGroup.SecurityRules[0].Name = "new" },
			func(*world) { c.Spec.NetworkSpec.Subnets = c.Spec.NetworkSpec.Subnets[:2] },
			func(*world) { set(&c.Spec, "networkSpec: {additionalAPIServerLBPorts: [{name: join, port: 9345}]}") },
			func(w *world) { w.delete(extra) },
		}
	},
})

var _ = register(scenario{
	name: "a private cluster with everything, in someone else's group",
	theirs: []azuresim.Resource{
		{"id": group(clusterName), "location": "westus"}, {"id": azuresim.Disks.ID(group(clusterName), "their-disk")},
		{"id": group("hub"), "location": "westus"}, network("hub", "hub", "172.16", "shared"),
	},
	objects: func() ([]subject, []func(*world)) {
		c := newCluster(`
location: westus
bastionSpec: {azureBastion: {}}
networkSpec:
  vnet: {resourceGroup: demo-network, peerings: [{resourceGroup: hub, remoteVnetName: hub}]}
  apiServerLB: {type: Internal}
  controlPlaneOutboundLB: {}
  nodeOutboundLB: {frontendIPsCount: 3}
  subnets:
  - {name: cp, role: control-plane}
  - name: nodes
    role: node
    serviceEndpoints: [{service: Microsoft.Storage, locations: [westus]}]
    privateEndpoints:
    - name: vault
      privateLinkServiceConnections:
      - {name: vault, groupIDs: [vault], privateLinkServiceID: ` + group("hub") + `/providers/Microsoft.KeyVault/vaults/keys}`)
		controlPlane := c.newMachine("demo-cp", true, "identity: SystemAssigned")
		worker := c.newMachine("demo-0", false, `
networkInterfaces: [{subnetName: nodes}, {subnetName: nodes, privateIPConfigs: 2}]
vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1', settings: {a: b}}]`)
		windows := c.newMachine("demo-win", false, "osDisk: {osType: Windows}")
		return []subject{c, controlPlane, worker, windows}, []func(*world){
			func(*world) { c.Spec.AdditionalTags = infrav1.Tags{"team": "blue"} },
			func(*world) { c.Spec.NetworkSpec.Vnet.Peerings = nil },
			func(*world) { c.Spec.NetworkSpec.Subnets[1].PrivateEndpoints = nil },
			func(*world) { c.Spec.NetworkSpec.Subnets[1].ServiceEndpoints = nil },
			func(*world) { set(&c.Spec, "networkSpec: {nodeOutboundLB: {frontendIPsCount: 2}}") },
			func(*world) { worker.Spec.VMExtensions = nil },
			func(w *world) { w.delete(windows) },
		}
	},
})

var _ = register(scenario{
	name:   "a cluster in someone else's network",
	theirs: []azuresim.Resource{network("network", "theirs", "10.5", "cp", "other")},
	objects: func() ([]subject, []func(*world)) {
		c := newCluster(`
networkSpec:
  vnet: {name: theirs, resourceGroup: network}
  subnets:
  - {name: cp, role: control-plane}
  - {name: nodes, role: node, cidrBlocks: [10.5.9.0/24], natGateway: {name: egress}}`)
		worker := c.newMachine("demo-0", false, "")
		return []subject{c, c.newMachine("demo-cp", true, ""), worker}, []func(*world){
			func(*world) { c.Spec.AdditionalTags = infrav1.Tags{"team": "blue"} },
			func(w *world) { w.delete(worker) },
		}
	},
})
