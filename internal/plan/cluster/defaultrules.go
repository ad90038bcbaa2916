package cluster

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// The default rules admit SSH and the API server's port from anywhere. Each is a [plan.DefaultAccess], so one that
// someone narrows or deletes in Azure is not put back.

// SSHPort is where machines listen for SSH.
const SSHPort = 22

const (
	firstDefaultPriority = 2200

	// defaultRulePin begins the key of a rule's pin. The value is the port for which Azure has the rule, or one of the
	// two values below.
	defaultRulePin = "defaultRule/"
	// ruleNotCreated holds from the time that the spec replaces the default rule until Azure has the rule.
	ruleNotCreated = "notMade"
	// ruleNarrowed also keeps the rule out of a security group that has to be created again.
	ruleNarrowed = "narrowed"
)

func (d *draft) defaultRules() []infrav1.SecurityRule {
	allow := func(name, description string, priority, port int32) infrav1.SecurityRule {
		return infrav1.SecurityRule{
			Name:             name,
			Description:      description,
			Priority:         priority,
			Protocol:         infrav1.SecurityRuleProtocolTCP,
			Action:           infrav1.SecurityRuleActionAllow,
			Direction:        infrav1.SecurityRuleDirectionInbound,
			Source:           "*",
			SourcePorts:      "*",
			Destination:      "*",
			DestinationPorts: plan.FormatInt(&port),
		}
	}
	return []infrav1.SecurityRule{
		allow("allow_ssh", "Allow SSH", firstDefaultPriority, SSHPort),
		allow("allow_apiserver", "Allow K8s API Server", firstDefaultPriority+1, d.backendPort()),
	}
}

// isDefaultRule also recognizes the copies that CAPZ stores in the spec.
func (d *draft) isDefaultRule(rule infrav1.SecurityRule) bool {
	return slices.ContainsFunc(d.defaultRules(), func(standard infrav1.SecurityRule) bool {
		return reflect.DeepEqual(standard, rule)
	})
}

func (d *draft) guardsControlPlane(group arm.ID) bool {
	return d.hasControlPlane && d.controlPlaneSubnet != nil &&
		strings.EqualFold(d.controlPlaneSubnet.securityGroup, group.Name())
}

// rulesOf returns the stated rules, and each default rule that none of them replaces by its name or its port.
func (d *draft) rulesOf(group arm.ID) []infrav1.SecurityRule {
	rules := d.statedRules(group)
	if !d.guardsControlPlane(group) {
		return rules
	}
	for _, rule := range d.defaultRules() {
		replaces := func(other infrav1.SecurityRule) bool {
			return other.DestinationPorts == rule.DestinationPorts || strings.EqualFold(other.Name, rule.Name)
		}
		if !slices.ContainsFunc(rules, replaces) {
			rules = append(slices.Clip(rules), atFreePriority(rule, rules))
		}
	}
	return rules
}

func atFreePriority(rule infrav1.SecurityRule, among []infrav1.SecurityRule) infrav1.SecurityRule {
	clashes := func(other infrav1.SecurityRule) bool { return other.Name != rule.Name && samePriority(other, rule) }
	for slices.ContainsFunc(among, clashes) {
		rule.Priority++
	}
	return rule
}

// rulesToWrite is rulesOf without the default rules that were narrowed or deleted in Azure. It also returns the names
// of the narrowed ones.
func (d *draft) rulesToWrite(group arm.ID) (rules []infrav1.SecurityRule, narrowed []string) {
	rules = d.rulesOf(group)
	if !d.guardsControlPlane(group) || d.Foreign(group) {
		return rules, nil
	}
	stated := d.statedRules(group)
	for _, standard := range d.defaultRules() {
		sameName := func(rule infrav1.SecurityRule) bool { return strings.EqualFold(rule.Name, standard.Name) }
		i := slices.IndexFunc(rules, sameName)
		if i < 0 || slices.ContainsFunc(stated, sameName) && !d.isDefaultRule(rules[i]) {
			continue
		}
		key := defaultRulePin + standard.Name
		live, found := plan.Properties[liveSecurityGroup](d.Draft, group).rule(standard.Name)
		d.NewPins[key] = nextRulePin(standard.DestinationPorts, d.OldPins[key], d.Exists(group), live)
		if d.NewPins[key] != ruleNarrowed {
			// Someone may have moved the rule behind one that denies, so it never moves forward again.
			rules[i].Priority = max(rules[i].Priority, live.Priority)
			rules[i] = atFreePriority(rules[i], rules)
			continue
		}
		rules = slices.Delete(rules, i, i+1)
		change := "deleted"
		if found {
			change = "narrowed"
			narrowed = append(narrowed, standard.Name)
		}
		d.Note(plan.Subject("the default rule "+standard.Name), "of %s was %s in Azure, and is not opened again: "+
			"to end this note, state a rule for port %s in the spec", group.Label(), change, standard.DestinationPorts)
	}
	return rules, narrowed
}

// nextRulePin is the next value of the pin of the default rule for a port. The live rule is zero if there is none.
func nextRulePin(port, pinned string, groupExists bool, live liveSecurityRule) string {
	pinned = cmp.Or(pinned, port)
	rule := plan.DefaultAccess{
		Provided: pinned == ruleNarrowed || pinned != ruleNotCreated && groupExists,
		Intact:   live.admitsEveryone(port) || live.admitsEveryone(pinned),
	}
	switch {
	case rule.Overridden():
		return ruleNarrowed
	case live.admitsEveryone(port):
		return port
	case rule.Intact, pinned == ruleNotCreated: // the spec has changed, and Azure has yet to follow
		return pinned
	}
	return port
}

// pinUnusedDefaultRules must come after the security groups, which pin the default rules that are in use.
func (d *draft) pinUnusedDefaultRules() {
	for _, rule := range d.defaultRules() {
		key := defaultRulePin + rule.Name
		d.NewPins[key] = cmp.Or(d.NewPins[key], ruleNotCreated)
	}
}

type liveSecurityGroup struct {
	SecurityRules []struct {
		Name       string
		Properties liveSecurityRule
	}
}

func (g liveSecurityGroup) rule(name string) (_ liveSecurityRule, found bool) {
	for _, rule := range g.SecurityRules {
		if strings.EqualFold(rule.Name, name) {
			return rule.Properties, true
		}
	}
	return liveSecurityRule{}, false
}

type liveSecurityRule struct {
	Access, Direction, Protocol                    string
	Priority                                       int32
	SourceAddressPrefix, SourcePortRange           string
	DestinationAddressPrefix, DestinationPortRange string
}

// admitsEveryone reports whether the rule lets in all TCP traffic to a port.
func (r liveSecurityRule) admitsEveryone(port string) bool {
	number := plan.ParseInt(port)
	first, last, isRange := strings.Cut(r.DestinationPortRange, "-")
	inRange := isRange && number > 0 && plan.ParseInt(first) <= number && number <= plan.ParseInt(last)
	covers := func(have, want string) bool { return have == "*" || strings.EqualFold(have, want) }
	return covers(r.Access, "Allow") && covers(r.Direction, "Inbound") && covers(r.Protocol, "Tcp") &&
		(covers(r.DestinationPortRange, port) || inRange) &&
		r.SourceAddressPrefix == "*" && r.SourcePortRange == "*" && r.DestinationAddressPrefix == "*"
}
