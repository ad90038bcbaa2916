package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

const (
	systemAssigned = "SystemAssigned"
	userAssigned   = "UserAssigned"
)

func (l *managedLayout) addManagedCluster() {
	model := aksCluster{
		Location: l.place.Location, Tags: l.extra.named(l.name).inRole(commonRole),
		SKU: aksSKUOf(l.managed.SKU), Identity: l.aksIdentity(), Properties: l.clusterProperties(),
	}
	l.pins[dnsPrefixPin], l.pins[nodeGroupPin] = model.Properties.DNSPrefix, model.Properties.NodeResourceGroup
	if !l.live.Exists() {
		model.Properties.AgentPoolProfiles = l.firstPools()
	}
	body, err := aso.Patches{
		Kind: aso.ClusterKind, Field: "spec.asoManagedClusterPatches", Texts: l.managed.ASOManagedClusterPatches, Inputs: l.plane.Inputs,
	}.Apply(model)
	if err != nil {
		l.fail(err)
		return
	}
	if l.takesScopeTag(l.plane.ID()) { // after the patches, which could drop it
		body.Set("tags."+roleScopeTag, onGroups)
	}
	setOrOmit(body, "kubernetesVersion", l.live.VersionToSend(body.Text("properties.kubernetesVersion")))
	l.add(converge.Resource{
		ID: l.plane.ID(), Want: body, After: []arm.ID{l.nodeSubnet.id}, Adopt: true, APIVersion: l.plane.apiVersion(),
	})
}

func setOrOmit(body aso.Body, property, value string) {
	if value != "" {
		body.Set("properties."+property, value)
	} else if properties, ok := body["properties"].(map[string]any); ok {
		delete(properties, property)
	}
}

func aksSKUOf(stated *infrav1.ManagedSKU) aksSKU {
	tier := cmp.Or(valueOf(stated).Tier, "Free")
	if tier == "Paid" {
		tier = "Standard"
	}
	return aksSKU{Name: "Base", Tier: tier}
}

func (l *managedLayout) aksIdentity() aksIdentity {
	if stated := valueOf(l.managed.Identity); stated.Type == userAssigned {
		return aksIdentity{Type: userAssigned, UserAssignedIdentities: map[string]struct{}{stated.UserAssignedIdentityResourceID: {}}}
	}
	return aksIdentity{Type: systemAssigned}
}

func (l *managedLayout) clusterProperties() aksClusterProperties {
	spec := l.managed
	p := aksClusterProperties{
		KubernetesVersion: aks.Bare(spec.Version),
		DNSPrefix:         cmp.Or(spec.DNSPrefix, l.live.DNSPrefix, l.name),
		NodeResourceGroup: cmp.Or(spec.NodeResourceGroupName, l.live.NodeResourceGroup, l.plane.NodeGroup()),
		EnableRBAC:        true,

		ServicePrincipalProfile: aksServicePrincipal{ClientID: "msi"},
		NetworkProfile:          l.networkProfile(),
		APIServerAccessProfile:  spec.APIServerAccessProfile,
		HTTPProxyConfig:         l.proxyConfig(),
		AutoUpgradeProfile:      spec.AutoUpgradeProfile,
		AutoScalerProfile:       (*aksAutoScaler)(spec.AutoScalerProfile),
		SecurityProfile:         aksSecurityOf(valueOf(spec.SecurityProfile)),
		OIDCIssuerProfile:       l.issuerProfile(),
		AddonProfiles:           map[string]aksAddon{},
	}
	if spec.SSHPublicKey != "" {
		p.LinuxProfile.AdminUsername = "azureuser"
		p.LinuxProfile.SSH.PublicKeys = []aksPublicKey{{KeyData: decodeSSHKey(spec.SSHPublicKey)}}
	}
	p.IdentityProfile.KubeletIdentity.ResourceID = spec.KubeletUserAssignedIdentity
	if aad := spec.AADProfile; aad != nil {
		p.AADProfile = &aksAAD{Managed: aad.Managed, EnableAzureRBAC: aad.Managed, AdminGroupObjectIDs: aad.AdminGroupObjectIDs}
		p.DisableLocalAccounts = spec.DisableLocalAccounts
	}
	for _, addon := range spec.AddonProfiles {
		p.AddonProfiles[addon.Name] = aksAddon{Enabled: addon.Enabled, Config: addon.Config}
	}
	return p
}

