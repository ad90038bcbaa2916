package cluster

import (
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// FailureDomains are a region's zones. Each is open to the control plane, unless the spec lists it as closed.
func FailureDomains(spec infrav1.AzureClusterSpec, zones []string) []infrav1.FailureDomain {
	if spec.ExtendedLocation != nil {
		return nil
	}
	var domains []infrav1.FailureDomain
	for _, zone := range slices.Compact(slices.Sorted(slices.Values(zones))) {
		stated, listed := spec.FailureDomains[zone]
		domains = append(domains, infrav1.FailureDomain{Name: zone, ControlPlane: !listed || stated.ControlPlane})
	}
	return domains
}

func (d *draft) noteFailureDomains() {
	path := plan.SpecPath.Child("failureDomains")
	for _, zone := range slices.Sorted(maps.Keys(d.spec.FailureDomains)) {
		switch {
		case !slices.Contains(d.facts.Zones, zone):
			d.Note(path, "lists %s, which is not a zone here, and cannot add one", plan.Quote(zone))
		case len(d.spec.FailureDomains[zone].Attributes) > 0:
			d.Note(path, "has attributes for zone %s, which have no effect", plan.Quote(zone))
		}
	}
}
