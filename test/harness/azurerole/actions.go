package azurerole

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	sim "github.com/capaz-project/capaz/v2/test/azuresim"
)

const thisFile = "test/harness/azurerole/actions.go"

// These are the actions for polling an operation. Azure chooses between a status and a result, so both are there.
var (
	groupPolls   = []string{"Microsoft.Resources/subscriptions/operationresults/read"}
	networkPolls = []string{
		"Microsoft.Network/locations/operations/read", "Microsoft.Network/locations/operationResults/read",
	}
	dnsPolls = []string{
		"Microsoft.Network/privateDnsOperationStatuses/read", "Microsoft.Network/privateDnsOperationResults/read",
	}
	computePolls = []string{"Microsoft.Compute/locations/operations/read"}
	diskPolls    = []string{"Microsoft.Compute/locations/diskOperations/read"}
	aksPolls     = []string{
		"Microsoft.ContainerService/locations/operations/read",
		"Microsoft.ContainerService/locations/operationresults/read",
	}
	workspacePolls = []string{"Microsoft.OperationalInsights/locations/operationStatuses/read"}
	registryPolls  = []string{
		"Microsoft.ContainerRegistry/locations/operationResults/read",
		"Microsoft.ContainerRegistry/registries/operationStatuses/read",
	}
)

// usage says which roles have a type. A request does not tell which controller made it.
type usage struct {
	// writers get every request, readers only GET, and deleters GET and DELETE.
	writers, readers, deleters []*role
	// polls are needed after any write.
	polls []string
	// reads are needed for a GET, besides the type's own action.
	reads []string
	// name starts the type's actions, where that is not the type itself.
	name string
}

func by(roles ...*role) []*role { return roles }

// providerUsages gives the usage of an ordinary type by its resource provider, so that a new type needs no row.
var providerUsages = map[string]usage{
	"Microsoft.Network":          {writers: by(selfManaged), polls: networkPolls},
	"Microsoft.Compute":          {writers: by(selfManaged), polls: computePolls},
	"Microsoft.ContainerService": {writers: by(aks), polls: aksPolls},
}