func (l *managedLayout) networkProfile() aksNetwork {
	spec := l.managed
	network := aksNetwork{
		NetworkPlugin: cmp.Or(spec.NetworkPlugin, "azure"), NetworkPluginMode: spec.NetworkPluginMode,
		NetworkPolicy: spec.NetworkPolicy, NetworkDataplane: spec.NetworkDataplane, OutboundType: spec.OutboundType,
		LoadBalancerSKU: strings.ToLower(cmp.Or(spec.LoadBalancerSKU, "Standard")),
		PodCIDR:         joined(l.plane.PodRanges), ServiceCIDR: joined(l.plane.ServiceRanges), DNSServiceIP: l.dnsServiceIP(),
	}
	if stated := spec.LoadBalancerProfile; stated != nil {
		balancer := &network.LoadBalancerProfile
		balancer.ManagedOutboundIPs.Count = stated.ManagedOutboundIPs
		balancer.OutboundIPs.PublicIPs = aksReferences(stated.OutboundIPs)
		balancer.OutboundIPPrefixes.PublicIPPrefixes = aksReferences(stated.OutboundIPPrefixes)
		balancer.AllocatedOutboundPorts, balancer.IdleTimeoutInMinutes = stated.AllocatedOutboundPorts, stated.IdleTimeoutInMinutes
	}
	return network
}

// dnsServiceIP is by default the service range's address with 10 as its last byte.
func (l *managedLayout) dnsServiceIP() string {
	ranges := prefixes(l.plane.ServiceRanges)
	if l.managed.DNSServiceIP != "" || len(ranges) != 1 {
		return l.managed.DNSServiceIP
	}
	bytes := ranges[0].Addr().AsSlice()
	bytes[len(bytes)-1] = 10
	address, _ := netip.AddrFromSlice(bytes) // they came from an address
	return address.String()
}

func (l *managedLayout) proxyConfig() *infrav1.HTTPProxyConfig {
	config := l.managed.HTTPProxyConfig.DeepCopy()
	if config != nil {
		config.NoProxy = l.live.NoProxyToSend(config.NoProxy)
	}
	return config
}

// issuerProfile never asks for an issuer to be turned off, which AKS cannot do.
func (l *managedLayout) issuerProfile() *aksToggle {
	stated := l.managed.OIDCIssuerProfile
	if stated == nil || !stated.Enabled && l.live.OIDCIssuerProfile.IssuerURL != "" {
		return nil
	}
	return &aksToggle{Enabled: stated.Enabled}
}

func aksSecurityOf(spec infrav1.ManagedSecurityProfile) aksSecurity {
	security := aksSecurity{
		AzureKeyVaultKMS: (*aksKMS)(spec.AzureKeyVaultKMS),
		ImageCleaner:     (*aksImageCleaner)(spec.ImageCleaner),
		WorkloadIdentity: (*aksToggle)(spec.WorkloadIdentity),
	}
	if defender := spec.Defender; defender != nil {
		security.Defender = &aksDefender{defender.LogAnalyticsWorkspaceResourceID, aksToggle(defender.SecurityMonitoring)}
	}
	return security
}

// firstPools are those that the cluster is created with. One that cannot be created yet is left to its
// own controller, which reports why.
func (l *managedLayout) firstPools() []aso.Body {
	var profiles []aso.Body
	hasSystem := false
	for _, pool := range l.plane.Pools {
		pool.ControlPlane.Defaults = l.pins
		d := newDraft(l.place, pool.Defaults, unseen{})
		body, halt := pool.body(d, aks.Cluster{CurrentKubernetesVersion: aks.Bare(l.managed.Version)}, aks.Pool{})
		if halt != nil || d.err != nil {
			continue
		}
		profile, _ := body["properties"].(map[string]any)
		profile["name"] = pool.Name()
		profiles, hasSystem = append(profiles, profile), hasSystem || isSystem(body)
	}
	if !hasSystem {
		l.fail(outcome.Block(infrav1.WaitingForSystemPoolReason,
			"AKS needs a system pool to create the cluster with; add a MachinePool, at the control plane's version, whose "+
				"AzureManagedMachinePool has mode System, or see the Ready condition of the one that there is"))
	}
	slices.SortFunc(profiles, func(a, b aso.Body) int { return cmp.Compare(a.Text("name"), b.Text("name")) })
	return profiles
}
