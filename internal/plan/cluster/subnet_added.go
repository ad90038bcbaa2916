package cluster

import (
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// A role that the spec's list does not serve gets an added subnet. That stays when the role gets another, because
// machines are in it. WriteBack stores it in the list, but no manifest has it, and applying one can replace the list.
// So its pin remembers that it is not the user's, and it is removed in only two ways:
//
//   - It is taken out of the stored list, and the rest of the list is left complete.
//   - A list declares it without its ID, which makes it a subnet like any other.

// inStoredList is the value of an added subnet's pin while the spec has the subnet. Otherwise the value is its name.
const inStoredList = "stored"

func addedPin(role infrav1.SubnetRole) string { return "addedSubnet/" + string(role) }

func (d *draft) listAddedSubnet(role infrav1.SubnetRole, wanted bool) {
	key := addedPin(role)
	name := d.defaultSubnetName(role, 0)
	served := slices.ContainsFunc(d.subnets, func(s *subnet) bool { return s.serves(role) })
	needed := wanted && !d.external && !served
	if s := d.subnetNamed(name); s != nil {
		if needed {
			d.Refuse(subnetsPath, "has no subnet with the role %s, and its default name %s is taken: add one",
				role, plan.Quote(name))
		}
		if d.wasAdded(s.spec) {
			d.NewPins[addedPin(s.spec.Role)] = inStoredList
		}
		return
	}
	removed := d.OldPins[key] == inStoredList && d.subnetListIsComplete()
	if needed || d.IsPinned(key) && !removed && !d.KnownAbsent(d.VNet().Child(arm.Subnets, name)) {
		d.NewPins[key] = name
		path := subnetsPath.Key("default " + string(role) + " subnet")
		d.listSubnet(&subnet{spec: infrav1.SubnetSpec{Role: role}, path: path, origin: added}, name)
	}
}

// wasAdded reports whether an entry of the spec's list is an added subnet that WriteBack has stored.
func (d *draft) wasAdded(spec infrav1.SubnetSpec) bool {
	hasDefaultName := strings.EqualFold(spec.Name, d.defaultSubnetName(spec.Role, 0))
	return hasDefaultName && spec.ID != "" && d.IsPinned(addedPin(spec.Role))
}

// countDefaultSubnets counts the entries of the spec's list that WriteBack may have added. They do not count towards
// the limit, or storing them could make a valid spec invalid.
func (d *draft) countDefaultSubnets() (n int) {
	for _, role := range []infrav1.SubnetRole{infrav1.SubnetControlPlane, infrav1.SubnetNode} {
		name := d.defaultSubnetName(role, 0)
		if slices.ContainsFunc(d.spec.NetworkSpec.Subnets, func(s infrav1.SubnetSpec) bool { return s.Name == name }) {
			n++
		}
	}
	return n
}

// subnetListIsComplete tells a list that WriteBack has filled in from one that a manifest has replaced.
func (d *draft) subnetListIsComplete() bool {
	return len(d.spec.NetworkSpec.Subnets) > 0 && !slices.ContainsFunc(d.subnets, func(s *subnet) bool {
		return s.origin == declared && (!s.id.Is(arm.ID(s.spec.ID)) || len(s.spec.CIDRBlocks) == 0)
	})
}

// WithStoredSubnets adds to a cluster's defaults which of its added subnets the stored spec now has.
func (p *Plan) WithStoredSubnets(defaults map[string]string, stored infrav1.AzureClusterSpec) map[string]string {
	d := newDraft(p.facts, plan.NewDraft(p.facts.place(), defaults, plan.Unobserved{}))
	defaults = maps.Clone(defaults)
	for _, spec := range stored.NetworkSpec.Subnets {
		if d.wasAdded(spec) {
			defaults[addedPin(spec.Role)] = inStoredList
		}
	}
	return defaults
}