// usages has the types that differ from their provider's usage. A row holds for child types too, unless they have a
// row of their own.
var usages = map[sim.Type]usage{
	sim.ResourceGroups: {
		writers: by(selfManaged, aks), polls: groupPolls,
		name: "Microsoft.Resources/subscriptions/resourceGroups",
	},
	sim.Tags: {writers: by(selfManaged, aks), polls: groupPolls},
	sim.SKUs: {readers: by(selfManaged, pools, sizes)},

	// A group's list shows only what the caller may read, but deleting the group takes everything. capaz decides
	// from the list whether a group holds someone else's resource, so it must be able to read every type.
	sim.Resources: {
		readers: by(selfManaged, aks), reads: []string{"*/read"},
		name: "Microsoft.Resources/subscriptions/resourceGroups/resources",
	},
	sim.Permissions: {readers: by(selfManaged, aks)},

	sim.VirtualNetworks:  {writers: by(selfManaged, aks), polls: networkPolls},
	sim.NATGateways:      {writers: by(selfManaged, aks), polls: networkPolls},
	sim.PrivateEndpoints: {writers: by(selfManaged, aks), polls: networkPolls},
	sim.BastionHosts:     {writers: by(selfManaged, aks), polls: networkPolls},
	sim.PublicIPs:        {writers: by(selfManaged, aks), polls: networkPolls},
	sim.RouteTables:      {writers: by(selfManaged, aks), polls: networkPolls},
	sim.SecurityGroups:   {writers: by(selfManaged, aks), polls: networkPolls},
	sim.PrivateDNSZones:  {writers: by(selfManaged, aks), polls: dnsPolls},
	sim.AllRecords:       {readers: by(selfManaged, aks)},
	sim.ARecords:         {writers: by(selfManaged), readers: by(aks), polls: dnsPolls},
	sim.AAAARecords:      {writers: by(selfManaged), readers: by(aks), polls: dnsPolls},

	// A private endpoint's address is in its network interface.
	sim.NetworkInterfaces: {writers: by(selfManaged), readers: by(aks), polls: networkPolls},

	// Only inline manifests make these. Any cluster reads what is in its group before it deletes that.
	sim.Routes:                     {writers: by(aks), polls: networkPolls},
	sim.SecurityRules:              {writers: by(aks), polls: networkPolls},
	sim.PrivateDNSZoneGroups:       {writers: by(aks), polls: networkPolls},
	sim.PublicIPPrefixes:           {writers: by(aks), readers: by(selfManaged), polls: networkPolls},
	sim.ApplicationSecurityGroups:  {writers: by(aks), readers: by(selfManaged), polls: networkPolls},
	sim.DiagnosticSettings:         {writers: by(monitoring)},
	sim.DataCollectionAssociations: {writers: by(monitoring)},
	sim.DataCollectionRules:        {writers: by(monitoring), readers: by(selfManaged, aks)},
	sim.DataCollectionEndpoints:    {writers: by(monitoring), readers: by(selfManaged, aks)},
	sim.Workspaces:                 {writers: by(monitoring), readers: by(selfManaged, aks), polls: workspacePolls},
	sim.Registries:                 {writers: by(registries), readers: by(selfManaged, aks), polls: registryPolls},

	// VMs are also the instances of Flexible scale sets, and the nodes of some agent pools.
	sim.VirtualMachines:  {writers: by(selfManaged), deleters: by(pools), readers: by(aks), polls: computePolls},
	sim.VMExtensions:     {writers: by(selfManaged), polls: computePolls},
	sim.Disks:            {writers: by(selfManaged), polls: diskPolls},
	sim.AvailabilitySets: {writers: by(selfManaged)},
	sim.ScaleSets:        {writers: by(pools), readers: by(aks), polls: computePolls},

	// Any cluster reads the AKS clusters in its group before it deletes that.
	sim.ManagedClusters:           {writers: by(aks), readers: by(selfManaged), polls: aksPolls},
	sim.AgentPools:                {writers: by(aks), polls: aksPolls},
	sim.MaintenanceConfigurations: {writers: by(aks)},
	sim.ClusterExtensions: {
		writers: by(aks), polls: []string{"Microsoft.KubernetesConfiguration/extensions/operations/read"},
	},
	sim.AvailabilityStatuses: {readers: by(aks), name: "Microsoft.ResourceHealth/availabilityStatuses/current"},

	sim.UserAssignedIdentities: {writers: by(identities), readers: by(selfManaged, pools, aks)},
	sim.FederatedCredentials:   {writers: by(identities)},
	sim.RoleAssignments:        {writers: by(assignments)},
}

// linkActions are what Azure asks on a resource that a body names, each after the type. They come from its
// lists of permissions and from its LinkedAuthorizationFailed errors. Any other Network type takes join/action.
var linkActions = map[sim.Type][]string{
	sim.VirtualNetworks:   {"join/action"},
	sim.Subnets:           {"join/action"},
	sim.SecurityGroups:    {"join/action"},
	sim.RouteTables:       {"join/action"},
	sim.NATGateways:       {"join/action"},
	sim.PublicIPs:         {"join/action"},
	sim.BackendPools:      {"join/action"},
	sim.InboundNATRules:   {"join/action"},
	sim.NetworkInterfaces: {"join/action"},

	sim.PublicIPPrefixes:          {"join/action"},
	sim.PrivateDNSZones:           {"join/action"},
	sim.ApplicationSecurityGroups: {"joinIpConfiguration/action"},

	"Microsoft.Network/ddosProtectionPlans": {"join/action"},

	sim.AvailabilitySets: {"write"},
	sim.ScaleSets:        {"write"},
	sim.Disks:            {"write"},

	"Microsoft.Compute/images":                    {"read"},
	"Microsoft.Compute/galleries/images":          {"read", "versions/read"},
	"Microsoft.Compute/galleries/images/versions": {"read"},
	"Microsoft.Compute/diskEncryptionSets":        {"read"},
	"Microsoft.Compute/capacityReservationGroups": {"deploy/action"},
	"Microsoft.Compute/proximityPlacementGroups":  {"write"},

	sim.UserAssignedIdentities: {"assign/action"},
	sim.ManagedClusters:        {"read", "write", "listClusterUserCredential/action"},

	sim.Workspaces:              {"read", "sharedKeys/read"},
	sim.DataCollectionRules:     {"read"},
	sim.DataCollectionEndpoints: {"read"},
}

