package rules

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// This file recognises what a workload cluster's cloud provider and CSI drivers have made. No record lists those
// resources, and at best they are marked with the cluster's name.

// DefaultClusterName is the name by which the cloud provider knows every cluster for which nobody has set one.
const DefaultClusterName = "kubernetes"

// CloudProviderTypes are the types that the cloud provider makes for Services. Load balancers come first, because
// they prove whose the resources are that are attached to them.
var CloudProviderTypes = []arm.Type{arm.LoadBalancers, arm.PrivateLinkServices, arm.PublicIPs}

// serviceRuleName matches the names of the rules and frontends that are made for Services.
var serviceRuleName = regexp.MustCompile(`^(a[0-9a-f]{31}|k8s-azure-lb_|shared-)`)

const (
	frontend = "properties.frontendIPConfigurations[]."
	backend  = "properties.backendAddressPools[].properties."
)

// MadeByCSI reports whether a resource has the tags of a CSI driver.
func MadeByCSI(live arm.Live) bool {
	return live.Tag("k8s-azure-created-by") != "" || live.Tag("kubernetes.io-created-for-pv-name") != ""
}

// IsVolume reports whether a resource is a CSI driver's disk or storage account. A snapshot is not a volume: it is
// meant to outlive one, and backup tools give their snapshots the tags of the disk.
func IsVolume(live arm.Live) bool {
	t := live.ID.Type()
	return MadeByCSI(live) && (t == arm.Disks || strings.EqualFold(string(t), "Microsoft.Storage/storageAccounts"))
}

// CloudProviderCluster returns the name of the cluster that the cloud provider made a resource for. It is empty if
// the cloud provider did not make the resource. A load balancer from a group's list has no body, so its name decides.
func CloudProviderCluster(live arm.Live) string {
	switch live.ID.Type() {
	case arm.LoadBalancers:
		for _, name := range valuesAt(live, frontend+"name") {
			if !serviceRuleName.MatchString(fmt.Sprint(name)) {
				return ""
			}
		}
		return strings.TrimSuffix(strings.ToLower(live.ID.Name()), "-internal")
	case arm.PublicIPs, arm.PrivateLinkServices:
		// An address that a user made, and that a Service merely uses, has no tag that names the Service.
		service := cmp.Or(live.Tag("k8s-azure-service"), live.Tag("service"), live.Tag("k8s-azure-owner-service"))
		if service == "" {
			return ""
		}
		return cmp.Or(live.Tag("k8s-azure-cluster-name"), live.Tag("kubernetes-cluster-name"))
	default:
		return ""
	}
}

// IsBalancer reports whether a resource is a load balancer.
func IsBalancer(id arm.ID) bool { return id.Type() == arm.LoadBalancers }

// BalancerID names a load balancer in a group.
func BalancerID(group arm.ID, name string) arm.ID { return group.Child(arm.LoadBalancers, name) }

// ListBalancers lists the load balancers in a group, with their bodies.
func ListBalancers(ctx context.Context, azure *arm.Client, group arm.ID) ([]arm.Live, error) {
	return azure.List(ctx, group, arm.LoadBalancers, nil)
}

// Balancer is what a load balancer is connected to.
type Balancer struct {
	// Subnets and Addresses are those of its frontends.
	Subnets, Addresses []arm.ID
	// Backends are the network interfaces and scale sets in its backend pools, once for each IP configuration.
	Backends []arm.ID
	// HasIPBackends is set if a pool has bare IP addresses, which do not show whose nodes they are.
	HasIPBackends bool
}

// ReadBalancer reads the connections from a load balancer's body.
func ReadBalancer(live arm.Live) Balancer {
	ipBackends := referencesAt(live,
		backend+"virtualNetwork",
		backend+"loadBalancerBackendAddresses[].properties.virtualNetwork",
		backend+"loadBalancerBackendAddresses[].properties.subnet")
	balancer := Balancer{
		Subnets:       referencesAt(live, frontend+"properties.subnet"),
		Addresses:     referencesAt(live, frontend+"properties.publicIPAddress"),
		HasIPBackends: len(ipBackends) > 0,
	}
	for _, configuration := range referencesAt(live, backend+"backendIPConfigurations[]") {
		balancer.Backends = append(balancer.Backends, TopLevel(configuration))
	}
	return balancer
}

// AttachedTo returns the resource that a public IP or a private link service is attached to, if there is one.
func AttachedTo(live arm.Live) arm.ID {
	return TopLevel(firstReferenceAt(live,
		"properties.ipConfiguration",
		"properties.natGateway",
		"properties.loadBalancerFrontendIpConfigurations[]"))
}
