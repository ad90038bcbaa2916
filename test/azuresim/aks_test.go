package azuresim_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var (
	cluster    = ManagedClusters.ID(group, "aks")
	systemPool = AgentPools.ID(cluster, "system")
	userPool   = AgentPools.ID(cluster, "user")
	nodeGroup  = GroupID(SubscriptionID, "MC_demo_aks_westus2")
)

// properties sets pairs of path and value under "properties".
func properties(r Resource, changes ...any) Resource {
	for i := 0; i < len(changes); i += 2 {
		r.Set("properties."+changes[i].(string), changes[i+1])
	}
	return r
}

func clusterBody(changes ...any) Resource {
	return properties(properties(located("identity.type", "SystemAssigned"), "dnsPrefix", "aks",
		"kubernetesVersion", "1.33.2",
		"networkProfile.serviceCidr", "172.16.0.0/16", "networkProfile.dnsServiceIP", "172.16.0.10",
		"agentPoolProfiles", []any{
			named("system", "mode", "System", "count", 1, "vmSize", SizeDefault, "vnetSubnetID", subnet),
		}), changes...)
}

func poolBody(changes ...any) Resource {
	return properties(properties(Resource{}, "count", 2, "vmSize", SizeDefault, "vnetSubnetID", subnet), changes...)
}

func (f *fixture) updateCluster(changes ...any) response {
	GinkgoHelper()
	return f.put(cluster, properties(located(), changes...))
}

func (f *fixture) updatePool(id string, changes ...any) response {
	GinkgoHelper()
	return f.put(id, properties(Resource{}, changes...))
}

func (f *fixture) kubeconfig(account string) Resource {
	GinkgoHelper()
	got := f.send(http.MethodPost, cluster+"/listCluster"+account+"Credential", nil)
	Expect(got).To(beAccepted())
	var config Resource
	Expect(yaml.Unmarshal(decoded(got.Body.Text("kubeconfigs.0.value")), &config)).To(Succeed())
	return config
}

func decoded(text string) []byte {
	GinkgoHelper()
	data, err := base64.StdEncoding.DecodeString(text)
	Expect(err).NotTo(HaveOccurred())
	return data
}

