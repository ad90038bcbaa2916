package managed

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

const (
	systemAssigned = "SystemAssigned"
	userAssigned   = "UserAssigned"
)

func (d *draft) addCluster() {
	id := d.facts.ID()
	model := aksCluster{
		Location:   d.Place.Location,
		Tags:       d.additionalTags.WithName(d.name).WithRole(plan.CommonRole),
		SKU:        skuOf(d.spec.SKU),
		Identity:   d.identity(),
		Properties: d.clusterProperties(),
	}
	d.NewPins[dnsPrefixPin] = model.Properties.DNSPrefix
	d.NewPins[nodeGroupPin] = model.Properties.NodeResourceGroup
	if !d.live.Exists() {
		model.Properties.AgentPoolProfiles = d.firstPools()
	}
	body, err := d.facts.patch(model)
	if err != nil {
		d.Fail(err)
		return
	}
	// The tag is set after the patches, because a patch could remove it.
	if rolescope.NeedsTag(d.Draft, id, d.additionalTags) {
		body.Set("tags."+rolescope.Tag, string(rolescope.Groups))
	}
	setOrOmit(body, "kubernetesVersion", d.live.VersionToSend(body.Text("properties.kubernetesVersion")))
	d.Add(graph.Resource{
		ID:         id,
		Want:       body,
		After:      []arm.ID{d.subnet.id},
		Ownership:  graph.ByName,
		APIVersion: d.facts.apiVersion(),
	})
}

func skuOf(stated *infrav1.ManagedSKU) aksSKU {
	tier := cmp.Or(plan.ValueOf(stated).Tier, "Free")
	if tier == "Paid" {
		tier = "Standard"
	}
	return aksSKU{Name: "Base", Tier: tier}
}

func (d *draft) identity() aksIdentity {
	stated := plan.ValueOf(d.spec.Identity)
	if stated.Type != userAssigned {
		return aksIdentity{Type: systemAssigned}
	}
	identities := map[string]struct{}{stated.UserAssignedIdentityResourceID: {}}
	return aksIdentity{Type: userAssigned, UserAssignedIdentities: identities}
}

func (d *draft) clusterProperties() aksClusterProperties {
	spec := d.spec
	p := aksClusterProperties{
		KubernetesVersion: aks.Bare(spec.Version),
		DNSPrefix:         cmp.Or(spec.DNSPrefix, d.live.DNSPrefix, d.name),
		NodeResourceGroup: cmp.Or(spec.NodeResourceGroupName, d.live.NodeResourceGroup, d.facts.NodeGroup()),
		EnableRBAC:        true,

		ServicePrincipalProfile: aksServicePrincipal{ClientID: "msi"},
		NetworkProfile:          d.networkProfile(),
		APIServerAccessProfile:  spec.APIServerAccessProfile,
		HTTPProxyConfig:         d.proxyConfig(),
		AutoUpgradeProfile:      spec.AutoUpgradeProfile,
		AutoScalerProfile:       (*aksAutoScaler)(spec.AutoScalerProfile),
		SecurityProfile:         securityProfile(plan.ValueOf(spec.SecurityProfile)),
		OIDCIssuerProfile:       d.issuerProfile(),
		AddonProfiles:           map[string]aksAddon{},
	}
	if spec.SSHPublicKey != "" {
		p.LinuxProfile.AdminUsername = "azureuser"
		p.LinuxProfile.SSH.PublicKeys = []aksPublicKey{{KeyData: plan.DecodeSSHKey(spec.SSHPublicKey)}}
	}
	p.IdentityProfile.KubeletIdentity.ResourceID = spec.KubeletUserAssignedIdentity
	if aad := spec.AADProfile; aad != nil {
		p.AADProfile = &aksAAD{
			Managed:             aad.Managed,
			EnableAzureRBAC:     aad.Managed,
			AdminGroupObjectIDs: aad.AdminGroupObjectIDs,
		}
		p.DisableLocalAccounts = spec.DisableLocalAccounts
	}
	for _, addon := range spec.AddonProfiles {
		p.AddonProfiles[addon.Name] = aksAddon{Enabled: addon.Enabled, Config: addon.Config}
	}
	return p
}

