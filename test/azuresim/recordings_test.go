package azuresim_test

import (
	"net/http"
	"path"
	"strings"

	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

// recording says how a file is replayed, and where the simulator departs from it on purpose.
type recording struct {
	options Options
	// before supplies, ahead of an exchange, what happened in Azure and was cut from the file.
	before map[int]step
	// skip has the reasons for which exchanges are not sent.
	skip map[int]string
	// differs has the reasons for differences, by a pattern for the line that reports them.
	differs map[string]string
}

type step func(r *replay, e exchange)

var notReplayed = map[string]string{
	`^skus$`: "the catalogue is the simulator's own; a spec compares its fields",
}

var everywhere = map[string]string{
	`adds \S*\.(privateEndpointVNetPolicies|ddosSettings|disableTcpStateTracking|allowPort25Out|auxiliaryMode|` +
		`auxiliarySku|defaultOutboundConnectivityEnabled|kind)$`: newestFields,
}

const (
	noRetryAfter  = `adds header Retry-After`
	newestFields  = "every API version gets the fields of the newest"
	emptiesEchoed = "Azure sometimes echoes an empty map while the operation runs, and drops it afterwards"
	stripped      = "the source of the recording dropped this header"
	raced         = "it lost a race to the next request, which the recording lists after it"
)

func sibling(e exchange, t Type, name string) string { return t.ID(e.group(), name) }

func seedNetwork(r *replay, subnetID, location, prefix string) {
	r.seed(with(networkBody("10.0.0.0/8"), "id", path.Dir(path.Dir(subnetID)), "location", location),
		with(subnetBody(prefix), "id", subnetID))
}

func seedItself(r *replay, e exchange) {
	r.seed(Resource{"id": e.path(), "location": e.sent()["location"]})
}

func seedParent(r *replay, e exchange) {
	r.seed(with(networkBody("10.0.0.0/16"), "id", path.Dir(path.Dir(e.path())), "location", e.sent()["location"]))
}

func eraseParent(r *replay, e exchange) {
	Expect(r.DetachAndDelete(path.Dir(path.Dir(e.path())))).To(Succeed())
}

func endOf(index int) step { return func(r *replay, _ exchange) { r.end(r.exchanges[index].path()) } }

func inject(err Error) step { return func(r *replay, _ exchange) { r.Refuse(Match{Times: 1}, err) } }

// busyWith starts an operation on a resource that only the end of the replay ends.
func busyWith(r *replay, id string, body Resource) {
	r.byID[id] = r.Hold(Match{ID: id, Times: 1})
	r.mustPut(id, body)
}

// startAtContent passes over the empty page with which the simulator starts a list.
func startAtContent(r *replay, e exchange) {
	r.urls[e.path()] = r.get(e.URL).Body.Text("nextLink")
	r.byURL[e.path()] = r.Hold(Match{Name: "nothing"})
}

func followLink(r *replay, e exchange) {
	r.urls[e.path()] = r.get(r.urls[e.path()]).Body.Text("nextLink")
}

// seedNetworkOf seeds the subnet and the parts of a load balancer that a scale set's model uses.
func seedNetworkOf(r *replay, set Resource) {
	location := set.Text("location")
	seedNetwork(r, set.Text(modelIP+"subnet.id"), location, "10.0.0.0/24")
	for _, pool := range append(set.Items(modelIP+"loadBalancerBackendAddressPools"),
		set.Items(modelIP+"loadBalancerInboundNatPools")...) {
		r.seed(Resource{"id": pool.ID(), "location": location})
	}
}

var olderSizes = []VMSize{
	{Name: "Standard_DS1_v2", VCPUs: 1, MemoryGB: 3.5}, {Name: "Standard_DS2_v2", VCPUs: 2, MemoryGB: 7},
}

var recordings = map[string]recording{
	"vmss": {
		options: Options{PolicyTags: map[string]string{
			"azsecpack": "nonprod", "platformsettings.host_environment.service.platform_optedin_for_rootcerts": "true",
		}},
		before: map[int]step{1: func(r *replay, e exchange) {
			seedNetworkOf(r, e.sent())
			r.Configure(func(o *Options) { o.PolicyExtensions = e.got().Items(modelExtensions) })
		}},
		skip: map[int]string{
			9: "extensions are modelled only as a part of the profile", 10: "the same", 11: "the same", 12: "the same",
			13: "the same", 14: "the same", 15: "the same", 16: "the same",
		},
		differs: map[string]string{
			`adds \S*\.timeCreated$`: newestFields,
			`^17: lacks .identity$`:  "a policy added it meanwhile",
		},
	},
	"vmss-instance": {
		before: map[int]step{0: func(r *replay, e exchange) { seedNetworkOf(r, e.sent()) }},
		differs: map[string]string{
			noRetryAfter: stripped,
			`^3: \w+ .(hyperVGeneration|osName|osVersion|vmAgent.vmAgentVersion)`: "guests and images are not modelled",
		},
	},
	"vmss-scale": {
		options: Options{VMSizes: olderSizes},
		before: map[int]step{0: func(r *replay, e exchange) {
			seedNetworkOf(r, e.got())
			seeds := []Resource{e.got()}
			for _, instance := range r.exchanges[1].got().Items("value") {
				seeds = append(seeds, Resource{"id": instance.ID()})
			}
			r.seed(seeds...)
		}},
		differs: map[string]string{
			noRetryAfter: stripped,
			`adds \S*\.(orchestrationMode|platformFaultDomainCount|timeCreated|osType|vmSize|` +
				`resilientVMDeletionStatus)$`: newestFields,
			`lacks \S*\.patchSettings$`: "the newer recording of an instance has none",
			`^1: has .value\[0\].properties.provisioningState`: "an instance is Updating only when a request or a " +
				"test makes it so",
		},
	},
	"aks-cluster-create": {
		options: Options{KubernetesVersions: []string{"1.29.14", "1.30.8", "1.30.9"}, EmptyPages: true},
		before: map[int]step{0: func(_ *replay, e exchange) {
			e.sent().Set("properties.kubernetesVersion", "1.30") // the default of its day
		}, 7: startAtContent, 8: followLink},
		differs: map[string]string{
			`adds \S*\.(sshAccess|maxUnavailable|bootstrapProfile|nodeProvisioningProfile|` +
				`enableAutoScaling)$`: newestFields,
			`^[04]: lacks \S*\.nodeLabels$`: emptiesEchoed,
		},
	},
	"aks-cluster-update": {
		options: Options{VMSizes: olderSizes},
		before:  map[int]step{0: func(r *replay, e exchange) { r.seed(e.got()) }},
		differs: map[string]string{
			`^(1|8|15): lacks \S*\.(nodeLabels|tags)$`: emptiesEchoed,
			`^1[78]: has .status`: "each poll shows the next stage; " +
				"in Azure one can pass between two polls",
		},
	},
	"aks-agent-pool": {
		options: Options{VMSizes: olderSizes},
		before: map[int]step{0: func(r *replay, _ exchange) {
			r.seed(r.exchanges[7].got())
			Expect(r.Delete(r.exchanges[0].path())).To(Succeed())
		}},
	},
	"aks-agent-pool-scale": {
		options: Options{VMSizes: olderSizes},
		before: map[int]step{0: func(r *replay, e exchange) {
			r.seed(with(Resource{"id": path.Dir(e.path())}, "properties.kubernetesVersion", "1.17.13"))
			r.seed(e.got().Items("value")...)
		}},
		skip: map[int]string{6: "upgrade profiles are not modelled", 7: "the same"},
		differs: map[string]string{
			`adds \S*\.(currentOrchestratorVersion|enableAutoScaling|enableFIPS|kubeletDiskType|osSKU|scaleDownMode|` +
				`securityProfile|upgradeSettings\S*)$`: newestFields,
			`^0: lacks \S*\.nodeLabels$`: "in 2020 Azure still echoed an empty map",
		},
	},
	"resource-group":   {},
	"vnet-subnet":      {},
	"vnet-peering":     {},
	"public-ip":        {},
	"availability-set": {},
	"load-balancer":    {},
	"tags":             {},
	"disk": {
		differs: map[string]string{
			`^[03]: adds `:              "the first reply already has the defaults that Azure adds a moment later",
			`lacks .properties.tier$`:   "performance tiers are not modelled",
			`^[14]: lacks .properties$`: "the operation's copy of the disk is left out; clients read the disk",
		},
	},
	"nat-gateway":       {before: map[int]step{2: endOf(0)}},
	"vnet-reput-in-use": {options: Options{Variants: Variants{AcceptUnreadyReferences: true}}},
	"vm": {
		options: Options{Variants: Variants{AcceptUnreadyReferences: true}},
		differs: map[string]string{
			`^(16|20|24): ` + noRetryAfter: "every poll of a running operation says when to come back",
		},
	},
	"nsg":     {before: map[int]step{7: endOf(6)}},
	"bastion": {before: map[int]step{21: eraseParent}},
	"private-dns": {
		differs: map[string]string{`lacks .properties.internalId$`: "an opaque value that nothing reads"},
	},
	"nic": {
		options: Options{Variants: Variants{NICDeletesAnswer200: true}},
		differs: map[string]string{noRetryAfter: stripped},
	},
	"load-balancer-backend-pool": {
		differs: map[string]string{noRetryAfter: stripped},
	},
	"route-table": {
		skip:   map[int]string{4: raced, 14: raced},
		before: map[int]step{6: endOf(5), 16: endOf(15)},
	},
	"private-endpoint": {
		differs: map[string]string{
			`has .properties.networkInterfaces\[0\].id`: "the NIC's name is random",
			`lacks .properties.customDnsConfigs\[0\]`: "the service behind the endpoint, which has the names, " +
				"is not modelled",
		},
		before: map[int]step{32: eraseParent},
		skip:   map[int]string{11: "the NIC's name is random", 14: "the NIC's name is random"},
	},
	"private-dns-errors": {
		before:  map[int]step{8: eraseParent},
		differs: map[string]string{noRetryAfter: stripped},
	},
	"vm-etag": {
		differs: map[string]string{noRetryAfter: stripped},
		options: Options{Variants: Variants{UnannouncedVMUpdates: true}},
		before: map[int]step{0: func(r *replay, e exchange) {
			seedNetwork(r, e.sent().Text(configuration+"subnet.id"), "eastus2", "10.1.0.0/24")
		}},
	},
	"role-assignment": {before: map[int]step{4: func(_ *replay, e exchange) {
		e.sent().Set("properties.principalType", "ServicePrincipal") // the recorded principal is not the simulator's
	}}},
	"paging": {
		options: Options{EmptyPages: true},
		before: map[int]step{0: func(r *replay, e exchange) {
			r.seed(e.got().Items("value")...)
			startAtContent(r, e)
		}, 1: followLink},
	},
	"errors-etag": {before: map[int]step{0: seedItself, 1: seedItself, 2: seedItself, 3: seedItself, 4: seedItself}},
	"errors-not-found": {
		before: map[int]step{2: seedParent, 3: func(r *replay, e exchange) {
			r.seed(Resource{"id": e.path()})
			Expect(r.delete(e.path())).To(beAccepted())
		}},
		skip: map[int]string{
			6: "AKS's own 404, in the moment before Resource Manager learns of a deletion, is not modelled",
		},
	},
	"errors-in-use": {before: map[int]step{0: func(r *replay, _ exchange) {
		machine := r.exchanges[0].got()
		adapter := r.exchanges[1].got()
		address := r.exchanges[2].got()
		// The source masked the group in one only.
		machine.Set("properties.storageProfile.osDisk.managedDisk.id", r.exchanges[3].path())
		seedNetwork(r, adapter.Text(configuration+"subnet.id"), "southcentralus", "10.0.0.0/24")
		r.seed(machine, adapter, address, Resource{"id": adapter.Text("properties.networkSecurityGroup.id")})
	}, 13: endOf(12)}, differs: map[string]string{
		noRetryAfter:    stripped,
		`^[012]: adds `: newestFields,
		`^0: has .properties.instanceView.(vmAgent|hyperVGeneration)`: "guests and images are not modelled: " +
			"the agent is always ready",
	}},
	"errors-references": {before: map[int]step{
		0: func(r *replay, e exchange) {
			r.seed(with(networkBody("10.0.0.0/16"), "id", path.Dir(path.Dir(e.path())), "location", "westeurope"))
		},
		5: func(r *replay, e exchange) {
			seedParent(r, e)
			other := sibling(e, VirtualNetworks, "other")
			r.seed(with(networkBody("10.1.0.0/16"), "id", other))
			busyWith(r, Peerings.ID(path.Dir(path.Dir(e.path())), "other"),
				with(Resource{}, "properties.remoteVirtualNetwork.id", other))
		},
		7: func(r *replay, e exchange) {
			seedParent(r, e)
			remote := e.sent().Text("properties.remoteVirtualNetwork.id")
			r.seed(with(networkBody("10.1.0.0/16"), "id", remote))
			busyWith(r, Subnets.ID(remote, "other"), subnetBody("10.1.0.0/24"))
		},
	},
		differs: map[string]string{
			`^8: lacks .error.details\[0\]`: "a missing reference is always reported as in exchange 6",
		}},
	"errors-access": {
		before: map[int]step{
			0: func(r *replay, e exchange) {
				r.exchanges[0].URL = strings.ReplaceAll(e.URL, "%2F", "/")
				inject(MissingRole())(r, e)
			},
			1: func(r *replay, e exchange) {
				e.sent().Set("properties.principalType", "ServicePrincipal")
				r.seed(Resource{"id": path.Dir(e.path()) + "/earlier", "properties": e.sent()["properties"]})
			},
			2: inject(ProviderNotRegistered("Microsoft.DevTestLab")),
		},
		skip: map[int]string{
			3: "registering a provider is not modelled: lift the fault", 4: "schedules are not modelled",
		},
	},
	"errors-operation": {before: map[int]step{
		0: func(r *replay, e exchange) {
			r.seed(Resource{"id": e.path(), "location": "eastus", "properties": e.sent()["properties"]})
			r.FailOperations(Match{Method: http.MethodPut, Times: 1}, ExtensionFailed())
		},
		2: inject(ServerTimeout()), 3: inject(GatewayTimeout()), 4: inject(HTMLError()),
	}, differs: map[string]string{`^4: has  = "<html>`: "the page is the simulator's own"}},
}