var _ = Describe("Creating a managed cluster", func() {
	var f *fixture
	BeforeEach(func() { f = withNetwork(Options{}) })

	It("makes a node resource group, and shows its identity and credentials only at the end", func() {
		hold := f.Hold(Match{})
		Expect(f.mustPut(cluster, clusterBody()).Body.At("properties.identityProfile")).To(BeNil())
		Expect(f.send(http.MethodPost, cluster+"/listClusterAdminCredential", nil)).To(beRefused(400, "BadRequest"))
		hold.Lift()
		Expect(f.NodeGroup(cluster)).To(Equal(nodeGroup))
		Expect(f.Exists(f.Get(cluster).Text("properties.identityProfile.kubeletidentity.resourceId"))).To(BeTrue())
		Expect(f.Exists(BackendPools.ID(LoadBalancers.ID(nodeGroup, "kubernetes"), "aksOutboundBackendPool"))).
			To(BeTrue())
		sets := f.get(nodeGroup + "/providers/" + string(ScaleSets)).Body.Items("value")
		Expect(ids(sets)).To(Equal([]string{f.ScaleSetOf(systemPool)}))
		Expect(sets[0].Tags()).To(HaveKeyWithValue("aks-managed-poolName", "system"))
		Expect(f.Instances(sets[0].ID())).To(ConsistOf(HaveField("Booted", true)))
	})

	It("replaces the nodes of a failed creation when it is sent again", func() {
		f.FailOperations(Match{Times: 1}, AllocationFailed())
		Expect(f.statusOf(f.mustPut(cluster, clusterBody()))).To(Equal("Failed"))
		Expect(f.Get(systemPool).State()).To(Equal("Failed"))
		Expect(f.statusOf(f.mustPut(cluster, clusterBody()))).To(Equal("Succeeded"))
		Expect(f.Instances(f.ScaleSetOf(systemPool))).To(ConsistOf(HaveField("Booted", true)))
	})

	It("gives a private cluster a private name, and a public one unless told not to", func() {
		got := f.mustPut(cluster,
			clusterBody("apiServerAccessProfile.enablePrivateCluster", true, "oidcIssuerProfile.enabled", true)).Body
		Expect(got.Text("properties.privateFQDN")).To(ContainSubstring(".privatelink.westus2."))
		Expect(got.Text("properties.fqdn")).To(ContainSubstring(".hcp.westus2."))
		Expect(got.Text("properties.oidcIssuerProfile.issuerURL")).To(ContainSubstring(TenantID))
		Expect(f.updateCluster("apiServerAccessProfile.enablePrivateClusterPublicFQDN", false).Body.At("properties")).
			To(And(HaveKey("privateFQDN"), Not(HaveKey("fqdn"))))
		Expect(f.updateCluster("oidcIssuerProfile.enabled", false)).
			To(beRefused(400, "OIDCIssuerFeatureCannotBeDisabled"))
	})

	It("takes a kubelet identity that exists, beside a user-assigned one of its own", func() {
		identity := UserAssignedIdentities.ID(group, "kubelet")
		body := clusterBody("identityProfile.kubeletidentity.resourceId", identity)
		Expect(f.put(cluster, body)).To(beRefused(400, "InvalidParameter"))
		client := f.mustPut(identity, located()).Body.Text("properties.clientId")
		Expect(f.put(cluster, body).Status).To(Equal(400))
		f.mustPut(cluster, with(body, "identity",
			Resource{"type": "UserAssigned", "userAssignedIdentities": Resource{identity: Resource{}}}))
		Expect(f.Get(cluster).Text("properties.identityProfile.kubeletidentity.clientId")).To(Equal(client))
	})

	It("can be seeded from what was read, nodes and all", func() {
		f.mustPut(cluster, clusterBody())
		f.mustPut(userPool, poolBody())
		other := withNetwork(Options{})
		Expect(other.Seed(f.get(cluster).Body, f.get(systemPool).Body)).To(Succeed())
		Expect(other.get(cluster).Body).To(Equal(f.get(cluster).Body))
		Expect(other.Instances(other.ScaleSetOf(userPool))).To(HaveLen(2))
	})

	DescribeTable("is refused, unwrapped and without a trace, with", func(code string, changes ...any) {
		before := f.Snapshot("")
		got := f.put(cluster, clusterBody(changes...))
		Expect(got).To(beRefused(400, code))
		Expect(got.Body).NotTo(HaveKey("error"))
		Expect(f.Snapshot("").Diff(before)).To(BeEmpty())
	},
		Entry("no pool", "InvalidParameter", "agentPoolProfiles", []any{}),
		Entry("no system pool", "MustDefineAtLeastOneSystemPool", "agentPoolProfiles.0.mode", "User"),
		Entry("a spot system pool", "InvalidParameter", "agentPoolProfiles.0.scaleSetPriority", "Spot"),
		Entry("a small system pool", "SystemPoolSkuTooLow", "agentPoolProfiles.0.vmSize", SizeTooSmall),
		Entry("a dash in a pool's name", "InvalidParameter", "agentPoolProfiles.0.name", "pool-0"),
		Entry("a missing subnet", "InvalidParameter", "agentPoolProfiles.0.vnetSubnetID", subnet+"2"),
		Entry("services in the subnet's range", "ServiceCidrOverlapExistingSubnetsCidr", "networkProfile", Resource{}),
		Entry("a version that starts with v", "K8sVersionNotSupported", "kubernetesVersion", "v1.33.2"),
		Entry("a node resource group that exists", "InvalidParameter", "nodeResourceGroup", "demo"),
		Entry("too long a name for that group", "InvalidParameter", "nodeResourceGroup", strings.Repeat("n", 81)),
		Entry("no way to sign in", "BadRequest", "disableLocalAccounts", true),
	)
})

