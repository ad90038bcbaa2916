package faults_test

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// newManagedCluster creates a Cluster, its AzureManagedCluster, and its control plane, whose spec gets the given YAML.
func (f *virtualFixture) newManagedCluster(spec string) *infrav1.AzureManagedControlPlane {
	owner := f.ManagedOwner()
	f.ManagedCluster(owner)
	return f.ManagedControlPlane(owner, fixture.Spec(spec))
}

var managedCluster = scenario{
	name:   "an AKS cluster of the managed kinds in a group of its own",
	theirs: []azuresim.Resource{{"id": azuresim.Fleets.ID(group("hub"), "fleet")}},
	create: func(f *virtualFixture) []func() {
		c := f.newManagedCluster(`
additionalTags: {stage: test}
apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24]}
fleetsMember: {managerName: fleet, managerResourceGroup: hub}
extensions: [{name: flux, extensionType: microsoft.flux}, {name: dapr, extensionType: microsoft.dapr}]`)
		f.ManagedPool("system", "System")
		user := f.ManagedPool("user", "User",
			"spec: {nodeLabels: {a: b}, taints: [{key: a, value: b, effect: NoSchedule}]}")
		f.ManagedPool("extra", "User", "spec: {scaling: {minSize: 1, maxSize: 3}}")
		return []func(){
			func() { f.Patch(c, "spec: {additionalTags: {stage: null, team: blue}}") },
			func() { f.Patch(c, "spec: {apiServerAccessProfile: {authorizedIPRanges: [198.51.100.0/24]}}") },
			func() { f.Patch(c, "spec: {extensions: [{name: flux, extensionType: microsoft.flux}]}") },
			func() {
				f.Patch(c, "spec: {version: v1.34.1}")
				f.Patch(f.Owner("MachinePool", "demo-system"), "spec: {template: {spec: {version: v1.34.1}}}")
				f.Patch(f.Owner("MachinePool", "demo-user"), "spec: {template: {spec: {version: v1.34.1}}}")
			},
			func() { f.Patch(user, "spec: {nodeLabels: null, taints: null}") },
			func() { f.Remove(f.Owner("MachinePool", "demo-extra")) },
		}
	},
}

var managedClusterInOthersNetwork = scenario{
	name:   "an AKS cluster of the managed kinds in someone else's network",
	theirs: []azuresim.Resource{network("network", "theirs", "10.5", "other")},
	create: func(f *virtualFixture) []func() {
		c := f.newManagedCluster(`
virtualNetwork:
  name: theirs
  resourceGroup: network
  subnet: {name: nodes, cidrBlock: 10.5.8.0/22, privateEndpoints: [` + vaultEndpoint("network") + `]}`)
		f.ManagedPool("system", "System")
		return []func(){
			func() { f.Patch(c, "spec: {virtualNetwork: {subnet: {privateEndpoints: null}}}") },
			func() { f.Patch(f.Owner("MachinePool", "demo-system"), "spec: {replicas: 2}") },
		}
	},
}

var asoCluster = scenario{
	name:   "an AKS cluster of the ASO kinds",
	theirs: []azuresim.Resource{network("neighbour", "net", "10.9", "nodes")},
	create: func(f *virtualFixture) []func() {
		f.ASOCredential("aso-credential")
		f.Secret("flux", "token", stack.Planted+"token")
		owner := f.ASOOwner()
		infrastructure := f.ASOCluster(owner, fixture.Resources(
			f.GroupManifest(""),
			fixture.Manifest("VirtualNetwork", "net",
				"owner: {name: demo}, location: westus2, addressSpace: {addressPrefixes: [10.8.0.0/16]}"),
			fixture.Manifest("VirtualNetworksSubnet", "nodes", "owner: {name: net}, addressPrefix: 10.8.0.0/24"),
			fixture.Manifest("UserAssignedIdentity", "app", "owner: {name: demo}, location: westus2"),
		))
		manifests := []string{
			f.AKSManifest("tags: {stage: test}"),
			fixture.Manifest("Extension", "flux", "owner: "+fixture.Link("ManagedCluster", "demo")+
				", extensionType: microsoft.flux, configurationProtectedSettings: {name: flux}"),
			fixture.Manifest("MaintenanceConfiguration", "default",
				"owner: {name: demo}, timeInWeek: [{day: Sunday, hourSlots: [1]}]"),
		}
		plane := f.ASOControlPlane(owner, fixture.Resources(manifests...))
		subnet := "vnetSubnetReference: " + fixture.Link("VirtualNetworksSubnet", "nodes")
		f.ASOPool("system", fixture.Resources(f.PoolManifest("system", "System", subnet)))
		user := f.ASOPool("user", fixture.Resources(f.PoolManifest("user", "User", "nodeLabels: {a: b}, "+subnet)))
		f.ASOPool("extra", fixture.Resources(f.PoolManifest("extra", "User", subnet)))
		return []func(){
			func() {
				f.edit(infrastructure, func() { infrastructure.Spec.Resources = infrastructure.Spec.Resources[:3] })
			},
			func() {
				manifests[0] = f.AKSManifest("tags: {team: blue}")
				f.SetResources(plane, manifests...)
			},
			func() {
				manifests = manifests[:2]
				f.SetResources(plane, manifests...)
			},
			func() { f.SetResources(user, f.PoolManifest("user", "User", "nodeLabels: {c: d}, "+subnet)) },
			func() { f.Remove(f.Owner("MachinePool", "demo-extra")) },
		}
	},
}
