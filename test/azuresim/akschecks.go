package azuresim

import (
	"cmp"
	"maps"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const maxNodeGroupName = 80

var (
	dnsPrefixes      = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,52}[a-zA-Z0-9])?$`)
	linuxPoolNames   = regexp.MustCompile(`^[a-z][a-z0-9]{0,11}$`)
	windowsPoolNames = regexp.MustCompile(`^[a-z][a-z0-9]{0,5}$`)
	taints           = regexp.MustCompile(`^[^=:]+(=[^=:]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$`)

	// Both are under "properties".
	fixedInCluster = strings.Fields(`
		dnsPrefix fqdnSubdomain nodeResourceGroup enableRBAC diskEncryptionSetID linuxProfile.adminUsername
		linuxProfile.ssh.publicKeys apiServerAccessProfile.enablePrivateCluster networkProfile.serviceCidr
		networkProfile.dnsServiceIP networkProfile.loadBalancerSku`)
	fixedInPool = strings.Fields(`
		type vmSize vnetSubnetID podSubnetID availabilityZones osType osDiskType osDiskSizeGB maxPods
		scaleSetPriority spotMaxPrice enableNodePublicIP nodePublicIPPrefixID enableEncryptionAtHost enableUltraSSD
		kubeletConfig linuxOSConfig`)
)

// aksError is a 400 in AKS's form, which has no wrapper.
func aksError(code, format string, args ...any) *Error {
	return unwrapped(refusal(http.StatusBadRequest, code, format, args...))
}

func lastSystemPool() *Error {
	return aksError("OperationNotAllowed", "There has to be at least one system agent pool.")
}

// checkFixed takes false, and the priority Regular, for a field that is not set.
func checkFixed(r *resource, old Resource, fields []string) *Error {
	value := func(doc Resource, path string) any {
		if doc.At(path) == false || doc.is(path, "Regular") {
			return nil
		}
		return doc.At(path)
	}
	for _, field := range fields {
		if path := "properties." + field; old != nil && !sameValue(value(old, path), value(r.doc, path)) {
			err := aksError("PropertyChangeNotAllowed", "Changing property '%s' is not allowed.", path)
			err.Target = path
			return err
		}
	}
	return nil
}

func checkCluster(w *write, r *resource, old Resource) *Error {
	cluster := r.doc
	group := r.doc.Text(nodeGroupName)
	switch pools := w.childrenOf(r.id, AgentPools); {
	case len(pools) == 0:
		return aksError("InvalidParameter", "Required parameter agentPoolProfiles is missing (null).")
	case old == nil && !slices.ContainsFunc(pools, isSystemPool):
		return aksError("MustDefineAtLeastOneSystemPool", "Must define at least one system pool.")
	case cluster.At("identity") == nil && cluster.Text("properties.servicePrincipalProfile.clientId") == "":
		return aksError("InvalidParameter", "Required parameter servicePrincipalProfile is missing (null).")
	case !dnsPrefixes.MatchString(cmp.Or(cluster.Text("properties.dnsPrefix"),
		cluster.Text("properties.fqdnSubdomain"))):
		return aksError("InvalidParameter",
			"The value of parameter dnsPrefix is invalid. It must match %s.", dnsPrefixes)
	case len(group) > maxNodeGroupName || !w.types.of(ResourceGroups).names.MatchString(group):
		return aksError("InvalidParameter",
			"The node resource group name '%s' is invalid. Its maximum length is %d.", group, maxNodeGroupName)
	case old == nil && w.find(nodeGroupOf(r)) != nil:
		return aksError("InvalidParameter", "The node resource group '%s' exists already. AKS must create it.", group)
	}
	return firstRefusal(checkFixed(r, old, fixedInCluster), checkClusterAccess(cluster, old),
		checkClusterNetwork(r, old), w.checkClusterUpgrade(r, old))
}

func checkClusterAccess(cluster, old Resource) *Error {
	const managedEntra = "properties.aadProfile.managed"
	switch {
	case cluster.flag("properties.disableLocalAccounts") && !cluster.flag(managedEntra):
		return aksError("BadRequest", "disableLocalAccounts can only be set on a cluster with Entra integration.")
	case old.flag(managedEntra) && !cluster.flag(managedEntra):
		return aksError("BadRequest", "Managed Entra integration cannot be disabled.")
	case old.flag(oidcIssuer+".enabled") && !cluster.flag(oidcIssuer+".enabled"):
		return aksError("OIDCIssuerFeatureCannotBeDisabled", "OIDC issuer feature cannot be disabled.")
	case cluster.flag("properties.securityProfile.workloadIdentity.enabled") && !cluster.flag(oidcIssuer+".enabled"):
		return aksError("BadRequest", "Enabling workload identity requires enabling the OIDC issuer.")
	case cluster.flag(apiServerAccess+".enablePrivateCluster") &&
		cluster.At(apiServerAccess+".authorizedIPRanges") != nil:
		return aksError("BadRequest", "Authorized IP ranges cannot be used with a private cluster.")
	}
	return nil
}

func checkClusterNetwork(r *resource, old Resource) *Error {
	profile := r.doc.object(clusterNetwork)
	// What is malformed contains nothing, and is in nothing.
	services, _ := netip.ParsePrefix(profile.Text("serviceCidr"))
	dns, _ := netip.ParseAddr(profile.Text("dnsServiceIP"))
	sources := slices.DeleteFunc(slices.Clone(outboundSources), func(source string) bool {
		return r.doc.object(clusterBalancer)[source] == nil
	})
	switch {
	case !services.Contains(dns):
		return aksError("InvalidParameter", "The dnsServiceIP %s is not within the serviceCidr %s.",
			profile.Text("dnsServiceIP"), profile.Text("serviceCidr"))
	case profile.is("outboundType", "userDefinedRouting") && len(sources) > 0:
		return aksError("InvalidUserDefinedRoutingWithLoadBalancerProfile",
			"UserDefinedRouting and load balancer profile are mutually exclusive.")
	case len(sources) > 1:
		return aksError("InvalidLoadBalancerProfile", "Only one of %s may be given.", strings.Join(sources, ", "))
	case profile.is("networkPluginMode", "overlay") && profile.is("networkPlugin", "azure"):
		return nil // the one plugin to which a cluster can move
	}
	return checkFixed(r, old, []string{"networkProfile.networkPlugin"})
}

func checkPool(w *write, r *resource, old Resource) *Error {
	pool := r.doc.object("properties")
	names := linuxPoolNames
	windows := pool.is("osType", "Windows")
	if windows {
		names = windowsPoolNames
	}
	switch {
	case !names.MatchString(r.name):
		return aksError("InvalidParameter", "The agent pool name '%s' is invalid. It must match %s.", r.name, names)
	case !isSystemPool(r) && !pool.is("mode", "User"):
		return aksError("InvalidParameter", "The agent pool mode '%s' is invalid.", pool.Text("mode"))
	case isSystemPool(r) && (windows || isSpotPool(r)):
		return aksError("InvalidParameter", "System pool '%s' must be Linux and cannot be Spot.", r.name)
	case windows && w.find(r.parent).doc.is(clusterNetwork+".networkPlugin", "kubenet"):
		return aksError("AzureCNIOnlyForWindows",
			"Windows agent pools can only be added to AKS clusters using Azure-CNI.")
	case old.is(poolMode, "System") && !slices.ContainsFunc(w.childrenOf(r.parent, AgentPools), isSystemPool):
		return lastSystemPool()
	}
	return firstRefusal(checkFixed(r, old, fixedInPool), checkPoolCount(r, old), checkPoolMarks(r),
		w.checkPoolSize(r, old),
		w.checkPoolSubnets(r, old), w.checkPoolVersion(r, old))
}

func checkPoolCount(r *resource, old Resource) *Error {
	pool := r.doc.object("properties")
	fewest := 0
	if isSystemPool(r) {
		fewest = 1
	}
	count := pool.number("count")
	least := pool.number("minCount")
	most := pool.number("maxCount")
	switch autoscaled := r.doc.flag(poolAutoscaling); {
	case count < fewest || count > maxCapacity:
		return aksError("InvalidParameter",
			"The value of parameter agentPoolProfile.count is invalid. It must be from %d to %d.", fewest, maxCapacity)
	case !autoscaled && (pool["minCount"] != nil || pool["maxCount"] != nil):
		return aksError("InvalidParameter",
			"minCount and maxCount of agent pool '%s' can be set only with enableAutoScaling.", r.name)
	case autoscaled &&
		(pool["minCount"] == nil || pool["maxCount"] == nil || least < fewest || least > most || most > maxCapacity):
		return aksError("InvalidParameter",
			"Agent pool '%s' has autoscaling on and needs a valid minCount and maxCount.", r.name)
	case autoscaled && old == nil && (count < least || count > most):
		return aksError("InvalidParameter",
			"The count of agent pool '%s' must be between minCount and maxCount.", r.name)
	}
	return nil
}

func checkPoolMarks(r *resource) *Error {
	for _, name := range slices.Sorted(maps.Keys(r.doc.object("properties.nodeLabels"))) {
		if strings.HasPrefix(name, "kubernetes.azure.com/") && (name != spotLabel || !isSpotPool(r)) {
			return aksError("InvalidParameter",
				"Invalid node label key %s. The prefix kubernetes.azure.com is reserved.", name)
		}
	}
	for _, taint := range r.doc.texts("properties.nodeTaints") {
		if !taints.MatchString(taint) {
			return aksError("InvalidParameter", "The node taint '%s' is invalid.", taint)
		}
	}
	return checkTags(r.kind, r.doc.At("properties.tags"))
}

func (w *write) checkPoolSize(r *resource, old Resource) *Error {
	pool := r.doc.object("properties")
	location := w.locationOf(r)
	size, known := w.vmSize(pool.Text("vmSize"))
	outside := func(zone string) bool { return !slices.Contains(size.usableZones(location), zone) }
	switch {
	case old != nil:
	case !known || size.Restricted:
		return aksError("BadRequest",
			"The VM size of %s is not allowed in your subscription in location '%s'.", pool.Text("vmSize"), location)
	case slices.ContainsFunc(pool.texts("availabilityZones"), outside):
		return aksError("AvailabilityZoneNotSupported",
			"The zones %v of agent pool '%s' are not supported for %s in location '%s'.",
			pool.texts("availabilityZones"), r.name, size.Name, location)
	case isSystemPool(r) && (size.VCPUs < 2 || size.MemoryGB < 4):
		return aksError("SystemPoolSkuTooLow",
			"System node pool must use VM sku with more than 2 cores and 4GB memory.")
	case pool.is("osDiskType", "Ephemeral") && !size.has("EphemeralOSDiskSupported"):
		return aksError("VMSizeDoesNotSupportEphemeralOS",
			"The Virtual Machine size %s does not support Ephemeral OS disk.", size.Name)
	}
	return nil
}

func (w *write) checkPoolSubnets(r *resource, old Resource) *Error {
	services := w.find(r.parent).doc.texts(clusterNetwork + ".serviceCidrs")
	for _, path := range []string{poolSubnet, "properties.podSubnetID"} {
		id := r.doc.Text(path)
		switch subnet := w.find(id); {
		case id == "" || old != nil:
		case subnet == nil || subnet.typ != Subnets || w.locationOf(subnet) != w.locationOf(r) ||
			w.root(subnet).state == stateDeleting:
			return aksError("InvalidParameter",
				"The subnet %s of agent pool '%s' was not found in location '%s'.", id, r.name, w.locationOf(r))
		case overlap(services, prefixesOf(subnet.doc)):
			return aksError("ServiceCidrOverlapExistingSubnetsCidr",
				"The specified service CIDR %s is conflicted with an existing subnet CIDR %s.",
				services[0], prefixesOf(subnet.doc)[0])
		}
	}
	return nil
}
