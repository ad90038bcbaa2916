package handback

import (
	"maps"
	"regexp"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// shortRecord returns the part of an object's record that stays on it under CAPZ, or nil if there is none. It has
// what a returning capaz could learn neither from Azure nor from ASO's objects: ASO removes every tag that CAPZ does
// not give it, and CAPZ takes some of the cluster's resources for borrowed ones. The rest would go out of date.
func (p *objectPlan) shortRecord() *record.Record {
	short := &record.Record{}
	defaults := map[string]string{}
	maps.Copy(defaults, rolescope.Pinned(p.record.Defaults()))
	maps.Copy(defaults, vmplan.PinnedNetworkGrant(p.record.Defaults()))
	short.SetDefaults(defaults)
	for _, entry := range p.record.Entries() {
		if !p.passesForBorrowed(entry) {
			continue
		}
		short.Inherit(record.Entry{ID: entry.ID, Guest: entry.Guest, AsFound: true})
		if entry.ID.Type() == arm.Subnets && p.stored.GetKind() == infrav1.AzureClusterKind {
			short.SetDefaults(clusterplan.WithCreatedSubnet(short.Defaults(), entry.ID))
		}
	}
	if !short.Empty() {
		migrate.MarkHandedBack(short)
	}
	for _, pool := range p.record.KeptByPools() {
		short.KeepForPool(pool, true)
	}
	if short.Empty() && len(short.Defaults()) == 0 && len(short.KeptByPools()) == 0 {
		return nil
	}
	// The manager takes a record with a place for a complete one, and a deletion would then miss all that this one
	// lacks. Only a machine needs its place, for the spec to confirm its entries.
	var place record.Place
	if p.stored.GetKind() == infrav1.AzureMachineKind && !short.Empty() {
		place = p.record.Place()
	}
	short.SetPlace(p.record.Cluster(), place)
	return short
}

// passesForBorrowed reports whether CAPZ will take a resource of ours for someone else's. It does so with whatever it
// finds inside someone else's resource, and with the NAT gateways of a cluster whose network is borrowed.
func (p *objectPlan) passesForBorrowed(entry record.Entry) bool {
	if len(installation.Manifests(p.stored)) > 0 {
		return false // A manifest states its own policy.
	}
	return entry.Guest || entry.ID.Type() == arm.NATGateways && !p.owns(p.record.Place().NetworkID())
}

// warnOfShortRecord says where CAPZ, which does not read the record, would delete less or more than capaz.
func (p *objectPlan) warnOfShortRecord() {
	for _, entry := range p.record.Entries() {
		resource := asoResources[entry.ID.Type()]
		if resource == "" || !p.passesForBorrowed(entry) {
			continue
		}
		p.warn("made %s, which CAPZ will take for someone else's. A later takeover knows better. "+
			"To delete the cluster under CAPZ, first run `kubectl -n %s annotate --overwrite %s %s %s=%s`",
			entry.ID.Label(), p.stored.GetNamespace(), resource, asoName(entry.ID),
			aso.PolicyAnnotation, aso.PolicyManage)
	}
	for _, pool := range p.record.KeptByPools() {
		p.warn("has kept %s, which CAPZ would delete with the cluster; protect it with a lock in Azure", pool.Label())
	}
}

// asoResources has ASO's resource for each type that can pass for borrowed.
var asoResources = map[arm.Type]string{
	arm.Subnets:      "virtualnetworkssubnets.network.azure.com",
	arm.NATGateways:  "natgateways.network.azure.com",
	arm.FleetMembers: "fleetsmembers.containerservice.azure.com",
}

var notInASOName = regexp.MustCompile(`[^a-z0-9-]+`)

// asoName is the name that CAPZ gives the ASO object of a resource.
func asoName(id arm.ID) string {
	name := id.Name()
	if id.Type() == arm.Subnets {
		name = id.Parent().Name() + "-" + name
	}
	return strings.Trim(notInASOName.ReplaceAllString(strings.ToLower(name), "-"), "-")
}
