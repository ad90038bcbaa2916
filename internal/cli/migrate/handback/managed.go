package handback

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

func completeControlPlane(p *objectPlan, o *infrav1.AzureManagedControlPlane) {
	p.state.tags[p.clusterKey()] = o.Spec.AdditionalTags
	p.state.grantsOnGroups[p.clusterKey()] = rolescope.GrantsOnGroups(p.record.Defaults())
	plane := managedplan.ControlPlane{
		Object:              o,
		ClusterName:         capi.ClusterName(o),
		Defaults:            p.record.Defaults(),
		DefaultSubscription: p.record.Place().Subscription,
	}
	o.Spec = plane.Explicit()
	completeIdentityRef(o.Spec.IdentityRef)

	if address := o.Spec.DNSServiceIP; address != "" && !strings.HasSuffix(address, ".10") {
		p.stop(replaceTheCluster, "has the dnsServiceIP %s, and CAPZ takes only one that ends in .10", address)
	}
	if o.Spec.FleetsMember != nil && o.Name != plane.ClusterName {
		p.stop("remove fleetsMember, and join the fleet by other means",
			"is in a fleet, where CAPZ would enter it under its Cluster's name")
	}
	// The schema adds default ranges. capaz does not apply those to an existing network, but ASO would.
	place := p.record.Place()
	network := o.Spec.VirtualNetwork
	if p.owns(arm.GroupID(place.Subscription, place.NetworkGroup).Child(arm.Networks, place.Network)) {
		addressSpace, subnetRanges := plane.Ranges()
		p.checkRange("virtualNetwork.cidrBlock", network.CIDRBlock, addressSpace)
		p.checkRange("virtualNetwork.subnet.cidrBlock", network.Subnet.CIDRBlock, subnetRanges)
	}
}

func (p *objectPlan) checkRange(field, stated string, inAzure []string) {
	if len(inAzure) > 0 && !slices.Equal(inAzure, []string{stated}) {
		p.stop(`leave one range in Azure, and set the field to "", which stands for that one`,
			"has %s in %s, and CAPZ would put that in place of Azure's %s", stated, field, strings.Join(inAzure, ", "))
	}
}

func completeControlPlaneTemplate(_ *objectPlan, o *infrav1.AzureManagedControlPlaneTemplate) {
	spec := managedplan.ExplicitControlPlaneTemplate(o)
	completeIdentityRef(spec.IdentityRef)
	o.Spec.Template.Spec = spec
}

func completeAgentPool(p *objectPlan, o *infrav1.AzureManagedMachinePool) {
	o.Spec = managedplan.ExplicitAgentPool(o, p.record.Defaults())
	metav1.SetMetaDataLabel(&o.ObjectMeta, infrav1.AgentPoolModeLabel, string(o.Spec.Mode))
}

func completeAgentPoolTemplate(_ *objectPlan, o *infrav1.AzureManagedMachinePoolTemplate) {
	spec := &o.Spec.Template.Spec
	spec.Name = cmp.Or(spec.Name, o.Name)
}