func (d *draft) networkProfile() aksNetwork {
	spec := d.spec
	network := aksNetwork{
		NetworkPlugin:     cmp.Or(spec.NetworkPlugin, "azure"),
		NetworkPluginMode: spec.NetworkPluginMode,
		NetworkPolicy:     spec.NetworkPolicy,
		NetworkDataplane:  spec.NetworkDataplane,
		OutboundType:      spec.OutboundType,
		LoadBalancerSKU:   strings.ToLower(cmp.Or(spec.LoadBalancerSKU, "Standard")),
		PodCIDR:           plan.JoinList(d.facts.PodRanges),
		ServiceCIDR:       plan.JoinList(d.facts.ServiceRanges),
		DNSServiceIP:      d.dnsServiceIP(),
	}
	if stated := spec.LoadBalancerProfile; stated != nil {
		balancer := &network.LoadBalancerProfile
		balancer.ManagedOutboundIPs.Count = stated.ManagedOutboundIPs
		balancer.OutboundIPs.PublicIPs = aksReferences(stated.OutboundIPs)
		balancer.OutboundIPPrefixes.PublicIPPrefixes = aksReferences(stated.OutboundIPPrefixes)
		balancer.AllocatedOutboundPorts = stated.AllocatedOutboundPorts
		balancer.IdleTimeoutInMinutes = stated.IdleTimeoutInMinutes
	}
	return network
}

// dnsServiceIP defaults to the address of the service range with 10 as its last byte.
func (d *draft) dnsServiceIP() string {
	ranges := vnet.Ranges(d.facts.ServiceRanges).Prefixes()
	if d.spec.DNSServiceIP != "" || len(ranges) != 1 {
		return d.spec.DNSServiceIP
	}
	octets := ranges[0].Addr().AsSlice()
	octets[len(octets)-1] = 10
	address, _ := netip.AddrFromSlice(octets) // the length is that of an address
	return address.String()
}

func (d *draft) proxyConfig() *infrav1.HTTPProxyConfig {
	config := d.spec.HTTPProxyConfig.DeepCopy()
	if config != nil {
		config.NoProxy = d.live.NoProxyToSend(config.NoProxy)
	}
	return config
}

// issuerProfile never asks to turn an issuer off, because AKS cannot do that.
func (d *draft) issuerProfile() *aksToggle {
	stated := d.spec.OIDCIssuerProfile
	if stated == nil || !stated.Enabled && d.live.OIDCIssuerProfile.IssuerURL != "" {
		return nil
	}
	return &aksToggle{Enabled: stated.Enabled}
}

func securityProfile(spec infrav1.ManagedSecurityProfile) aksSecurity {
	security := aksSecurity{
		AzureKeyVaultKMS: (*aksKMS)(spec.AzureKeyVaultKMS),
		ImageCleaner:     (*aksImageCleaner)(spec.ImageCleaner),
		WorkloadIdentity: (*aksToggle)(spec.WorkloadIdentity),
	}
	if defender := spec.Defender; defender != nil {
		security.Defender = &aksDefender{
			LogAnalyticsWorkspaceResourceID: defender.LogAnalyticsWorkspaceResourceID,
			SecurityMonitoring:              aksToggle(defender.SecurityMonitoring),
		}
	}
	return security
}

// firstPools are the pools that the cluster is created with. One that cannot be created yet is left out, and its own
// controller reports why.
func (d *draft) firstPools() []aso.Body {
	expected := aks.Cluster{CurrentKubernetesVersion: aks.Bare(d.spec.Version)}
	var profiles []aso.Body
	hasSystemPool := false
	for _, pool := range d.facts.Pools {
		pool.ControlPlane.Defaults = d.NewPins
		poolDraft := plan.NewDraft(d.Place, pool.Defaults, plan.Unobserved{})
		body, held := pool.body(poolDraft, expected, aks.Pool{})
		if held != nil || poolDraft.Err() != nil {
			continue
		}
		profile, _ := body["properties"].(map[string]any)
		profile["name"] = pool.Name()
		profiles = append(profiles, profile)
		hasSystemPool = hasSystemPool || isSystem(body)
	}
	if !hasSystemPool {
		d.Fail(outcome.Block(infrav1.WaitingForSystemPoolReason, "AKS needs a system pool to create the cluster with; "+
			"add a MachinePool, at the control plane's version, whose AzureManagedMachinePool has mode System, "+
			"or see the Ready condition of the one that there is"))
	}
	slices.SortFunc(profiles, func(a, b aso.Body) int { return cmp.Compare(a.Text("name"), b.Text("name")) })
	return profiles
}
