// Package azurejson renders azure.json, the file that configures the cloud provider on a node.
package azurejson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// Cluster is what azure.json says about a cluster.
type Cluster struct {
	Place    record.Place
	EdgeZone string
	// Subnet is the name of the nodes' subnet. SecurityGroup and RouteTable are the names of what is attached to it.
	Subnet, SecurityGroup, RouteTable string
	// SecurityGroupIn is the resource group of the security group. Default: the network's.
	SecurityGroupIn string
	// RouteTableIn is the resource group of the route table. Default: the cluster's, where the cloud provider creates a
	// table that is missing.
	RouteTableIn string
	// LoadBalancer is the name of the nodes' outbound load balancer, which is in the cluster's group.
	LoadBalancer string
	// Overrides must have passed CheckOverrides.
	Overrides infrav1.CloudProviderConfigOverrides
}

// Credential is how the cloud provider signs in. It uses the VM's identity if SystemAssigned or UserAssignedClientID is
// set, and otherwise the client's ID and secret.
type Credential struct {
	TenantID, ClientID, ClientSecret string
	SystemAssigned                   bool
	UserAssignedClientID             string
}

// config has its fields in CAPZ's order, so that a takeover rewrites no Secret.
type config struct {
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
	RouteTableResourceGroup      string `json:"routeTableResourceGroup,omitempty"`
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

// Render returns the text of azure.json. With flexibleNodes, the cloud provider also supports Flexible scale sets.
func Render(cluster Cluster, credential Credential, flexibleNodes bool) ([]byte, error) {
	c := config{
		Cloud:                        cluster.Place.Cloud,
		TenantID:                     credential.TenantID,
		SubscriptionID:               cluster.Place.Subscription,
		ResourceGroup:                cluster.Place.Group,
		SecurityGroupName:            cluster.SecurityGroup,
		SecurityGroupResourceGroup:   cmp.Or(cluster.SecurityGroupIn, cluster.Place.NetworkGroup),
		Location:                     cluster.Place.Location,
		VMType:                       "vmss",
		VnetName:                     cluster.Place.Network,
		VnetResourceGroup:            cluster.Place.NetworkGroup,
		SubnetName:                   cluster.Subnet,
		RouteTableName:               cluster.RouteTable,
		LoadBalancerSKU:              string(infrav1.LBSKUStandard),
		LoadBalancerName:             cluster.LoadBalancer,
		MaximumLoadBalancerRuleCount: 250,
		UseInstanceMetadata:          true,
		EnableVMSSFlexNodes:          flexibleNodes,
	}
	if !strings.EqualFold(cluster.RouteTableIn, cluster.Place.Group) {
		c.RouteTableResourceGroup = cluster.RouteTableIn
	}
	if cluster.EdgeZone != "" {
		c.ExtendedLocationType = string(infrav1.ExtendedLocationEdgeZone)
		c.ExtendedLocationName = cluster.EdgeZone
	}
	if credential.SystemAssigned || credential.UserAssignedClientID != "" {
		c.UseManagedIdentityExtension = true
		c.UserAssignedIdentityID = credential.UserAssignedClientID
	} else {
		c.ClientID = credential.ClientID
		c.ClientSecret = credential.ClientSecret
	}
	c.override(cluster.Overrides)

	rendered, err := json.MarshalIndent(c, "", "    ")
	if err != nil {
		return nil, fmt.Errorf("encoding azure.json: %w", err)
	}
	return rendered, nil
}