// checkedLink spells a link as linkActions does, and reports whether the roles are to cover it.
func checkedLink(from, to sim.Type) (sim.Type, bool) {
	for known := range linkActions {
		if strings.EqualFold(string(known), string(to)) {
			to = known
		}
	}
	switch from {
	case sim.RoleAssignments:
		// Azure asks no right on the role that is granted.
		return to, false
	case sim.InboundNATRules:
		// A rule names a frontend of its own load balancer.
		return to, false
	case sim.ManagedClusters:
		// The cluster uses these as its own identity, and AKS lists no right on them for its creator.
		usedByCluster := []string{"microsoft.keyvault/vaults", "microsoft.network/privatednszones"}
		return to, !slices.Contains(usedByCluster, strings.ToLower(string(to)))
	case sim.PrivateEndpoints:
		// What an endpoint leads to can be of any type, and its owner grants the approval.
		return to, to == sim.Subnets || to == sim.ApplicationSecurityGroups
	}
	return to, true
}

// needs gives the actions that a request takes, and the roles that must have them.
func (r request) needs() (actions []string, roles []*role, err error) {
	u := usageOf(r.on)
	roles = u.rolesFor(r.verb)
	if len(roles) == 0 {
		return nil, nil, fmt.Errorf("no role is meant for %q; add it to usages in %s", r, thisFile)
	}
	if r.link != "" {
		actions, err = r.linkNeeds()
		return actions, roles, err
	}
	switch r.verb {
	case http.MethodGet:
		return append([]string{u.name + "/read"}, u.reads...), roles, nil
	case http.MethodPut:
		// capaz deletes all that it makes, though in a test that often goes with its group.
		actions = []string{u.name + "/write", u.name + "/delete"}
	case http.MethodPatch:
		actions = []string{u.name + "/write"}
	case http.MethodDelete:
		actions = []string{u.name + "/delete"}
	default:
		actions = []string{u.name + "/" + r.verb + "/action"}
	}
	return append(actions, u.polls...), roles, nil
}

func (r request) linkNeeds() (actions []string, err error) {
	suffixes, known := linkActions[r.link]
	switch {
	case !known && strings.EqualFold(providerOf(r.link), "Microsoft.Network"):
		suffixes = []string{"join/action"}
	case !known:
		return nil, fmt.Errorf("the right that Azure asks for %q is unknown; add it to linkActions in %s", r, thisFile)
	case r.link == sim.VirtualNetworks && (r.on == sim.Peerings || r.on == sim.VirtualNetworks):
		suffixes = []string{"peer/action"}
	case r.link == sim.ApplicationSecurityGroups && (r.on == sim.SecurityRules || r.on == sim.SecurityGroups):
		suffixes = []string{"joinNetworkSecurityRule/action"}
	case r.link == sim.Workspaces && providerOf(r.on) == "Microsoft.Insights":
		suffixes = []string{"read", "sharedKeys/action"}
	case r.link == sim.Subnets && r.on == sim.BastionHosts:
		actions = []string{string(sim.VirtualNetworks) + "/join/action"}
	}
	for _, suffix := range suffixes {
		actions = append(actions, string(r.link)+"/"+suffix)
	}
	return actions, nil
}

// usageOf takes the row of a type, or else that of its parent, or else that of its provider.
func usageOf(t sim.Type) usage {
	u, found := usages[t]
	if !found {
		u, found = usages[sim.Type(path.Dir(string(t)))]
		u.name = ""
	}
	if !found {
		u = providerUsages[providerOf(t)]
	}
	u.name = cmp.Or(u.name, string(t))
	return u
}

func providerOf(t sim.Type) string {
	provider, _, _ := strings.Cut(string(t), "/")
	return provider
}

func (u usage) rolesFor(verb string) []*role {
	switch verb {
	case http.MethodGet:
		return slices.Concat(u.writers, u.deleters, u.readers)
	case http.MethodDelete:
		return slices.Concat(u.writers, u.deleters)
	}
	return u.writers
}
