package handback

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

const (
	longestIdleTimeout = 30
	mostOutboundIPs    = 16

	replaceTheCluster = "move the workloads to a cluster that CAPZ can run, and delete this one"
)

var clusterName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$`)

func completeIdentity(i *item, o *infrav1.AzureClusterIdentity) {
	if secret := &o.Spec.ClientSecret; secret.Name != "" {
		secret.Namespace = cmp.Or(secret.Namespace, o.Namespace)
	}
	switch {
	case o.Spec.Type == infrav1.WorkloadIdentity:
		i.warn("also needs a federated credential for ASO's service account, azureserviceoperator-default")
	case o.Spec.Type == infrav1.ServicePrincipalCertificate && o.Spec.CertPath == "":
		i.warn("needs its certificate, with no password, under both of the keys clientSecret and certificate of its Secret")
	}
}

func (i *item) completeIdentityRef(ref *infrav1.ObjectReference) {
	if ref == nil {
		i.stop("set it", "has no identityRef, which CAPZ requires")
		return
	}
	ref.Kind = infrav1.AzureClusterIdentityKind
}

func completeCluster(i *item, o *infrav1.AzureCluster) {
	i.fleet.tags[i.clusterKey()] = o.Spec.AdditionalTags
	external := capi.Annotated(o, capi.ManagedByAnnotation)
	i.fleet.onGroups[i.clusterKey()] = external || plan.GrantsOnGroups(i.record.Defaults())
	if external {
		return // the spec is its manager's
	}
	facts := plan.ClusterFacts{
		Object: o, ClusterName: capi.ClusterName(o), Defaults: i.record.Defaults(), DefaultSubscription: i.record.Place().Subscription,
		Features: plan.Features{EdgeZone: true},
	}
	if owner := i.fleet.owners[i.clusterKey()]; owner != nil {
		facts.APIServerPort = owner.Spec.ClusterNetwork.APIServerPort
	}
	cluster, err := plan.NewCluster(facts)
	if err != nil {
		i.stop("correct the spec", "is not valid: %v", err)
		return
	}
	o.Spec = cluster.Explicit()
	i.completeIdentityRef(o.Spec.IdentityRef)

	if !clusterName.MatchString(o.Name) {
		i.stop(replaceTheCluster, "has a name that CAPZ refuses: it takes 2 to 44 lower-case letters, digits and hyphens")
	}
	if o.Spec.ExtendedLocation != nil {
		i.fleet.needs("EXP_EDGEZONE", "true")
	}
	for _, rule := range plan.NarrowedRules(i.record.Defaults()) {
		i.stop("state a rule for that port in the spec, with the access that you want",
			"has the default rule %s narrowed or deleted in Azure; CAPZ would open it again", rule)
	}
	i.checkSubnets(o.Spec.NetworkSpec)
	i.checkLoadBalancers(o.Spec.NetworkSpec)
	// A record that a takeover began lists only a few resources until capaz has signed in, and they are as CAPZ left them.
	if i.record.Provisioned() && i.record.Identity() != (record.Ref{}) {
		i.handOverResources(o)
	}
}

func (i *item) checkSubnets(network infrav1.NetworkSpec) {
	forControlPlane := 0
	for _, subnet := range network.Subnets {
		if subnet.Role == infrav1.SubnetControlPlane || subnet.Role == infrav1.SubnetCluster {
			forControlPlane++
		}
		if subnet.SecurityGroup.Name == "" && subnet.Role != infrav1.SubnetBastion && network.APIServerLB != nil {
			i.stop("set its securityGroup.name", "has no security group on subnet %q, and CAPZ requires one", subnet.Name)
		}
		for _, cidr := range subnet.CIDRBlocks {
			if !within(network.Vnet.CIDRBlocks, cidr) {
				i.stop("add that range to vnet.cidrBlocks", "has the range %s of subnet %q outside the network's, which CAPZ refuses", cidr, subnet.Name)
			}
		}
		rules := subnet.SecurityGroup.SecurityRules
		named := slices.ContainsFunc(rules, func(r infrav1.SecurityRule) bool { return r.Name == "allow_ssh" })
		if named && !slices.ContainsFunc(rules, func(r infrav1.SecurityRule) bool { return r.DestinationPorts == "22" }) {
			i.stop("add a rule of another name whose destinationPorts is 22; it may deny",
				"has a rule allow_ssh that is not for port 22, and CAPZ would add a second of that name")
		}
	}
	if forControlPlane > 1 {
		i.stop("give all but the first the role node", "has several subnets with the role control-plane or cluster, and CAPZ would copy the first over the others")
	}
}

func within(ranges []string, cidr string) bool {
	inner, _ := netip.ParsePrefix(cidr) // what does not parse is within nothing
	return slices.ContainsFunc(ranges, func(text string) bool {
		outer, _ := netip.ParsePrefix(text)
		return outer.Contains(inner.Addr())
	})
}

func (i *item) checkLoadBalancers(network infrav1.NetworkSpec) {
	if api := network.APIServerLB; api != nil {
		i.checkIdleTimeout("apiServerLB", api.IdleTimeoutInMinutes, replaceTheCluster)
		if len(api.FrontendIPs) > 1 {
			i.fleet.needs("EXP_APISERVER_ILB", "true")
		}
	}
	i.checkOutbound("nodeOutboundLB", network.NodeOutboundLB, "lower it")
	i.checkOutbound("controlPlaneOutboundLB", network.ControlPlaneOutboundLB, replaceTheCluster)
}

func (i *item) checkIdleTimeout(field string, minutes *int32, remedy string) {
	if minutes != nil && *minutes > longestIdleTimeout {
		i.stop(remedy, "has %d in %s.idleTimeoutInMinutes, and CAPZ takes at most %d", *minutes, field, longestIdleTimeout)
	}
}

func (i *item) checkOutbound(field string, b *infrav1.LoadBalancerSpec, remedy string) {
	if b == nil || len(b.FrontendIPs) == 0 {
		return
	}
	i.checkIdleTimeout(field, b.IdleTimeoutInMinutes, remedy)
	// CAPZ numbers the first frontend only if there are several. capaz lets it keep its name.
	switch count, numbered := len(b.FrontendIPs), strings.HasSuffix(b.FrontendIPs[0].Name, "-1"); {
	case count > mostOutboundIPs:
		i.stop(remedy, "has %d in %s.frontendIPsCount, and CAPZ takes at most %d", count, field, mostOutboundIPs)
	case count > 1 && !numbered:
		i.stop("set frontendIPsCount back to 1", "has a %s that began with one address, and CAPZ would add another in its place", field)
	case count == 1 && numbered:
		i.stop("set frontendIPsCount to 2 or more", "has a %s that began with several addresses, and CAPZ would add another in place of the first", field)
	}
}
