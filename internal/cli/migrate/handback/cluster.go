package handback

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

const replaceTheCluster = "move the workloads to a cluster that CAPZ can run, and delete this one"

func completeIdentity(p *objectPlan, o *infrav1.AzureClusterIdentity) {
	if secret := &o.Spec.ClientSecret; secret.Name != "" {
		secret.Namespace = cmp.Or(secret.Namespace, o.Namespace)
	}
	switch {
	case o.Spec.Type == infrav1.WorkloadIdentity:
		p.warn("also needs a federated credential for ASO's service account, %s", installation.ASOServiceAccount)
	case o.Spec.Type == infrav1.ServicePrincipalCertificate && o.Spec.CertPath == "":
		p.warn("needs its certificate, with no password, under both of the keys clientSecret and certificate " +
			"of its Secret")
	}
}

func completeIdentityRef(ref *infrav1.ObjectReference) {
	if ref != nil {
		ref.Kind = infrav1.AzureClusterIdentityKind
	}
}

func completeCluster(p *objectPlan, o *infrav1.AzureCluster) {
	p.state.tags[p.clusterKey()] = o.Spec.AdditionalTags
	external := capi.Annotated(o, capi.ManagedByAnnotation)
	p.state.grantsOnGroups[p.clusterKey()] = external || rolescope.GrantsOnGroups(p.record.Defaults())
	if external {
		return // The spec belongs to the program that manages it.
	}
	facts := clusterplan.Facts{
		Object:              o,
		ClusterName:         capi.ClusterName(o),
		Defaults:            p.record.Defaults(),
		DefaultSubscription: p.record.Place().Subscription,
		Features:            clusterplan.Features{EdgeZone: true},
	}
	if owner := p.state.typedClusters[p.clusterKey()]; owner != nil {
		facts.APIServerPort = owner.Spec.ClusterNetwork.APIServerPort
	}
	cluster, err := clusterplan.New(facts)
	if err != nil {
		p.stop("correct the spec", "is not valid: %v", err)
		return
	}
	o.Spec = cluster.Explicit()
	completeIdentityRef(o.Spec.IdentityRef)
	p.noteBastionRanges(o)

	if o.Spec.IdentityRef == nil {
		p.stop("set it", "has no identityRef, which CAPZ requires")
	}
	if !validClusterName.MatchString(o.Name) {
		p.stop(replaceTheCluster,
			"has a name that CAPZ refuses: it takes 2 to 44 lower-case letters, digits and hyphens")
	}
	if o.Spec.ExtendedLocation != nil {
		p.state.requireSetting("EXP_EDGEZONE", "true")
	}
	for _, rule := range clusterplan.NarrowedRules(p.record.Defaults()) {
		p.stop("state a rule for that port in the spec, with the access that you want",
			"has the default rule %s narrowed or deleted in Azure; CAPZ would open it again", rule)
	}
	p.checkSubnets(o.Spec.NetworkSpec)
	p.checkLoadBalancers(o.Spec.NetworkSpec)
	// Until capaz has signed in, a record that a takeover began lists only a few resources. Azure is then still as CAPZ
	// left it, so there is nothing to hand over.
	if p.record.Provisioned() && p.record.Identity() != (record.Ref{}) {
		p.handOverResources(o)
	}
}

func (p *objectPlan) checkSubnets(network infrav1.NetworkSpec) {
	forControlPlane := 0
	for _, subnet := range network.Subnets {
		if subnet.Role == infrav1.SubnetControlPlane || subnet.Role == infrav1.SubnetCluster {
			forControlPlane++
		}
		if subnet.SecurityGroup.Name == "" && subnet.Role != infrav1.SubnetBastion && network.APIServerLB != nil {
			p.stop("set its securityGroup.name",
				"has no security group on subnet %q, and CAPZ requires one", subnet.Name)
		}
		for _, cidr := range subnet.CIDRBlocks {
			if !within(network.Vnet.CIDRBlocks, cidr) {
				p.stop("add that range to vnet.cidrBlocks",
					"has the range %s of subnet %q outside the network's, which CAPZ refuses", cidr, subnet.Name)
			}
		}
		rules := subnet.SecurityGroup.SecurityRules
		hasDefaultName := func(r infrav1.SecurityRule) bool { return r.Name == "allow_ssh" }
		isForSSH := func(r infrav1.SecurityRule) bool { return r.DestinationPorts == "22" }
		if slices.ContainsFunc(rules, hasDefaultName) && !slices.ContainsFunc(rules, isForSSH) {
			p.stop("add a rule of another name whose destinationPorts is 22; it may deny",
				"has a rule allow_ssh that is not for port 22, and CAPZ would add a second of that name")
		}
	}
	if forControlPlane > 1 {
		p.stop("give all but the first the role node",
			"has several subnets with the role control-plane or cluster, and CAPZ would copy the first over the others")
	}
}

func within(ranges []string, cidr string) bool {
	inner, _ := netip.ParsePrefix(cidr) // A range that does not parse is within nothing.
	return slices.ContainsFunc(ranges, func(candidate string) bool {
		outer, _ := netip.ParsePrefix(candidate)
		return outer.Contains(inner.Addr())
	})
}

func (p *objectPlan) checkLoadBalancers(network infrav1.NetworkSpec) {
	if api := network.APIServerLB; api != nil {
		p.checkIdleTimeout("apiServerLB", api.IdleTimeoutInMinutes, replaceTheCluster)
		// The gate concerns only public load balancers, and would add an internal one to every other cluster.
		if api.Type != infrav1.LBTypeInternal && len(api.FrontendIPs) > 1 {
			p.state.requireSetting("EXP_APISERVER_ILB", "true")
		}
	}
	p.checkOutbound("nodeOutboundLB", network.NodeOutboundLB, "lower it")
	p.checkOutbound("controlPlaneOutboundLB", network.ControlPlaneOutboundLB, replaceTheCluster)
}

func (p *objectPlan) checkIdleTimeout(field string, minutes *int32, remedy string) {
	if minutes != nil && *minutes > longestIdleTimeout {
		p.stop(remedy,
			"has %d in %s.idleTimeoutInMinutes, and CAPZ takes at most %d", *minutes, field, longestIdleTimeout)
	}
}

func (p *objectPlan) checkOutbound(field string, b *infrav1.LoadBalancerSpec, remedy string) {
	if b == nil || len(b.FrontendIPs) == 0 {
		return
	}
	p.checkIdleTimeout(field, b.IdleTimeoutInMinutes, remedy)
	// CAPZ numbers the first frontend only if there are several, whereas capaz lets it keep its name.
	count := len(b.FrontendIPs)
	numbered := strings.HasSuffix(b.FrontendIPs[0].Name, "-1")
	switch {
	case count > mostOutboundIPs:
		p.stop(remedy, "has %d in %s.frontendIPsCount, and CAPZ takes at most %d", count, field, mostOutboundIPs)
	case count > 1 && !numbered:
		p.stop("set frontendIPsCount back to 1",
			"has a %s that began with one address, and CAPZ would add another in its place", field)
	case count == 1 && numbered:
		p.stop("set frontendIPsCount to 2 or more",
			"has a %s that began with several addresses, and CAPZ would add another in place of the first", field)
	}
}
