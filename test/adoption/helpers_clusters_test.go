package adoption_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// sampleClusters create clusters of every kind, and leave as much as they can to the defaults.
var sampleClusters = map[string]func(*fixture.Fixture){
	"self-managed": func(s *fixture.Fixture) {
		s.Cluster("additionalTags: {team: blue}")
		s.ControlPlane("control-plane", "{identity: SystemAssigned, dataDisks: [{nameSuffix: etcd, diskSizeGB: 64}]}")
		s.Worker("worker", "{spotVMOptions: {}, acceleratedNetworking: false, additionalTags: {tier: batch}}")
		s.Pool("pool", 2,
			"{location: null, identity: SystemAssigned, template: {dataDisks: [{nameSuffix: data, diskSizeGB: 16, "+
				"cachingType: ''}]}}")
	},
	"private": func(s *fixture.Fixture) {
		s.Cluster(`{identityRef: {kind: null}, bastionSpec: {azureBastion: {}}, networkSpec: {
			apiServerLB: {type: Internal}, controlPlaneOutboundLB: {}, nodeOutboundLB: {frontendIPsCount: 2},
			subnets: [{role: node, securityGroup: {securityRules: [{name: web, priority: 300, protocol: Tcp,
				source: '*', sourcePorts: '*', destination: '*', destinationPorts: '443'}]}}]}}`)
		s.ControlPlane("control-plane", "")
		s.Worker("worker", "")
	},
	"aks-typed": func(s *fixture.Fixture) {
		owner := s.ManagedOwner()
		s.ManagedPool("system", infrav1.PoolModeSystem)
		s.ManagedPool("user", infrav1.PoolModeUser,
			"spec: {scaling: {minSize: 1, maxSize: 3}, taints: [{key: batch, effect: NoSchedule}]}")
		s.ManagedControlPlane(owner,
			`spec: {version: 1.33.2, resourceGroupName: null, sshPublicKey: "", networkPluginMode: overlay,
			oidcIssuerProfile: {enabled: true}, addonProfiles: [{name: azurepolicy}],
				securityProfile: {imageCleaner: {}}}`)
		s.ManagedCluster(owner)
	},
	"aks-inline": func(s *fixture.Fixture) {
		s.ASOCredential("aso-credential")
		owner := s.ASOOwner()
		s.ASOPool("system", fixture.Resources(s.PoolManifest("system", "System", "")))
		s.ASOControlPlane(owner, fixture.Resources(s.AKSManifest("")))
		s.ASOCluster(owner, fixture.Resources(s.GroupManifest(""),
			fixture.Manifest("UserAssignedIdentity", "app", "owner: {name: demo}, location: westus2")))
	},
}

// build has capaz build each sample cluster in a fixture of its own.
func build() map[string]*fixture.Fixture {
	GinkgoHelper()
	fixtures := map[string]*fixture.Fixture{}
	for name, create := range sampleClusters {
		s := suite.NewFixture()
		// With a token, the kubeconfig that a release keeps has no private key in it.
		s.Azure.SetAPIServer(s.Subscription, azuresim.APIServer{Token: "made-up"})
		create(s)
		fixtures[name] = s
	}
	for name, s := range fixtures {
		Eventually(unready).WithArguments(s).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), name)
	}
	suite.Settle()
	suite.Azure.ForgetRequests("")
	return fixtures
}
