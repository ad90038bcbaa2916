package plan

import (
	"encoding/json"
	"fmt"
	"math"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// NodeCredential is how the cloud provider on a node signs in: as the VM if SystemAssigned or
// UserAssignedClientID is set, and otherwise as the client.
type NodeCredential struct {
	TenantID, ClientID, ClientSecret string
	SystemAssigned                   bool
	UserAssignedClientID             string
}

// cloudConfig is azure.json. Its fields are in CAPZ's order, so that a takeover rewrites no Secret.
type cloudConfig struct {
	Cloud                        string `json:"cloud"`
	TenantID                     string `json:"tenantId"`
	SubscriptionID               string `json:"subscriptionId"`
	ClientID                     string `json:"aadClientId,omitempty"`
	ClientSecret                 string `json:"aadClientSecret,omitempty"`
	ResourceGroup                string `json:"resourceGroup"`
	SecurityGroupName            string `json:"securityGroupName"`
	SecurityGroupResourceGroup   string `json:"securityGroupResourceGroup"`
	Location                     string `json:"location"`
	ExtendedLocationType         string `json:"extendedLocationType,omitempty"`
	ExtendedLocationName         string `json:"extendedLocationName,omitempty"`
	VMType                       string `json:"vmType"`
	VnetName                     string `json:"vnetName"`
	VnetResourceGroup            string `json:"vnetResourceGroup"`
	SubnetName                   string `json:"subnetName"`
	RouteTableName               string `json:"routeTableName"`
	LoadBalancerSKU              string `json:"loadBalancerSku"`
	LoadBalancerName             string `json:"loadBalancerName"`
	MaximumLoadBalancerRuleCount int    `json:"maximumLoadBalancerRuleCount"`
	UseManagedIdentityExtension  bool   `json:"useManagedIdentityExtension"`
	UseInstanceMetadata          bool   `json:"useInstanceMetadata"`
	EnableVMSSFlexNodes          bool   `json:"enableVmssFlexNodes,omitempty"`
	UserAssignedIdentityID       string `json:"userAssignedIdentityID,omitempty"`

	*rateLimit
	Route           *rateLimit `json:"routeRateLimit,omitempty"`
	Subnets         *rateLimit `json:"subnetsRateLimit,omitempty"`
	Interface       *rateLimit `json:"interfaceRateLimit,omitempty"`
	RouteTable      *rateLimit `json:"routeTableRateLimit,omitempty"`
	LoadBalancer    *rateLimit `json:"loadBalancerRateLimit,omitempty"`
	PublicIP        *rateLimit `json:"publicIPAddressRateLimit,omitempty"`
	SecurityGroup   *rateLimit `json:"securityGroupRateLimit,omitempty"`
	VM              *rateLimit `json:"virtualMachineRateLimit,omitempty"`
	StorageAccount  *rateLimit `json:"storageAccountRateLimit,omitempty"`
	Disk            *rateLimit `json:"diskRateLimit,omitempty"`
	Snapshot        *rateLimit `json:"snapshotRateLimit,omitempty"`
	ScaleSet        *rateLimit `json:"virtualMachineScaleSetRateLimit,omitempty"`
	Sizes           *rateLimit `json:"virtualMachineSizesRateLimit,omitempty"`
	AvailabilitySet *rateLimit `json:"availabilitySetRateLimit,omitempty"`

	backOff
}

type rateLimit struct {
	Enabled     bool    `json:"cloudProviderRateLimit,omitempty"`
	QPS         float32 `json:"cloudProviderRateLimitQPS,omitempty"`
	Bucket      int     `json:"cloudProviderRateLimitBucket,omitempty"`
	QPSWrite    float32 `json:"cloudProviderRateLimitQPSWrite,omitempty"`
	BucketWrite int     `json:"cloudProviderRateLimitBucketWrite,omitempty"`
}

type backOff struct {
	On       bool    `json:"cloudProviderBackoff,omitempty"`
	Retries  int     `json:"cloudProviderBackoffRetries,omitempty"`
	Exponent float64 `json:"cloudProviderBackoffExponent,omitempty"`
	Duration int     `json:"cloudProviderBackoffDuration,omitempty"`
	Jitter   float64 `json:"cloudProviderBackoffJitter,omitempty"`
}

const overridesField = "spec.cloudProviderConfigOverrides"

// CloudConfig is the azure.json that the cloud provider reads on a node.
func (c *Cluster) CloudConfig(credential NodeCredential) ([]byte, error) {
	l := c.accepted
	nodes := valueOf(l.nodeSubnet)
	config := cloudConfig{
		Cloud: l.place.Cloud, TenantID: credential.TenantID, SubscriptionID: l.place.Subscription,
		ResourceGroup: l.place.Group, Location: l.place.Location,
		VnetName: l.place.Network, VnetResourceGroup: l.place.NetworkGroup,
		SubnetName: nodes.id.Name(), RouteTableName: nodes.routeTable,
		SecurityGroupName: nodes.securityGroup, SecurityGroupResourceGroup: l.place.NetworkGroup,
		LoadBalancerName: valueOf(l.nodeOutbound).id.Name(), LoadBalancerSKU: string(infrav1.LBSKUStandard),
		MaximumLoadBalancerRuleCount: 250,
		VMType:                       "vmss",
		UseInstanceMetadata:          true,
		EnableVMSSFlexNodes:          c.facts.Features.MachinePool,
	}
	if l.edgeZone != "" {
		config.ExtendedLocationType, config.ExtendedLocationName = string(infrav1.ExtendedLocationEdgeZone), l.edgeZone
	}
	if credential.SystemAssigned || credential.UserAssignedClientID != "" {
		config.UseManagedIdentityExtension, config.UserAssignedIdentityID = true, credential.UserAssignedClientID
	} else {
		config.ClientID, config.ClientSecret = credential.ClientID, credential.ClientSecret
	}
	config.override(valueOf(l.spec.CloudProviderConfigOverrides))

	text, err := json.MarshalIndent(config, "", "    ")
	if err != nil {
		return nil, fmt.Errorf("encoding azure.json: %w", err)
	}
	return text, nil
}

func (c *cloudConfig) rateLimits() map[infrav1.RateLimitName]**rateLimit {
	return map[infrav1.RateLimitName]**rateLimit{
		infrav1.DefaultRateLimit:                &c.rateLimit,
		infrav1.RouteRateLimit:                  &c.Route,
		infrav1.SubnetsRateLimit:                &c.Subnets,
		infrav1.InterfaceRateLimit:              &c.Interface,
		infrav1.RouteTableRateLimit:             &c.RouteTable,
		infrav1.LoadBalancerRateLimit:           &c.LoadBalancer,
		infrav1.PublicIPAddressRateLimit:        &c.PublicIP,
		infrav1.SecurityGroupRateLimit:          &c.SecurityGroup,
		infrav1.VirtualMachineRateLimit:         &c.VM,
		infrav1.StorageAccountRateLimit:         &c.StorageAccount,
		infrav1.DiskRateLimit:                   &c.Disk,
		infrav1.SnapshotRateLimit:               &c.Snapshot,
		infrav1.VirtualMachineScaleSetRateLimit: &c.ScaleSet,
		infrav1.VirtualMachineSizesRateLimit:    &c.Sizes,
		infrav1.AvailabilitySetRateLimit:        &c.AvailabilitySet,
	}
}

func (c *cloudConfig) override(overrides infrav1.CloudProviderConfigOverrides) {
	slots := c.rateLimits()
	for _, limit := range overrides.RateLimits {
		*slots[limit.Name] = &rateLimit{
			Enabled:     limit.Config.CloudProviderRateLimit,
			QPS:         float32(asFloat(limit.Config.CloudProviderRateLimitQPS)),
			Bucket:      limit.Config.CloudProviderRateLimitBucket,
			QPSWrite:    float32(asFloat(limit.Config.CloudProviderRateLimitQPSWrite)),
			BucketWrite: limit.Config.CloudProviderRateLimitBucketWrite,
		}
	}
	stated := overrides.BackOffs
	c.backOff = backOff{
		On:       stated.CloudProviderBackoff,
		Retries:  stated.CloudProviderBackoffRetries,
		Exponent: asFloat(stated.CloudProviderBackoffExponent),
		Duration: stated.CloudProviderBackoffDuration,
		Jitter:   asFloat(stated.CloudProviderBackoffJitter),
	}
}

func asFloat(quantity *infrav1.Quantity) float64 {
	if quantity == nil {
		return 0
	}
	return quantity.AsApproximateFloat64()
}

func (p *problems) checkOverrides(overrides *infrav1.CloudProviderConfigOverrides) {
	if overrides == nil {
		return
	}
	inRange := func(field string, quantity *infrav1.Quantity) {
		if value := asFloat(quantity); !(value >= 0 && value <= math.MaxFloat32) {
			p.refuse(field, "is negative or too large: use a number such as 1.5")
		}
	}
	p.atMost(overridesField+".rateLimits", len(overrides.RateLimits), mostListed)
	known := new(cloudConfig).rateLimits()
	for i, limit := range overrides.RateLimits {
		field := item(overridesField+".rateLimits", i)
		if known[limit.Name] == nil {
			p.refuse(field+".name", "is %s: use a name that the cloud provider knows, such as %s", quote(string(limit.Name)), infrav1.DefaultRateLimit)
		}
		inRange(field+".config.cloudProviderRateLimitQPS", limit.Config.CloudProviderRateLimitQPS)
		inRange(field+".config.cloudProviderRateLimitQPSWrite", limit.Config.CloudProviderRateLimitQPSWrite)
	}
	inRange(overridesField+".backOffs.cloudProviderBackoffExponent", overrides.BackOffs.CloudProviderBackoffExponent)
	inRange(overridesField+".backOffs.cloudProviderBackoffJitter", overrides.BackOffs.CloudProviderBackoffJitter)
}
