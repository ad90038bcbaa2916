package faults_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// scenario is a cluster beside resources that belong to others.
type scenario struct {
	name string
	// theirs is in Azure before and after.
	theirs []azuresim.Resource
	// create makes the objects, and returns the edits that a user might make to them, in any order.
	create func(*virtualFixture) (edits []func())
}

// scenarios are what the crash test and the random test run.
var scenarios = []scenario{
	publicCluster,
	privateCluster,
	clusterInOthersNetwork,
	clusterWithPools,
	managedCluster,
	managedClusterInOthersNetwork,
	asoCluster,
}

// start creates the scenario's objects. Nothing is built until time passes.
func (s scenario) start(options azuresim.Options) (f *virtualFixture, edits []func()) {
	GinkgoHelper()
	f = newFixture(options)
	Expect(f.Azure.Seed(s.theirs...)).To(Succeed())
	return f, s.create(f)
}

func group(name string) string { return azuresim.GroupID(subscription, name) }

// network has a /16 that begins with the prefix, and a /24 for each subnet.
func network(groupName, name, prefix string, subnets ...string) azuresim.Resource {
	r := azuresim.Resource{"id": azuresim.VirtualNetworks.ID(group(groupName), name)}
	r.Set("properties.addressSpace.addressPrefixes", []string{prefix + ".0.0/16"})
	for i, name := range subnets {
		subnet := azuresim.Resource{"name": name}
		subnet.Set("properties.addressPrefix", fmt.Sprintf("%s.%d.0/24", prefix, i))
		r.Append("properties.subnets", subnet)
	}
	return r
}

// vaultEndpoint is a private endpoint in YAML, for a key vault in the named group.
func vaultEndpoint(groupName string) string {
	vault := group(groupName) + "/providers/Microsoft.KeyVault/vaults/keys"
	connection := "{name: vault, groupIDs: [vault], privateLinkServiceID: " + vault + "}"
	return "{name: vault, privateLinkServiceConnections: [" + connection + "]}"
}
