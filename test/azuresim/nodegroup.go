package azuresim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

const outboundPool = "aksOutboundBackendPool"

// nodeGroupOf is the ID of the resource group in which AKS keeps a cluster's infrastructure.
func nodeGroupOf(cluster *resource) string {
	return GroupID(cluster.subscription, cluster.doc.Text(nodeGroupName))
}

// serialOf is eight digits, such as AKS puts into the names of what it makes.
func serialOf(cluster *resource, name string) string {
	n, _ := strconv.ParseUint(digest(cluster.doc.Text("properties.resourceUID"), name)[:8], 16, 64)
	return fmt.Sprintf("%08d", n%1e8)
}

func nodeBalancerOf(cluster *resource) string {
	return LoadBalancers.ID(nodeGroupOf(cluster), "kubernetes")
}

func nodeTags(cluster *resource) map[string]string {
	tags := cluster.doc.Tags()
	tags["aks-managed-cluster-name"] = cluster.name
	tags["aks-managed-cluster-rg"] = cluster.group
	return tags
}

// provideMissing makes something in a cluster's node resource group, unless it is there.
func (s *Simulator) provideMissing(cluster *resource, by author, id string, doc Resource) *resource {
	if r := s.find(id); r != nil {
		return r
	}
	doc["id"] = id
	doc["location"] = cluster.doc["location"]
	doc.setDefault("tags", nodeTags(cluster))
	return s.provide(by, doc)
}

// provideNodeGroup makes the group and its load balancer. What has been deleted from it comes back.
func (s *Simulator) provideNodeGroup(cluster *resource, by author) {
	group := nodeGroupOf(cluster)
	s.provideMissing(cluster, by, group, Resource{"managedBy": cluster.id})
	if !cluster.doc.is(clusterNetwork+".outboundType", "loadBalancer") {
		return
	}
	name := serialOf(cluster, "outbound")
	balancer := nodeBalancerOf(cluster)
	address := cluster.doc.Text(clusterBalancer + ".outboundIPs.publicIPs.0.id")
	if s.find(address) == nil {
		address = PublicIPs.ID(group, name)
		s.provideMissing(cluster, by, address, Resource{
			"sku": Resource{"name": "Standard"}, "properties": Resource{"publicIPAllocationMethod": "Static"},
		})
	}
	s.provideMissing(cluster, by, balancer, Resource{"sku": Resource{"name": "Standard"}, "properties": Resource{
		"frontendIPConfigurations": []Resource{
			{"name": name, "properties": Resource{"publicIPAddress": Resource{"id": address}}},
		},
		"backendAddressPools": []Resource{{"name": outboundPool}, {"name": "kubernetes"}},
		"outboundRules": []Resource{{"name": "aksOutboundRule", "properties": Resource{
			"protocol": "All", "frontendIPConfigurations": []Resource{{"id": frontends.ID(balancer, name)}},
			"backendAddressPool": Resource{"id": BackendPools.ID(balancer, outboundPool)},
		}}},
	}})
}

// reportNodeGroup adds to a cluster what it shows only once it is ready: outbound addresses and the identities that
// AKS has made for kubelets and add-ons.
func reportNodeGroup(s *Simulator, cluster *resource) {
	cluster.power = Running
	for _, frontend := range s.childrenOf(nodeBalancerOf(cluster), frontends) {
		cluster.doc.setDefault(clusterBalancer+".effectiveOutboundIPs",
			[]any{frontend.doc.At("properties.publicIPAddress")})
	}
	if cluster.doc.At("identity") == nil {
		return
	}
	identity := func(name string) Resource {
		r := s.provideMissing(cluster, byTest, UserAssignedIdentities.ID(nodeGroupOf(cluster), name), Resource{})
		if r != nil {
			return identityProfile(r)
		}
		return Resource{}
	}
	if cluster.doc.At(kubeletIdentity) == nil {
		cluster.doc.Set(kubeletIdentity, identity(cluster.name+"-agentpool"))
	}
	profiles := cluster.doc.object(addOns)
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		for _, addOn := range objectsIn(profiles[name]) {
			if !addOn.flag("enabled") {
				addOn.Remove("identity")
			} else if addOn["identity"] == nil {
				addOn.Set("identity", identity(key(name)+"-"+cluster.name))
			}
		}
	}
}

