package faults_test

import (
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var publicCluster = scenario{
	name:   "a public cluster in a group of its own",
	theirs: []azuresim.Resource{network("neighbour", "demo-vnet", "10.9", "nodes")},
	create: func(f *virtualFixture) []func() {
		c := f.Cluster(`
additionalTags: {stage: test}
networkSpec:
  subnets:
  - {name: cp, role: control-plane}
  - name: nodes
    role: node
    securityGroup:
      securityRules:
      - {name: old, description: web, direction: Inbound, protocol: Tcp, priority: 3000,
         source: '*', sourcePorts: '*', destination: '*', destinationPorts: '80'}
  - {name: spare, role: node}`)
		f.ControlPlane("demo-cp", "{failureDomain: '1', dataDisks: [{nameSuffix: etcd, diskSizeGB: 16}]}")
		worker := f.newWorker("demo-0", "{subnetName: nodes, allocatePublicIP: true}")
		f.newWorker("demo-1", "subnetName: nodes")
		spec := &c.Spec.NetworkSpec
		return []func(){
			func() { f.Patch(c, "spec: {additionalTags: {stage: null, team: blue}}") },
			func() { f.Patch(worker, "spec: {additionalTags: {pool: web}}") },
			func() { f.edit(c, func() { spec.Subnets[1].SecurityGroup.SecurityRules[0].Name = "new" }) },
			func() { f.edit(c, func() { spec.Subnets = spec.Subnets[:2] }) },
			func() { f.Patch(c, "spec: {networkSpec: {additionalAPIServerLBPorts: [{name: join, port: 9345}]}}") },
			func() { f.Remove(f.Owner("Machine", "demo-1")) },
		}
	},
}

var privateCluster = scenario{
	name: "a private cluster with everything, in someone else's group",
	theirs: []azuresim.Resource{
		{"id": group(clusterName), "location": "westus"},
		{"id": azuresim.Disks.ID(group(clusterName), "their-disk")},
		{"id": group("hub"), "location": "westus"},
		network("hub", "hub", "172.16", "shared"),
	},
	create: func(f *virtualFixture) []func() {
		c := f.Cluster(`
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
    privateEndpoints: [` + vaultEndpoint("hub") + `]`)
		f.ControlPlane("demo-cp", "identity: SystemAssigned")
		worker := f.newWorker("demo-0", `
networkInterfaces: [{subnetName: nodes}, {subnetName: nodes, privateIPConfigs: 2}]
vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1', settings: {a: b}}]`)
		f.newWorker("demo-win", "osDisk: {osType: Windows}")
		spec := &c.Spec.NetworkSpec
		return []func(){
			func() { f.Patch(c, "spec: {additionalTags: {team: blue}}") },
			func() { f.Patch(c, "spec: {networkSpec: {vnet: {peerings: null}}}") },
			func() { f.edit(c, func() { spec.Subnets[1].PrivateEndpoints = nil }) },
			func() { f.edit(c, func() { spec.Subnets[1].ServiceEndpoints = nil }) },
			func() { f.Patch(c, "spec: {networkSpec: {nodeOutboundLB: {frontendIPsCount: 2}}}") },
			func() { f.Patch(worker, "spec: {vmExtensions: null}") },
			func() { f.Remove(f.Owner("Machine", "demo-win")) },
		}
	},
}

var clusterInOthersNetwork = scenario{
	name:   "a cluster in someone else's network",
	theirs: []azuresim.Resource{network("network", "theirs", "10.5", "cp", "other")},
	create: func(f *virtualFixture) []func() {
		c := f.Cluster(`
networkSpec:
  vnet: {name: theirs, resourceGroup: network}
  subnets:
  - {name: cp, role: control-plane}
  - {name: nodes, role: node, cidrBlocks: [10.5.9.0/24], natGateway: {name: egress}}`)
		f.ControlPlane("demo-cp", "")
		f.newWorker("demo-0", "")
		return []func(){
			func() { f.Patch(c, "spec: {additionalTags: {team: blue}}") },
			func() { f.Remove(f.Owner("Machine", "demo-0")) },
		}
	},
}

var clusterWithPools = scenario{
	name:   "a cluster with pools that roll",
	theirs: []azuresim.Resource{network("neighbour", "net", "10.9", "nodes")},
	create: func(f *virtualFixture) []func() {
		f.Cluster("")
		uniform := f.newPool("uniform", 2, "identity: SystemAssigned")
		flexible := f.newPool("flexible", 1, `
orchestrationMode: Flexible
strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}`)
		const (
			largerSize  = "spec: {template: {vmSize: Standard_D4s_v3}}"
			largerDisks = "spec: {template: {osDisk: {diskSizeGB: 64}, dataDisks: [{nameSuffix: data, diskSizeGB: 8}]}}"
		)
		return []func(){
			func() { f.Patch(uniform.AzureMachinePool, largerSize) },
			func() { f.Patch(uniform.AzureMachinePool, largerDisks) },
			func() { f.Patch(uniform.AzureMachinePool, "spec: {additionalTags: {team: blue}}") },
			func() {
				f.Patch(f.Bootstrap, "stringData: {value: %s-with-a-new-token}", stack.BootstrapData)
				f.Patch(uniform.Owner, "spec: {replicas: 4}")
			},
			func() { f.Patch(flexible.AzureMachinePool, largerSize) },
			func() { f.Patch(flexible.AzureMachinePool, "spec: {template: {osDisk: {diskSizeGB: 128}}}") },
			func() { f.Patch(flexible.Owner, "spec: {replicas: 3}") },
		}
	},
}
