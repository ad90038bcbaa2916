package cluster

import (
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

// The limits on subnets and peerings keep the record within the size of an annotation. The others are Azure's, or above
// them.
const (
	maxSubnets       = 128
	maxPeerings      = 128
	maxSecurityRules = 1000
	maxHostLength    = 512
	maxPort          = 65535
)

// checkSize comes before all other steps, because their work grows faster than these lists do.
func (d *draft) checkSize() {
	network := d.spec.NetworkSpec
	d.AtMost(subnetsPath, len(network.Subnets)-d.countDefaultSubnets(), maxSubnets)
	d.AtMost(peeringsPath, len(network.Vnet.Peerings), maxPeerings)

	var endpoints, rules int
	for _, s := range network.Subnets {
		endpoints += len(s.PrivateEndpoints)
		rules += len(s.SecurityGroup.SecurityRules)
	}
	allSubnets := subnetsPath.Key("")
	d.AtMost(allSubnets.Child("privateEndpoints"), endpoints, vnet.MaxPrivateEndpoints)
	d.AtMost(allSubnets.Child("securityGroup", "securityRules"), rules, maxSecurityRules)
}

func (d *draft) checkCloudProviderOverrides() {
	path := plan.SpecPath.Child("cloudProviderConfigOverrides")
	azurejson.CheckOverrides(d.Problems, path, plan.ValueOf(d.spec.CloudProviderConfigOverrides))
}

func (d *draft) checkIdentityRef() {
	path := plan.SpecPath.Child("identityRef", "kind")
	plan.OneOf(d.Problems, path, plan.ValueOf(d.spec.IdentityRef).Kind, "", "AzureClusterIdentity")
}
