package azuresim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// ManagedClusters are AKS clusters.
const ManagedClusters Type = "Microsoft.ContainerService/managedClusters"

const (
	clusterVersion        = "properties.kubernetesVersion"
	currentClusterVersion = "properties.currentKubernetesVersion"
	poolProfiles          = "properties.agentPoolProfiles"
	nodeGroupName         = "properties.nodeResourceGroup"
	clusterNetwork        = "properties.networkProfile"
	clusterBalancer       = clusterNetwork + ".loadBalancerProfile"
	clusterGateway        = clusterNetwork + ".natGatewayProfile"
	outboundType          = clusterNetwork + ".outboundType"
	apiServerAccess       = "properties.apiServerAccessProfile"
	addOns                = "properties.addonProfiles"
	oidcIssuer            = "properties.oidcIssuerProfile"
	kubeletIdentity       = "properties.identityProfile.kubeletidentity"

	// aksDomain stands for azmk8s.io. It is reserved, so a client that dials a cluster's name reaches nothing.
	aksDomain = "azmk8s.invalid"
)

// outboundSources are the ways in which a cluster's load balancer gets its addresses. It has one of them.
var outboundSources = []string{"managedOutboundIPs", "outboundIPs", "outboundIPPrefixes"}

func init() { register(managedClusterTypes) }

func managedClusterTypes() []*resourceType {
	return []*resourceType{{
		name: ManagedClusters, provider: containerService, protocol: aksProtocol, tracked: true,
		names: regexp.MustCompile(`^[a-zA-Z0-9]([\w-]{0,61}[a-zA-Z0-9])?$`),
		defaults: Resource{
			"kind": "Base", "sku.name": "Base", "sku.tier": "Free",
			"properties.powerState.code": "Running", "properties.enableRBAC": true, "properties.maxAgentPools": 100,
			"properties.supportPlan":                               "KubernetesOfficial",
			"properties.autoUpgradeProfile.nodeOSUpgradeChannel":   "NodeImage",
			"properties.securityProfile":                           Resource{},
			"properties.workloadAutoScalerProfile":                 Resource{},
			oidcIssuer + ".enabled":                                false,
			"properties.storageProfile.diskCSIDriver.enabled":      true,
			"properties.storageProfile.fileCSIDriver.enabled":      true,
			"properties.storageProfile.snapshotController.enabled": true,
			"properties.metricsProfile.costAnalysis.enabled":       false,
			"properties.nodeProvisioningProfile.mode":              "Manual",
			"properties.nodeProvisioningProfile.defaultNodePools":  "Auto",
			"properties.bootstrapProfile.artifactSource":           "Direct",
		},
		generated: []string{
			currentClusterVersion,
			"properties.fqdn",
			"properties.privateFQDN",
			"properties.azurePortalFQDN",
			"properties.resourceUID",
			oidcIssuer + ".issuerURL", clusterBalancer + ".effectiveOutboundIPs",
		},
		derived:   []string{"eTag"},
		writeOnly: []string{"properties.windowsProfile.adminPassword", "properties.servicePrincipalProfile.secret"},
		merge:     mergeCluster,
		complete:  completeCluster,
		check:     checkCluster,
		carryOut:  carryOutCluster,
		succeeded: reportNodeGroup,
		render:    renderCluster,
		actions: map[string]action{
			"listclusteradmincredential": listAdminCredential, "listclusterusercredential": listUserCredential,
		},
		deleting: func(_ *Simulator, _ *resource, op *operation) {
			op.remark = refusal(0, "NotLatestOperation", "Expected goal state for managed cluster not saved yet.")
		},
		removed: func(s *Simulator, r *resource, by author) {
			if group := s.find(nodeGroupOf(r)); group != nil {
				s.remove(group, by)
			}
		},
		etag: func(_ *Simulator, r *resource, v view) string { return aksETag(r.stamp, v) },
	}, agentPoolType()}
}

var aksProtocol = protocol{
	create: answer{status: http.StatusCreated, state: stateCreating, async: true},
	update: answer{status: http.StatusOK, state: stateUpdating, async: true},
	remove: polledDelete(0),
}

func aksETag(etag string, v view) string {
	if v.apiVersion < "2025-09" {
		return ""
	}
	return etag
}

