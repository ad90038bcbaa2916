package handback

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func completeControlPlane(i *item, o *infrav1.AzureManagedControlPlane) {
	i.fleet.tags[i.clusterKey()] = o.Spec.AdditionalTags
	i.fleet.onGroups[i.clusterKey()] = plan.GrantsOnGroups(i.record.Defaults())
	plane := plan.ControlPlane{Object: o, ClusterName: capi.ClusterName(o), Defaults: i.record.Defaults(), DefaultSubscription: i.record.Place().Subscription}
	o.Spec = plane.Explicit()
	i.completeIdentityRef(o.Spec.IdentityRef)
	i.warnOfGuests()

	if address := o.Spec.DNSServiceIP; address != "" && !strings.HasSuffix(address, ".10") {
		i.stop(replaceTheCluster, "has the dnsServiceIP %s, and CAPZ takes only one that ends in .10", address)
	}
	if o.Spec.FleetsMember != nil && o.Name != plane.ClusterName {
		i.stop("remove fleetsMember, and join the fleet by other means", "is in a fleet, where CAPZ would enter it under its Cluster's name")
	}
	// The schema adds default ranges that capaz does not hold an existing network to. ASO would.
	place, network := i.record.Place(), o.Spec.VirtualNetwork
	if i.owns(arm.GroupID(place.Subscription, place.NetworkGroup).Child(arm.Networks, place.Network)) {
		addressSpace, subnetRanges := plane.Ranges()
		i.checkRange("virtualNetwork.cidrBlock", network.CIDRBlock, addressSpace)
		i.checkRange("virtualNetwork.subnet.cidrBlock", network.Subnet.CIDRBlock, subnetRanges)
	}
}

func (i *item) checkRange(field, stated string, inAzure []string) {
	if len(inAzure) > 0 && !slices.Equal(inAzure, []string{stated}) {
		i.stop(`leave one range in Azure, and set the field to "", which stands for that one`,
			"has %s in %s, and CAPZ would put that in place of Azure's %s", stated, field, strings.Join(inAzure, ", "))
	}
}

func completeControlPlaneTemplate(i *item, o *infrav1.AzureManagedControlPlaneTemplate) {
	spec := plan.ExplicitControlPlaneTemplate(o)
	if spec.FleetsMember != nil && spec.FleetsMember.Name != "" {
		i.stop("remove it, and set it with a patch of the ClusterClass", "has a fleetsMember.name, which CAPZ's templates lack")
	}
	if spec.Version == "" {
		i.stop("set it to any version; a Cluster's topology overrides it", "has no version, which CAPZ requires")
	}
	i.completeIdentityRef(spec.IdentityRef)
	o.Spec.Template.Spec = spec
}

func completeAgentPool(i *item, o *infrav1.AzureManagedMachinePool) {
	o.Spec = plan.ExplicitAgentPool(o, i.record.Defaults())
	metav1.SetMetaDataLabel(&o.ObjectMeta, infrav1.AgentPoolModeLabel, string(o.Spec.Mode))
}

func completeAgentPoolTemplate(_ *item, o *infrav1.AzureManagedMachinePoolTemplate) {
	spec := &o.Spec.Template.Spec
	spec.Name = cmp.Or(spec.Name, o.Name)
}
