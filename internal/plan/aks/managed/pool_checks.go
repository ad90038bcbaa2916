package managed

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

const (
	maxPoolTags              = 50
	maxPoolLabels            = 1024
	maxWindowsPoolNameLength = 6
)

var (
	poolName = plan.NameRule{
		Pattern:     regexp.MustCompile(`^[a-z][a-z0-9]*$`),
		MaxLength:   12,
		Description: "lower-case letters and digits that start with a letter",
	}
	unsafeSysctl = regexp.MustCompile(`^(kernel\.shm.+|kernel\.msg.+|kernel\.sem|fs\.mqueue\..+|net\..+)$`)
)

func (p AgentPool) check(d *plan.Draft) {
	spec := p.Object.Spec
	path := plan.SpecPath
	nameRule := poolName
	if spec.OSType == "Windows" {
		nameRule = poolName.UpTo(maxWindowsPoolNameLength)
	}
	d.CheckName(path.Child("name"), p.Name(), nameRule)
	d.Required(path.Child("sku"), spec.SKU)
	plan.OneOf(d.Problems, path.Child("mode"), spec.Mode, infrav1.PoolModeSystem, infrav1.PoolModeUser)
	d.CheckPrice(path.Child("spotMaxPrice"), spec.SpotMaxPrice)
	d.CheckOptionalName(path.Child("subnetName"), spec.SubnetName, plan.ResourceName)
	d.CheckTags(tagsPath, plan.Tags(spec.AdditionalTags), p.ControlPlane.ClusterName, maxPoolTags)
	if spec.NodePublicIPPrefixID != "" {
		d.CheckResourceID(path.Child("nodePublicIPPrefixID"), spec.NodePublicIPPrefixID)
	}
	if p.Version != "" {
		checkVersion(d.Problems, plan.Subject("the MachinePool's spec.template.spec.version"), p.Version)
	}
	if scaling := spec.Scaling; scaling != nil {
		checkScaling(d.Problems, scaling.MinSize, scaling.MaxSize)
	}
	checkNodeLabels(d.Problems, spec.NodeLabels)
	checkUnsafeSysctls(d.Problems, plan.ValueOf(spec.KubeletConfig).AllowedUnsafeSysctls)
	checkLocalPortRange(d.Problems, plan.ValueOf(plan.ValueOf(spec.LinuxOSConfig).Sysctls).NetIpv4IPLocalPortRange)
}

func checkScaling(p *plan.Problems, minSize, maxSize *int32) {
	if minSize == nil || maxSize == nil || *minSize < 0 || *minSize > *maxSize {
		p.Refuse(plan.SpecPath.Child("scaling"),
			"needs a minSize of 0 or more, and a maxSize that is no less: set both, or remove it")
	}
}

func checkNodeLabels(p *plan.Problems, labels map[string]string) {
	path := plan.SpecPath.Child("nodeLabels")
	p.AtMost(path, len(labels), maxPoolLabels)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(key, aks.ReservedPrefix) {
			p.Refuse(path, "has %s, and AKS keeps %s to itself: use another key", plan.Quote(key), aks.ReservedPrefix)
		}
	}
}

func checkUnsafeSysctls(p *plan.Problems, sysctls []string) {
	for i, sysctl := range sysctls {
		if !unsafeSysctl.MatchString(sysctl) {
			p.Refuse(plan.SpecPath.Child("kubeletConfig", "allowedUnsafeSysctls").Index(i),
				"is %s: use kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*", plan.Quote(sysctl))
		}
	}
}

func checkLocalPortRange(p *plan.Problems, ports string) {
	if ports == "" {
		return
	}
	var first, last int
	_, err := fmt.Sscanf(ports+"\n", "%d %d\n", &first, &last)
	if err != nil || first < 1024 || first > min(60999, last) || last < 32768 || last > 65000 {
		p.Refuse(plan.SpecPath.Child("linuxOSConfig", "sysctls", "netIpv4IPLocalPortRange"),
			"is %s: use a first port from 1024 to 60999, a space, and a last port from 32768 to 65000",
			plan.Quote(ports))
	}
}
