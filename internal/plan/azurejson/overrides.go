package azurejson

import (
	"math"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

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

// rateLimits points to the field for each name that a spec can use.
func (c *config) rateLimits() map[infrav1.RateLimitName]**rateLimit {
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

func (c *config) override(overrides infrav1.CloudProviderConfigOverrides) {
	fields := c.rateLimits()
	for _, limit := range overrides.RateLimits {
		*fields[limit.Name] = &rateLimit{
			Enabled:     limit.Config.CloudProviderRateLimit,
			QPS:         float32(plan.Float(limit.Config.CloudProviderRateLimitQPS)),
			Bucket:      limit.Config.CloudProviderRateLimitBucket,
			QPSWrite:    float32(plan.Float(limit.Config.CloudProviderRateLimitQPSWrite)),
			BucketWrite: limit.Config.CloudProviderRateLimitBucketWrite,
		}
	}
	stated := overrides.BackOffs
	c.backOff = backOff{
		On:       stated.CloudProviderBackoff,
		Retries:  stated.CloudProviderBackoffRetries,
		Exponent: plan.Float(stated.CloudProviderBackoffExponent),
		Duration: stated.CloudProviderBackoffDuration,
		Jitter:   plan.Float(stated.CloudProviderBackoffJitter),
	}
}

// CheckOverrides checks the cloudProviderConfigOverrides at the path.
func CheckOverrides(p *plan.Problems, path *field.Path, overrides infrav1.CloudProviderConfigOverrides) {
	checkNumber := func(path *field.Path, quantity *infrav1.Quantity) {
		if value := plan.Float(quantity); !(value >= 0 && value <= math.MaxFloat32) {
			p.Refuse(path, "is negative or too large: use a number such as 1.5")
		}
	}
	p.AtMost(path.Child("rateLimits"), len(overrides.RateLimits), plan.MaxListLength)
	known := new(config).rateLimits()
	for i, limit := range overrides.RateLimits {
		path := path.Child("rateLimits").Index(i)
		if known[limit.Name] == nil {
			p.Refuse(path.Child("name"), "is %s: use a name that the cloud provider knows, such as %s",
				plan.Quote(string(limit.Name)), infrav1.DefaultRateLimit)
		}
		checkNumber(path.Child("config", "cloudProviderRateLimitQPS"), limit.Config.CloudProviderRateLimitQPS)
		checkNumber(path.Child("config", "cloudProviderRateLimitQPSWrite"), limit.Config.CloudProviderRateLimitQPSWrite)
	}
	checkNumber(path.Child("backOffs", "cloudProviderBackoffExponent"), overrides.BackOffs.CloudProviderBackoffExponent)
	checkNumber(path.Child("backOffs", "cloudProviderBackoffJitter"), overrides.BackOffs.CloudProviderBackoffJitter)
}
