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
	return properties(properties(located("identity.type", "SystemAssigned"), "dnsPrefix", "aks", "kubernetesVersion", "1.33.2",
		"networkProfile.serviceCidr", "172.16.0.0/16", "networkProfile.dnsServiceIP", "172.16.0.10",
		"agentPoolProfiles", []any{named("system", "mode", "System", "count", 1, "vmSize", SizeDefault, "vnetSubnetID", subnet)}), changes...)
}

func poolBody(changes ...any) Resource {
	return properties(properties(Resource{}, "count", 2, "vmSize", SizeDefault, "vnetSubnetID", subnet), changes...)
}

func (w *world) updateCluster(changes ...any) response {
	GinkgoHelper()
	return w.put(cluster, properties(located(), changes...))
}

func (w *world) updatePool(id string, changes ...any) response {
	GinkgoHelper()
	return w.put(id, properties(Resource{}, changes...))
}

func (w *world) kubeconfig(account string) Resource {
	GinkgoHelper()
	got := w.send(http.MethodPost, cluster+"/listCluster"+account+"Credential", nil)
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
	var w *world
	BeforeEach(func() { w = withNetwork(Options{}) })

	It("makes a node resource group, and shows its identity and credentials only at the end", func() {
		hold := w.Hold(Match{})
		Expect(w.mustPut(cluster, clusterBody()).Body.At("properties.identityProfile")).To(BeNil())
		Expect(w.send(http.MethodPost, cluster+"/listClusterAdminCredential", nil)).To(beRefused(400, "BadRequest"))
		hold.Lift()
		Expect(w.NodeGroup(cluster)).To(Equal(nodeGroup))
		Expect(w.Exists(w.Get(cluster).Text("properties.identityProfile.kubeletidentity.resourceId"))).To(BeTrue())
		Expect(w.Exists(BackendPools.ID(LoadBalancers.ID(nodeGroup, "kubernetes"), "aksOutboundBackendPool"))).To(BeTrue())
		sets := w.get(nodeGroup + "/providers/" + string(ScaleSets)).Body.Items("value")
		Expect(ids(sets)).To(Equal([]string{w.ScaleSetOf(systemPool)}))
		Expect(sets[0].Tags()).To(HaveKeyWithValue("aks-managed-poolName", "system"))
		Expect(w.Instances(sets[0].ID())).To(ConsistOf(HaveField("Booted", true)))
	})

	It("replaces the nodes of a failed creation when it is sent again", func() {
		w.FailOperations(Match{Times: 1}, AllocationFailed())
		Expect(w.statusOf(w.mustPut(cluster, clusterBody()))).To(Equal("Failed"))
		Expect(w.Get(systemPool).State()).To(Equal("Failed"))
		Expect(w.statusOf(w.mustPut(cluster, clusterBody()))).To(Equal("Succeeded"))
		Expect(w.Instances(w.ScaleSetOf(systemPool))).To(ConsistOf(HaveField("Booted", true)))
	})

	It("gives a private cluster a private name, and a public one unless told not to", func() {
		got := w.mustPut(cluster, clusterBody("apiServerAccessProfile.enablePrivateCluster", true, "oidcIssuerProfile.enabled", true)).Body
		Expect(got.Text("properties.privateFQDN")).To(ContainSubstring(".privatelink.westus2."))
		Expect(got.Text("properties.fqdn")).To(ContainSubstring(".hcp.westus2."))
		Expect(got.Text("properties.oidcIssuerProfile.issuerURL")).To(ContainSubstring(TenantID))
		Expect(w.updateCluster("apiServerAccessProfile.enablePrivateClusterPublicFQDN", false).Body.At("properties")).
			To(And(HaveKey("privateFQDN"), Not(HaveKey("fqdn"))))
		Expect(w.updateCluster("oidcIssuerProfile.enabled", false)).To(beRefused(400, "OIDCIssuerFeatureCannotBeDisabled"))
	})

	It("takes a kubelet identity that exists, beside a user-assigned one of its own", func() {
		identity := UserAssignedIdentities.ID(group, "kubelet")
		body := clusterBody("identityProfile.kubeletidentity.resourceId", identity)
		Expect(w.put(cluster, body)).To(beRefused(400, "InvalidParameter"))
		client := w.mustPut(identity, located()).Body.Text("properties.clientId")
		Expect(w.put(cluster, body).Status).To(Equal(400))
		w.mustPut(cluster, with(body, "identity", Resource{"type": "UserAssigned", "userAssignedIdentities": Resource{identity: Resource{}}}))
		Expect(w.Get(cluster).Text("properties.identityProfile.kubeletidentity.clientId")).To(Equal(client))
	})

	It("can be seeded from what was read, nodes and all", func() {
		w.mustPut(cluster, clusterBody())
		w.mustPut(userPool, poolBody())
		other := withNetwork(Options{})
		Expect(other.Seed(w.get(cluster).Body, w.get(systemPool).Body)).To(Succeed())
		Expect(other.get(cluster).Body).To(Equal(w.get(cluster).Body))
		Expect(other.Instances(other.ScaleSetOf(userPool))).To(HaveLen(2))
	})

	DescribeTable("is refused, unwrapped and without a trace, with", func(code string, changes ...any) {
		before := w.Snapshot("")
		got := w.put(cluster, clusterBody(changes...))
		Expect(got).To(beRefused(400, code))
		Expect(got.Body).NotTo(HaveKey("error"))
		Expect(w.Snapshot("").Diff(before)).To(BeEmpty())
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
	var w *world
	BeforeEach(func() {
		w = withNetwork(Options{})
		w.mustPut(cluster, clusterBody())
		w.mustPut(userPool, poolBody())
	})

	It("keeps what an update leaves out, and clears what is given empty", func() {
		const ranges = "apiServerAccessProfile.authorizedIPRanges"
		w.mustPut(cluster, properties(located("tags.a", "1"), ranges, []string{"192.0.2.0/24"},
			"addonProfiles.azurepolicy", Resource{"enabled": true, "config": Resource{"a": "1"}}))
		Expect(w.updatePool(userPool, "nodeLabels.a", "1", "nodeTaints", []string{"a=b:NoSchedule"}, "tags.a", "1")).To(beAccepted())
		before := w.Snapshot("")
		w.mustPut(cluster, clusterBody())
		w.mustPut(cluster, w.get(cluster).Body)
		w.mustPut(userPool, poolBody("osDiskSizeGB", 0))
		Expect(w.Snapshot("").Diff(before)).To(BeEmpty())

		Expect(w.updatePool(userPool, "nodeLabels.b", "2").Body.At("properties.nodeLabels")).To(Equal(map[string]any{"b": "2"}))
		w.mustPut(cluster, properties(located("tags", Resource{}), ranges, []string{}, "addonProfiles.azurepolicy.config", Resource{}))
		Expect(w.updatePool(userPool, "nodeLabels", Resource{}, "nodeTaints", []string{}, "tags", Resource{})).To(beAccepted())
		Expect(w.get(cluster).Raw).NotTo(MatchRegexp(`"(tags|nodeLabels|nodeTaints|authorizedIPRanges|config)"`))
		Expect(w.Get(cluster).At("properties.addonProfiles.azurepolicy")).To(And(HaveKeyWithValue("enabled", true), HaveKey("identity")))
	})

	It("runs one operation at a time, though it is Succeeded while a pool is busy", func() {
		finish, err := w.UpdateSlowly(userPool)
		Expect(err).NotTo(HaveOccurred())
		Expect(w.Get(cluster).State()).To(Equal("Succeeded"))
		for _, got := range []response{w.updateCluster(), w.updatePool(systemPool), w.delete(userPool)} {
			Expect(got).To(beRefused(409, "OperationNotAllowed"))
		}
		w.Configure(func(o *Options) {
			o.Variants.BusyClustersMismatchETags, o.Variants.BusyClustersRefuseDeletion = true, true
		})
		Expect(w.delete(cluster)).To(beRefused(409, "EtagMismatch"))
		finish()
		Expect(w.updateCluster()).To(beAccepted())
	})

	It("can be deleted while it is busy, takes no pool write meanwhile, and takes its node resource group along", func() {
		Expect(w.delete(systemPool)).To(beRefused(400, "OperationNotAllowed"))
		Expect(w.updatePool(systemPool, "mode", "User")).To(beRefused(400, "OperationNotAllowed"))
		w.Delay(Match{}, time.Minute)
		scaling := w.updatePool(userPool, "count", 3)
		Expect(w.delete(cluster)).To(beAccepted())
		Expect(w.statusOf(scaling)).To(Equal("Canceled"))
		Expect(w.Get(userPool).State()).To(Equal("Deleting"))
		Expect(w.delete(userPool)).To(beRefused(409, "OperationNotAllowed"))
		Expect(w.put(AgentPools.ID(cluster, "more"), poolBody())).To(beRefused(409, "OperationNotAllowed"))
		Expect(w.delete(subnet)).To(beRefused(400, "InUseSubnetCannotBeDeleted"))
		w.clock.Step(time.Minute)
		Expect(ids(w.List(""))).To(ConsistOf(group, vnet, subnet))
		Expect(w.get(userPool)).To(beRefused(404, "ParentResourceNotFound"))
		Expect(w.Running("")).To(BeEmpty())
	})

	It("goes with its group", func() {
		Expect(w.Delete(group)).To(Succeed())
		Expect(w.List("")).To(BeEmpty())
	})

	It("lets a system pool go, with its scale set, once there is another", func() {
		set := w.ScaleSetOf(systemPool)
		Expect(w.updatePool(userPool, "mode", "System")).To(beAccepted())
		Expect(w.delete(systemPool)).To(beAccepted())
		Expect(w.Exists(set)).To(BeFalse())
		Expect(w.put(cluster, clusterBody())).To(beRefused(400, "BadRequest"), "a cluster's PUT adds no pool")
	})

	It("has as many nodes as a pool's count, whoever changes which", func() {
		set := w.ScaleSetOf(userPool)
		Expect(w.updatePool(userPool, "count", 3, "enableAutoScaling", true, "minCount", 0, "maxCount", 9).Body.State()).To(Equal("Scaling"))
		Expect(w.Instances(set)).To(HaveLen(3))
		Expect(w.Autoscale(userPool, 5)).To(Succeed())
		Expect(w.Instances(set)).To(HaveLen(5))
		Expect(w.Delete(w.Instances(set)[0].ID)).To(Succeed())
		Expect(w.updatePool(userPool, "enableAutoScaling", false).Body.At("properties")).
			To(And(HaveKeyWithValue("count", 4.0), Not(HaveKey("minCount"))))
	})

	It("adds a label and a taint to a spot pool", func() {
		got := w.mustPut(AgentPools.ID(cluster, "spot"), poolBody("scaleSetPriority", "Spot", "nodeTaints", []string{})).Body
		Expect(got.At("properties.nodeLabels")).To(HaveKeyWithValue("kubernetes.azure.com/scalesetpriority", "spot"))
		Expect(got.At("properties.nodeTaints")).To(ConsistOf("kubernetes.azure.com/scalesetpriority=spot:NoSchedule"))
	})

	DescribeTable("refuses a change to", func(id, code string, changes ...any) {
		before := w.Snapshot("")
		Expect(w.put(id, properties(located(), changes...))).To(beRefused(400, code))
		Expect(w.Snapshot("").Diff(before)).To(BeEmpty())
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
		Entry("a pool ahead of the control plane", userPool, "NodePoolMcVersionIncompatible", "orchestratorVersion", "1.33.3"),
	)

	It("upgrades its control plane alone, until a pool trails by three minor versions", func() {
		Expect(w.updateCluster("kubernetesVersion", "1.33").Body.Text("properties.currentKubernetesVersion")).To(Equal("1.33.2"))
		for _, minor := range []string{"1.34", "1.35", "1.36"} {
			got := w.updateCluster("kubernetesVersion", minor).Body
			Expect([]string{got.State(), got.Text("properties.currentKubernetesVersion")}).To(Equal([]string{"Upgrading", minor + ".5"}))
		}
		Expect(w.updateCluster("kubernetesVersion", "1.37")).To(beRefused(400, "NodePoolMcVersionIncompatible"))
		Expect(w.Get(userPool).Text("properties.currentOrchestratorVersion")).To(Equal("1.33.2"))
		Expect(w.updatePool(userPool, "orchestratorVersion", "1.36").Body.Text("properties.currentOrchestratorVersion")).To(Equal("1.36.5"))
	})

	It("offers only the versions that the options list, and goes on running another", func() {
		w.Configure(func(o *Options) { o.KubernetesVersions = []string{"1.34.1", "1.34.3"} })
		Expect(w.updateCluster()).To(beAccepted())
		Expect(w.updateCluster("kubernetesVersion", "1.34.2")).To(beRefused(400, "K8sVersionNotSupported"))
		Expect(w.updateCluster("kubernetesVersion", "1.34").Body.Text("properties.currentKubernetesVersion")).To(Equal("1.34.3"))
	})

	It("upgrades by itself, after which the old version is a downgrade", func() {
		Expect(w.updatePool(userPool, "orchestratorVersion", "1.33")).To(beAccepted())
		Expect(w.AutoUpgrade(cluster, "1.34.2")).To(Succeed())
		Expect(w.Get(cluster).Text("properties.kubernetesVersion")).To(Equal("1.34.2"))
		Expect(w.Get(userPool).At("properties")).
			To(And(HaveKeyWithValue("orchestratorVersion", "1.34"), HaveKeyWithValue("currentOrchestratorVersion", "1.34.2")))
		Expect(w.put(cluster, clusterBody())).To(beRefused(400, "OperationNotAllowed"))
	})

	It("has an eTag in newer API versions", func() {
		Expect(w.get(cluster).Body).NotTo(HaveKey("eTag"))
		etag := w.get(cluster + "?api-version=2025-10-02-preview").Body.Text("eTag")
		Expect(w.put(cluster, located(), "If-Match", etag)).To(beAccepted())
		Expect(w.put(cluster, located(), "If-Match", etag)).To(beRefused(412, "PreconditionFailed"))
	})

	It("takes twenty PUTs in a burst, and then one a minute", func() {
		w.Configure(func(o *Options) { o.RateLimits = true })
		for range 20 {
			Expect(w.updateCluster()).To(beAccepted())
		}
		got := w.updateCluster()
		Expect(got).To(beRefused(429, "Throttled"))
		Expect(got.Header.Get("Retry-After")).To(Equal("60"))
		Expect(w.updatePool(userPool)).To(beAccepted())
	})

	It("hands out kubeconfigs, which is no write, for the API server that a test names", func() {
		w.ForgetRequests("")
		config := w.kubeconfig("Admin")
		Expect(config.Text("clusters.0.cluster.server")).To(Equal("https://" + w.Get(cluster).Text("properties.fqdn") + ":443"))
		Expect(tls.X509KeyPair(decoded(config.Text("users.0.user.client-certificate-data")), decoded(config.Text("users.0.user.client-key-data")))).
			Error().NotTo(HaveOccurred())
		Expect(w.Writes("")).To(BeEmpty())

		w.SetAPIServer(SubscriptionID, APIServer{URL: "https://127.0.0.1:1"})
		w.SetAPIServer(group, APIServer{URL: "https://127.0.0.1:2", CA: []byte("authority"), Token: "local"})
		config = w.kubeconfig("User")
		Expect(config.At("clusters.0.cluster")).To(Equal(map[string]any{"server": "https://127.0.0.1:2", "certificate-authority-data": encoded("authority")}))
		Expect(config.At("users.0.user")).To(Equal(map[string]any{"token": "local"}))
	})

	It("sends users to Entra, and can do without local accounts", func(ctx context.Context) {
		Expect(w.updateCluster("aadProfile.managed", true, "disableLocalAccounts", true)).To(beAccepted())
		Expect(w.send(http.MethodPost, cluster+"/listClusterAdminCredential", nil)).To(beRefused(400, "BadRequest"))
		user := w.kubeconfig("User").Items("users.0.user")[0]
		Expect(user).To(HaveLen(1))
		Expect(user.At("exec.args")).To(ContainElement(AKSAudience))

		w.SetPrincipal(Principal{ClientID: ClientID, Secrets: []string{"secret"}})
		credential, err := azidentity.NewClientSecretCredential(TenantID, ClientID, "secret",
			&azidentity.ClientSecretCredentialOptions{ClientOptions: azcore.ClientOptions{Transport: w.Client()}})
		Expect(err).NotTo(HaveOccurred())
		forAKS := policy.TokenRequestOptions{Scopes: []string{AKSAudience + "/.default"}}
		token, err := credential.GetToken(ctx, forAKS)
		Expect(err).NotTo(HaveOccurred())
		issued, _ := w.LookUpToken(token.Token)
		Expect(issued.Resource).To(Equal(AKSAudience))
		w.token = token.Token
		Expect(w.get(cluster)).To(beRefused(401, "InvalidAuthenticationTokenAudience"))

		w.SetPrincipal(Principal{ClientID: ClientID, ClusterToken: "fixed"})
		Expect(w.Credential(ClientID).GetToken(ctx, forAKS)).To(HaveField("Token", "fixed"))
	})

	It("has a health that a test can set", func() {
		status := AvailabilityStatuses.ID(cluster, "current")
		Expect(w.get(status).Body.Text("properties.availabilityState")).To(Equal("Available"))
		Expect(w.SetHealth(cluster, Health{State: "Degraded", ReasonType: "Unplanned"})).To(Succeed())
		Expect(w.get(status).Body.At("properties")).To(And(HaveKeyWithValue("availabilityState", "Degraded"), HaveKeyWithValue("reasonType", "Unplanned")))
	})

	It("takes extensions and maintenance windows, which go with it", func() {
		extension, window := ClusterExtensions.ID(cluster, "flux"), MaintenanceConfigurations.ID(cluster, "aksManagedAutoUpgradeSchedule")
		body := properties(Resource{}, "extensionType", "Microsoft.Flux", "configurationProtectedSettings.key", "hush")
		Expect(w.statusOf(w.mustPut(extension, body))).To(Equal("Succeeded"))
		Expect(w.get(extension).Raw).To(And(ContainSubstring("microsoft.flux"), Not(ContainSubstring("hush"))))
		Expect(w.put(extension, properties(body, "version", "1.2.3"))).To(beRefused(400, "InvalidParameter"))
		Expect(w.put(window, properties(Resource{}, "maintenanceWindow.durationHours", 1))).To(beRefused(400, "InvalidParameter"))
		Expect(w.put(window, properties(Resource{}, "maintenanceWindow.durationHours", 4)).Status).To(Equal(200))
		Expect(w.delete(cluster)).To(beAccepted())
		Expect(w.List("", ClusterExtensions, MaintenanceConfigurations)).To(BeEmpty())
	})

	It("joins one fleet, whose member outlives it", func() {
		fleet, body := Fleets.ID(group, "fleet"), properties(Resource{}, "clusterResourceId", cluster)
		member := FleetMembers.ID(fleet, "one")
		Expect(w.put(member, body)).To(beRefused(404, "ParentResourceNotFound"))
		w.mustPut(fleet, located())
		Expect(w.statusOf(w.mustPut(member, body))).To(Equal("Succeeded"))
		Expect(w.put(FleetMembers.ID(fleet, "two"), body)).To(beRefused(409, "Conflict"))
		Expect(w.Delete(cluster)).To(Succeed())
		Expect(w.statusOf(w.delete(member))).To(Equal("Succeeded"))
	})
})

var _ = It("An identity takes one federated credential for an issuer and a subject", func() {
	w, identity := withNetwork(Options{}), UserAssignedIdentities.ID(group, "workload")
	w.mustPut(identity, located())
	body := properties(Resource{}, "issuer", "https://issuer.invalid/", "subject", "system:serviceaccount:a:b")
	Expect(w.put(FederatedCredentials.ID(identity, "first"), body)).To(beRefused(400, "BadRequest"))
	properties(body, "audiences", []string{"api://AzureADTokenExchange"})
	Expect(w.put(FederatedCredentials.ID(identity, "first"), body).Status).To(Equal(201))
	Expect(w.put(FederatedCredentials.ID(identity, "second"), body)).To(beRefused(409, "Conflict"))
})