// mergeCluster keeps what a PUT leaves out. Tags, identities, lists and the config of an add-on are replaced whole,
// and a new outbound type takes away the profile of the old one.
func mergeCluster(_ *write, doc, old Resource) {
	for name := range doc.object(addOns) {
		given, kept := objectsIn(doc.object(addOns)[name]), objectsIn(old.object(addOns)[name])
		if len(given) > 0 && len(kept) > 0 {
			given[0].inherit(kept[0], "config")
			delete(old.object(addOns), name)
		}
	}
	if slices.ContainsFunc(outboundSources, func(source string) bool {
		return doc.object(clusterBalancer)[source] != nil
	}) {
		for _, source := range outboundSources {
			old.Remove(clusterBalancer + "." + source)
		}
	}
	if kind := doc.Text(outboundType); kind != "" && !old.is(outboundType, kind) {
		old.Remove(clusterBalancer)
		old.Remove(clusterGateway)
	}
	doc.inherit(old, "tags", "identity")
}

func completeCluster(w *write, r *resource, old Resource) *Error {
	cluster := r.doc
	cluster.setDefault("properties.resourceUID", strings.ReplaceAll(w.newGUID(), "-", "")[:24])
	cluster.setDefault(nodeGroupName, fmt.Sprintf("MC_%s_%s_%s", r.group, r.name, cluster.Text("location")))
	if cluster.At("identity") != nil {
		cluster.Set("properties.servicePrincipalProfile.clientId", "msi")
	}
	if entra := cluster.object("properties.aadProfile"); entra != nil {
		entra.setDefault("tenantID", w.tenantOf(r.subscription))
	}
	if autoscaler := cluster.object("properties.autoScalerProfile"); autoscaler != nil {
		autoscaler.fillFrom(autoscalerDefaults)
	}
	completeClusterNetwork(cluster)
	w.completeEndpoints(r)
	profiles := cluster.Items(poolProfiles)
	cluster.Remove(poolProfiles)
	dropEmpties(cluster)
	// A test's write is never refused, so each step runs although one before it has failed.
	versionErr := w.resolveClusterVersion(r)
	identityErr := w.completeIdentity(r, old)
	kubeletErr := w.completeKubeletIdentity(r)
	poolsErr := w.placePools(r, profiles, old)
	return firstRefusal(versionErr, identityErr, kubeletErr, poolsErr)
}

var autoscalerDefaults = Resource{
	"balance-similar-node-groups": "false", "expander": "random", "max-empty-bulk-delete": "10",
	"max-graceful-termination-sec": "600", "max-node-provision-time": "15m", "max-total-unready-percentage": "45",
	"new-pod-scale-up-delay":        "0s",
	"ok-total-unready-count":        "3",
	"scan-interval":                 "10s",
	"scale-down-delay-after-add":    "10m",
	"scale-down-delay-after-delete": "10s", "scale-down-delay-after-failure": "3m", "scale-down-unneeded-time": "10m",
	"scale-down-unready-time":          "20m",
	"scale-down-utilization-threshold": "0.5",
	"skip-nodes-with-local-storage":    "false",
	"skip-nodes-with-system-pods":      "true",
}

// dropEmpties removes the empty lists, and the empty maps of users' own keys, which AKS does not echo.
func dropEmpties(doc Resource) {
	for name, value := range doc {
		switch value := value.(type) {
		case []any:
			if len(value) == 0 {
				delete(doc, name)
			}
		case map[string]any:
			dropEmpties(value)
			if len(value) == 0 && slices.Contains([]string{"tags", "nodeLabels", "config", "addonProfiles"}, name) {
				delete(doc, name)
			}
		}
	}
}

func completeClusterNetwork(cluster Resource) {
	cluster.setDefault(clusterNetwork+".loadBalancerSku", "standard")
	profile := cluster.object(clusterNetwork)
	if profile["networkPlugin"] == nil {
		profile.fillFrom(Resource{"networkPlugin": "azure", "networkPluginMode": "overlay"})
	}
	if profile.is("networkPlugin", "azure") {
		profile.setDefault("networkDataplane", "azure")
	}
	if profile.is("networkPlugin", "kubenet") || profile.is("networkPluginMode", "overlay") {
		profile.setDefault("podCidr", cmp.Or(profile.Text("podCidrs.0"), "10.244.0.0/16"))
	}
	profile.fillFrom(Resource{
		"networkPolicy": "none", "outboundType": "loadBalancer", "ipFamilies": []any{"IPv4"},
		"serviceCidr": cmp.Or(profile.Text("serviceCidrs.0"), "10.0.0.0/16"), "dnsServiceIP": "10.0.0.10",
	})
	for _, single := range []string{"podCidr", "serviceCidr"} {
		if cidr := profile.Text(single); cidr != "" && len(profile.list(single+"s")) < 2 {
			profile.Set(single+"s", []string{cidr})
		}
	}
	if profile.is("outboundType", "loadBalancer") {
		profile.setDefault("loadBalancerProfile.backendPoolType", "nodeIPConfiguration")
		balancer := profile.object("loadBalancerProfile")
		if balancer["outboundIPs"] == nil && balancer["outboundIPPrefixes"] == nil {
			balancer.setDefault("managedOutboundIPs.count", 1)
		}
	}
}