func identityProfile(identity *resource) Resource {
	return Resource{
		"resourceId": identity.id,
		"clientId":   identity.doc.At("properties.clientId"),
		"objectId":   identity.doc.At(principalID),
	}
}

// provideNodes makes the scale set of an agent pool and gives it the pool's count, replacing nodes that have failed.
func (s *Simulator) provideNodes(pool *resource, lead *operation, by author) {
	cluster := s.find(pool.parent)
	s.provideNodeGroup(cluster, by)
	set := s.scaleSetOfPool(cluster, pool)
	if set == nil {
		name := "aks-" + pool.name + "-" + serialOf(cluster, pool.name) + "-vmss"
		if pool.doc.is("properties.osType", "Windows") {
			name = "aks" + pool.name
		}
		set = s.provideMissing(cluster, by, ScaleSets.ID(nodeGroupOf(cluster), name),
			s.nodeModel(cluster, pool, name, by))
		if set == nil {
			return
		}
	}
	pool.peer = set
	set.peer = pool
	tagScaleSet(cluster, pool)

	count := pool.doc.number(poolCount)
	for _, node := range s.countedInstances(set) {
		if node.state == stateFailed && lead != nil {
			s.remove(node, by)
		}
	}
	s.setCapacity(set, count)
	s.adjustInstances(set, lead, by)
}

func tagScaleSet(cluster, pool *resource) {
	set := pool.peer
	set.doc.Set("tags", nodeTags(cluster))
	for name, value := range pool.doc.object("properties").Tags() {
		set.doc.SetTag(name, value)
	}
	set.doc.SetTag("aks-managed-poolName", pool.name)
	set.doc.SetTag("aks-managed-orchestrator", "Kubernetes:"+pool.doc.Text(currentPoolVersion))
}

// scaleSetOfPool goes by tag, so that a test can seed its own. Older clusters have the shorter tag.
func (s *Simulator) scaleSetOfPool(cluster, pool *resource) *resource {
	for _, set := range s.childrenOf(nodeGroupOf(cluster), ScaleSets) {
		if tags := set.doc.Tags(); cmp.Or(tags["aks-managed-poolName"], tags["poolName"]) == pool.name {
			return set
		}
	}
	return nil
}

func (s *Simulator) nodeModel(cluster, pool *resource, name string, by author) Resource {
	profile := pool.doc.object("properties")
	subnet := profile.Text("vnetSubnetID")
	if subnet == "" {
		network := VirtualNetworks.ID(nodeGroupOf(cluster), "aks-vnet-"+serialOf(cluster, "network"))
		subnet = Subnets.ID(network, "aks-subnet")
		s.provideMissing(cluster, by, network, Resource{"properties": Resource{
			"addressSpace": Resource{"addressPrefixes": []string{"10.224.0.0/12"}},
			"subnets": []Resource{
				{"name": "aks-subnet", "properties": Resource{"addressPrefix": "10.224.0.0/16"}},
			},
		}})
	}
	configuration := Resource{"primary": true, "subnet": Resource{"id": subnet}}.clone()
	for _, backend := range s.childrenOf(nodeBalancerOf(cluster), BackendPools) {
		configuration.Append("loadBalancerBackendAddressPools", Resource{"id": backend.id})
	}
	return Resource{"sku": Resource{"name": profile["vmSize"]},
		"zones": profile["availabilityZones"],
		"properties": Resource{
			"overprovision": false, "singlePlacementGroup": false,
			"virtualMachineProfile": Resource{
				"priority": profile["scaleSetPriority"], "evictionPolicy": profile["scaleSetEvictionPolicy"],
				"osProfile": Resource{"computerNamePrefix": name, "adminUsername": "azureuser"},
				"storageProfile": Resource{
					"osDisk": Resource{"osType": profile["osType"], "diskSizeGB": profile["osDiskSizeGB"]},
				},
				"networkProfile": Resource{"networkInterfaceConfigurations": []Resource{{"name": name,
					"properties": Resource{
						"primary":          true,
						"ipConfigurations": []Resource{{"name": "ipconfig1", "properties": configuration}},
					}}}},
			},
		}}
}