var _ = Describe("A managed cluster", func() {
	var f *fixture
	BeforeEach(func() {
		f = withNetwork(Options{})
		f.mustPut(cluster, clusterBody())
		f.mustPut(userPool, poolBody())
	})

	It("keeps what an update leaves out, and clears what is given empty", func() {
		const ranges = "apiServerAccessProfile.authorizedIPRanges"
		f.mustPut(cluster, properties(located("tags.a", "1"), ranges, []string{"192.0.2.0/24"},
			"addonProfiles.azurepolicy", Resource{"enabled": true, "config": Resource{"a": "1"}}))
		Expect(f.updatePool(userPool, "nodeLabels.a", "1", "nodeTaints", []string{"a=b:NoSchedule"}, "tags.a", "1")).
			To(beAccepted())
		before := f.Snapshot("")
		f.mustPut(cluster, clusterBody())
		f.mustPut(cluster, f.get(cluster).Body)
		f.mustPut(userPool, poolBody("osDiskSizeGB", 0))
		Expect(f.Snapshot("").Diff(before)).To(BeEmpty())

		Expect(f.updatePool(userPool, "nodeLabels.b", "2").Body.At("properties.nodeLabels")).
			To(Equal(map[string]any{"b": "2"}))
		f.mustPut(cluster,
			properties(located("tags", Resource{}), ranges, []string{}, "addonProfiles.azurepolicy.config", Resource{}))
		Expect(f.updatePool(userPool, "nodeLabels", Resource{}, "nodeTaints", []string{}, "tags", Resource{})).
			To(beAccepted())
		Expect(f.get(cluster).Raw).NotTo(MatchRegexp(`"(tags|nodeLabels|nodeTaints|authorizedIPRanges|config)"`))
		Expect(f.Get(cluster).At("properties.addonProfiles.azurepolicy")).
			To(And(HaveKeyWithValue("enabled", true), HaveKey("identity")))
	})

	It("runs one operation at a time, though it is Succeeded while a pool is busy", func() {
		finish, err := f.UpdateSlowly(userPool)
		Expect(err).NotTo(HaveOccurred())
		Expect(f.Get(cluster).State()).To(Equal("Succeeded"))
		for _, got := range []response{f.updateCluster(), f.updatePool(systemPool), f.delete(userPool)} {
			Expect(got).To(beRefused(409, "OperationNotAllowed"))
		}
		f.Configure(func(o *Options) {
			o.Variants.BusyClustersMismatchETags = true
			o.Variants.BusyClustersRefuseDeletion = true
		})
		Expect(f.delete(cluster)).To(beRefused(409, "EtagMismatch"))
		finish()
		Expect(f.updateCluster()).To(beAccepted())
	})

	It("can be deleted while it is busy, takes no pool write meanwhile, "+
		"and takes its node resource group along", func() {
		Expect(f.delete(systemPool)).To(beRefused(400, "OperationNotAllowed"))
		Expect(f.updatePool(systemPool, "mode", "User")).To(beRefused(400, "OperationNotAllowed"))
		f.Delay(Match{}, time.Minute)
		scaling := f.updatePool(userPool, "count", 3)
		Expect(f.delete(cluster)).To(beAccepted())
		Expect(f.statusOf(scaling)).To(Equal("Canceled"))
		Expect(f.Get(userPool).State()).To(Equal("Deleting"))
		Expect(f.delete(userPool)).To(beRefused(409, "OperationNotAllowed"))
		Expect(f.put(AgentPools.ID(cluster, "more"), poolBody())).To(beRefused(409, "OperationNotAllowed"))
		Expect(f.delete(subnet)).To(beRefused(400, "InUseSubnetCannotBeDeleted"))
		f.clock.Step(time.Minute)
		Expect(ids(f.List(""))).To(ConsistOf(group, vnet, subnet))
		Expect(f.get(userPool)).To(beRefused(404, "ParentResourceNotFound"))
		Expect(f.Running("")).To(BeEmpty())
	})

	It("goes with its group", func() {
		Expect(f.Delete(group)).To(Succeed())
		Expect(f.List("")).To(BeEmpty())
	})

	It("lets a system pool go, with its scale set, once there is another", func() {
		set := f.ScaleSetOf(systemPool)
		Expect(f.updatePool(userPool, "mode", "System")).To(beAccepted())
		Expect(f.delete(systemPool)).To(beAccepted())
		Expect(f.Exists(set)).To(BeFalse())
		Expect(f.put(cluster, clusterBody())).To(beRefused(400, "BadRequest"), "a cluster's PUT adds no pool")
	})

	It("has as many nodes as a pool's count, whoever changes which", func() {
		set := f.ScaleSetOf(userPool)
		scaled := f.updatePool(userPool, "count", 3, "enableAutoScaling", true, "minCount", 0, "maxCount", 9)
		Expect(scaled.Body.State()).To(Equal("Scaling"))
		Expect(f.Instances(set)).To(HaveLen(3))
		Expect(f.Autoscale(userPool, 5)).To(Succeed())
		Expect(f.Instances(set)).To(HaveLen(5))
		Expect(f.Delete(f.Instances(set)[0].ID)).To(Succeed())
		Expect(f.updatePool(userPool, "enableAutoScaling", false).Body.At("properties")).
			To(And(HaveKeyWithValue("count", 4.0), Not(HaveKey("minCount"))))
	})

	It("adds a label and a taint to a spot pool", func() {
		got := f.mustPut(AgentPools.ID(cluster, "spot"),
			poolBody("scaleSetPriority", "Spot", "nodeTaints", []string{})).Body
		Expect(got.At("properties.nodeLabels")).To(HaveKeyWithValue("kubernetes.azure.com/scalesetpriority", "spot"))
		Expect(got.At("properties.nodeTaints")).To(ConsistOf("kubernetes.azure.com/scalesetpriority=spot:NoSchedule"))
	})

	DescribeTable("refuses a change to", func(id, code string, changes ...any) {
		before := f.Snapshot("")
		Expect(f.put(id, properties(located(), changes...))).To(beRefused(400, code))
		Expect(f.Snapshot("").Diff(before)).To(BeEmpty())
	},
		Entry("its DNS prefix", cluster, "PropertyChangeNotAllowed", "dnsPrefix", "other"),
		Entry("its network plugin", cluster, "PropertyChangeNotAllowed", "networkProfile.networkPlugin", "kubenet"),
		Entry("a pool's size", userPool, "PropertyChangeNotAllowed", "vmSize", "Standard_D4s_v3"),
		Entry("a pool's zones", userPool, "PropertyChangeNotAllowed", "availabilityZones", []string{"1"}),
		Entry("bounds without autoscaling", userPool, "InvalidParameter", "minCount", 1),
		Entry("an empty system pool", systemPool, "InvalidParameter", "count", 0),
		Entry("an older patch", cluster, "OperationNotAllowed", "kubernetesVersion", "1.33.1"),
		Entry("the minor version after next", cluster, "OperationNotAllowed", "kubernetesVersion", "1.35.0"),
		Entry("an older pool", userPool, "OperationNotAllowed", "orchestratorVersion", "1.32"),
		Entry("a pool ahead of the control plane", userPool, "NodePoolMcVersionIncompatible",
			"orchestratorVersion", "1.33.3"),
	)

	It("upgrades its control plane alone, until a pool trails by three minor versions", func() {
		Expect(f.updateCluster("kubernetesVersion", "1.33").Body.Text("properties.currentKubernetesVersion")).
			To(Equal("1.33.2"))
		for _, minor := range []string{"1.34", "1.35", "1.36"} {
			got := f.updateCluster("kubernetesVersion", minor).Body
			Expect([]string{got.State(), got.Text("properties.currentKubernetesVersion")}).
				To(Equal([]string{"Upgrading", minor + ".5"}))
		}
		Expect(f.updateCluster("kubernetesVersion", "1.37")).To(beRefused(400, "NodePoolMcVersionIncompatible"))
		Expect(f.Get(userPool).Text("properties.currentOrchestratorVersion")).To(Equal("1.33.2"))
		upgraded := f.updatePool(userPool, "orchestratorVersion", "1.36")
		Expect(upgraded.Body.Text("properties.currentOrchestratorVersion")).To(Equal("1.36.5"))
	})

	It("offers only the versions that the options list, and goes on running another", func() {
		f.Configure(func(o *Options) { o.KubernetesVersions = []string{"1.34.1", "1.34.3"} })
		Expect(f.updateCluster()).To(beAccepted())
		Expect(f.updateCluster("kubernetesVersion", "1.34.2")).To(beRefused(400, "K8sVersionNotSupported"))
		Expect(f.updateCluster("kubernetesVersion", "1.34").Body.Text("properties.currentKubernetesVersion")).
			To(Equal("1.34.3"))
	})

	It("upgrades by itself, after which the old version is a downgrade", func() {
		Expect(f.updatePool(userPool, "orchestratorVersion", "1.33")).To(beAccepted())
		Expect(f.AutoUpgrade(cluster, "1.34.2")).To(Succeed())
		Expect(f.Get(cluster).Text("properties.kubernetesVersion")).To(Equal("1.34.2"))
		Expect(f.Get(userPool).At("properties")).
			To(And(HaveKeyWithValue("orchestratorVersion", "1.34"),
				HaveKeyWithValue("currentOrchestratorVersion", "1.34.2")))
		Expect(f.put(cluster, clusterBody())).To(beRefused(400, "OperationNotAllowed"))
	})

	It("has an eTag in newer API versions", func() {
		Expect(f.get(cluster).Body).NotTo(HaveKey("eTag"))
		etag := f.get(cluster + "?api-version=2025-10-02-preview").Body.Text("eTag")
		Expect(f.put(cluster, located(), "If-Match", etag)).To(beAccepted())
		Expect(f.put(cluster, located(), "If-Match", etag)).To(beRefused(412, "PreconditionFailed"))
	})

	It("takes twenty PUTs in a burst, and then one a minute", func() {
		f.Configure(func(o *Options) { o.RateLimits = true })
		for range 20 {
			Expect(f.updateCluster()).To(beAccepted())
		}
		got := f.updateCluster()
		Expect(got).To(beRefused(429, "Throttled"))
		Expect(got.Header.Get("Retry-After")).To(Equal("60"))
		Expect(f.updatePool(userPool)).To(beAccepted())
	})

	It("hands out kubeconfigs, which is no write, for the API server that a test names", func() {
		f.ForgetRequests("")
		config := f.kubeconfig("Admin")
		Expect(config.Text("clusters.0.cluster.server")).
			To(Equal("https://" + f.Get(cluster).Text("properties.fqdn") + ":443"))
		Expect(tls.X509KeyPair(decoded(config.Text("users.0.user.client-certificate-data")),
			decoded(config.Text("users.0.user.client-key-data")))).
			Error().NotTo(HaveOccurred())
		Expect(f.Writes("")).To(BeEmpty())

		f.SetAPIServer(SubscriptionID, APIServer{URL: "https://127.0.0.1:1"})
		f.SetAPIServer(group, APIServer{URL: "https://127.0.0.1:2", CA: []byte("authority"), Token: "local"})
		config = f.kubeconfig("User")
		Expect(config.At("clusters.0.cluster")).
			To(Equal(map[string]any{
				"server": "https://127.0.0.1:2", "certificate-authority-data": encoded("authority"),
			}))
		Expect(config.At("users.0.user")).To(Equal(map[string]any{"token": "local"}))
	})

	It("sends users to Entra, and can do without local accounts", func(ctx context.Context) {
		Expect(f.updateCluster("aadProfile.managed", true, "disableLocalAccounts", true)).To(beAccepted())
		Expect(f.send(http.MethodPost, cluster+"/listClusterAdminCredential", nil)).To(beRefused(400, "BadRequest"))
		user := f.kubeconfig("User").Items("users.0.user")[0]
		Expect(user).To(HaveLen(1))
		Expect(user.At("exec.args")).To(ContainElement(AKSAudience))

		f.SetPrincipal(Principal{ClientID: ClientID, Secrets: []string{"secret"}})
		credential, err := azidentity.NewClientSecretCredential(TenantID, ClientID, "secret",
			&azidentity.ClientSecretCredentialOptions{ClientOptions: azcore.ClientOptions{Transport: f.Client()}})
		Expect(err).NotTo(HaveOccurred())
		forAKS := policy.TokenRequestOptions{Scopes: []string{AKSAudience + "/.default"}}
		token, err := credential.GetToken(ctx, forAKS)
		Expect(err).NotTo(HaveOccurred())
		issued, _ := f.LookUpToken(token.Token)
		Expect(issued.Resource).To(Equal(AKSAudience))
		f.token = token.Token
		Expect(f.get(cluster)).To(beRefused(401, "InvalidAuthenticationTokenAudience"))

		f.SetPrincipal(Principal{ClientID: ClientID, ClusterToken: "fixed"})
		Expect(f.Credential(ClientID).GetToken(ctx, forAKS)).To(HaveField("Token", "fixed"))
	})

	It("has a health that a test can set", func() {
		status := AvailabilityStatuses.ID(cluster, "current")
		Expect(f.get(status).Body.Text("properties.availabilityState")).To(Equal("Available"))
		Expect(f.SetHealth(cluster, Health{State: "Degraded", ReasonType: "Unplanned"})).To(Succeed())
		Expect(f.get(status).Body.At("properties")).
			To(And(HaveKeyWithValue("availabilityState", "Degraded"), HaveKeyWithValue("reasonType", "Unplanned")))
	})

	It("takes extensions and maintenance windows, which go with it", func() {
		extension := ClusterExtensions.ID(cluster, "flux")
		window := MaintenanceConfigurations.ID(cluster, "aksManagedAutoUpgradeSchedule")
		body := properties(Resource{}, "extensionType", "Microsoft.Flux", "configurationProtectedSettings.key", "hush")
		Expect(f.statusOf(f.mustPut(extension, body))).To(Equal("Succeeded"))
		Expect(f.get(extension).Raw).To(And(ContainSubstring("microsoft.flux"), Not(ContainSubstring("hush"))))
		Expect(f.put(extension, properties(body, "version", "1.2.3"))).To(beRefused(400, "InvalidParameter"))
		Expect(f.put(window, properties(Resource{}, "maintenanceWindow.durationHours", 1))).
			To(beRefused(400, "InvalidParameter"))
		daily := func(fields ...any) Resource {
			return properties(properties(Resource{}, "maintenanceWindow.durationHours", 4,
				"maintenanceWindow.schedule.daily.intervalDays", 1), fields...)
		}
		Expect(f.put(window, daily("maintenanceWindow.schedule.weekly.intervalWeeks", 1))).
			To(beRefused(400, "InvalidParameter"))
		Expect(f.put(window, daily("maintenanceWindow.startDate", "2020-01-01"))).To(beRefused(400, "InvalidParameter"))
		Expect(f.put(window, daily()).Status).To(Equal(200))
		Expect(f.delete(cluster)).To(beAccepted())
		Expect(f.List("", ClusterExtensions, MaintenanceConfigurations)).To(BeEmpty())
	})

	It("joins one fleet, whose member outlives it", func() {
		fleet := Fleets.ID(group, "fleet")
		body := properties(Resource{}, "clusterResourceId", cluster)
		member := FleetMembers.ID(fleet, "one")
		Expect(f.put(member, body)).To(beRefused(404, "ParentResourceNotFound"))
		f.mustPut(fleet, located())
		Expect(f.statusOf(f.mustPut(member, body))).To(Equal("Succeeded"))
		Expect(f.put(FleetMembers.ID(fleet, "two"), body)).To(beRefused(409, "Conflict"))
		Expect(f.Delete(cluster)).To(Succeed())
		Expect(f.statusOf(f.delete(member))).To(Equal("Succeeded"))
	})
})

var _ = It("An identity takes one federated credential for an issuer and a subject", func() {
	f := withNetwork(Options{})
	identity := UserAssignedIdentities.ID(group, "workload")
	f.mustPut(identity, located())
	body := properties(Resource{}, "issuer", "https://issuer.invalid/", "subject", "system:serviceaccount:a:b")
	Expect(f.put(FederatedCredentials.ID(identity, "first"), body)).To(beRefused(400, "BadRequest"))
	properties(body, "audiences", []string{"api://AzureADTokenExchange"})
	Expect(f.put(FederatedCredentials.ID(identity, "first"), body).Status).To(Equal(201))
	Expect(f.put(FederatedCredentials.ID(identity, "second"), body)).To(beRefused(409, "Conflict"))
})