func (w *write) completeEndpoints(r *resource) {
	cluster := r.doc
	location := r.doc.Text("location")
	uid := cluster.Text("properties.resourceUID")
	label := key(cmp.Or(cluster.Text("properties.dnsPrefix"), cluster.Text("properties.fqdnSubdomain"), r.name)) + "-" +
		digest(uid)[:8]
	cluster.setDefault("properties.fqdn", label+".hcp."+location+"."+aksDomain)
	cluster.setDefault("properties.azurePortalFQDN", label+".portal.hcp."+location+"."+aksDomain)
	if access := cluster.object(apiServerAccess); access.flag("enablePrivateCluster") {
		access.fillFrom(Resource{"privateDNSZone": "system", "enablePrivateClusterPublicFQDN": true})
		cluster.setDefault("properties.privateFQDN", label+"."+uid+".privatelink."+location+"."+aksDomain)
		if !access.flag("enablePrivateClusterPublicFQDN") {
			cluster.Remove("properties.fqdn")
		}
	}
	if cluster.flag(oidcIssuer + ".enabled") {
		cluster.setDefault(oidcIssuer+".issuerURL",
			fmt.Sprintf("https://%s.oic.%s/%s/%s/", location, aksDomain, w.tenantOf(r.subscription), uid))
	}
}

// completeKubeletIdentity looks up one that the user brings. AKS's own appears when the cluster is ready.
func (w *write) completeKubeletIdentity(r *resource) *Error {
	id := r.doc.Text(kubeletIdentity + ".resourceId")
	if id == "" || within(id, nodeGroupOf(r)) {
		return nil
	}
	identity := w.find(id)
	if identity == nil || identity.typ != UserAssignedIdentities {
		return aksError("InvalidParameter", "The kubelet identity %s was not found.", id)
	}
	r.doc.object(kubeletIdentity).fillFrom(identityProfile(identity))
	if !r.doc.is("identity.type", "UserAssigned") {
		return aksError("CustomKubeletIdentityOnlySupportedOnUserAssignedMSICluster",
			"A custom kubelet identity needs a cluster with a user-assigned identity.")
	}
	return nil
}

// placePools stores the pools that a cluster's body lists. A request can add none to an existing cluster, and
// removes none.
func (w *write) placePools(cluster *resource, profiles []Resource, old Resource) *Error {
	listed := map[*resource]bool{}
	for _, profile := range profiles {
		name := profile.Name()
		a, ok := parseAddress(AgentPools.ID(cluster.id, name))
		pool := w.find(a.id)
		switch {
		case !ok || a.name != name || name == "" || listed[pool]:
			return aksError("InvalidParameter", "The agent pool name '%s' is invalid or is used twice.", name)
		case pool == nil && old != nil && w.by == byRequest:
			return aksError("BadRequest",
				"A new agent pool was introduced. Adding agent pools to an existing cluster is not allowed "+
					"through managed cluster operations. For agent pool specific change, "+
					"please use per agent pool operations: https://aka.ms/agent-pool-rest-api")
		}
		// Else it is seeded by itself too.
		if !slices.ContainsFunc(w.stored, func(v version) bool { return v.resource == pool }) {
			delete(profile, "name")
			if err := w.place(a, Resource{"properties": map[string]any(profile)}); err != nil {
				return err
			}
		}
		listed[w.find(a.id)] = true
	}
	for _, pool := range w.childrenOf(cluster.id, AgentPools) {
		if w.by == byTest && !w.adding && !listed[pool] {
			w.discard(pool)
		}
	}
	return nil
}

func carryOutCluster(w *write, v version, op *operation) {
	w.provideNodeGroup(v.resource, w.by)
	for _, pool := range w.childrenOf(v.id, AgentPools) {
		if pool.peer != nil {
			tagScaleSet(v.resource, pool)
		}
	}
	if op == nil {
		return
	}
	op.progress = []string{
		statusInProgress, "ProvisioningNetworkResources", "ProvisioningControlPlane", "ReconcilingDNS",
	}
	if v.old != nil && !v.old.is(currentClusterVersion, v.doc.Text(currentClusterVersion)) {
		v.state = stateUpgrading
	}
}

func renderCluster(s *Simulator, r *resource, doc Resource, v view) {
	doc["type"] = "Microsoft.ContainerService/ManagedClusters"
	doc.Set("eTag", doc["etag"])
	delete(doc, "etag")
	for _, pool := range s.childrenOf(r.id, AgentPools) {
		profile := Resource{"name": pool.name}
		maps.Copy(profile, s.render(pool, v).object("properties"))
		doc.Append(poolProfiles, profile)
	}
}
