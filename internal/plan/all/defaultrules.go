package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// The default rules admit SSH and the API server's port from anywhere. Nobody asked for them, so whoever
// narrows or deletes one in Azure means it, and it is not put back.

const (
	sshPort     = 22
	sshPriority = 2200

	// defaultRulePin and a rule's name have the port for which Azure has the rule, or one of the values below.
	defaultRulePin = "defaultRule/"
	// ruleNotMade holds from when the spec does without the default rule until Azure has it.
	ruleNotMade = "notMade"
	// ruleNarrowed also keeps the rule out of a security group that has to be made again.
	ruleNarrowed = "narrowed"
)

func (l *layout) defaultRules() []infrav1.SecurityRule {
	allow := func(name, description string, priority, port int32) infrav1.SecurityRule {
		return infrav1.SecurityRule{
			Name: name, Description: description, Priority: priority, Protocol: infrav1.SecurityRuleProtocolTCP,
			Action: infrav1.SecurityRuleActionAllow, Direction: infrav1.SecurityRuleDirectionInbound,
			Source: "*", SourcePorts: "*", Destination: "*", DestinationPorts: numberText(&port),
		}
	}
	return []infrav1.SecurityRule{
		allow("allow_ssh", "Allow SSH", sshPriority, sshPort),
		allow("allow_apiserver", "Allow K8s API Server", sshPriority+1, l.backendPort()),
	}
}

// isDefaultRule also holds for the copies that CAPZ stores in the spec.
func (l *layout) isDefaultRule(rule infrav1.SecurityRule) bool {
	return slices.ContainsFunc(l.defaultRules(), func(d infrav1.SecurityRule) bool { return reflect.DeepEqual(d, rule) })
}

func (l *layout) guardsControlPlane(group arm.ID) bool {
	return l.controlPlane && l.controlPlaneSubnet != nil &&
		strings.EqualFold(l.controlPlaneSubnet.securityGroup, group.Name())
}

// rulesOf are the stated rules, and each default rule that none of them replaces by its name or its port.
func (l *layout) rulesOf(group arm.ID) []infrav1.SecurityRule {
	rules := l.statedRules(group)
	if !l.guardsControlPlane(group) {
		return rules
	}
	for _, rule := range l.defaultRules() {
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
	clashes := func(other infrav1.SecurityRule) bool { return other.Name != rule.Name && sameRank(other, rule) }
	for slices.ContainsFunc(among, clashes) {
		rule.Priority++
	}
	return rule
}

// rulesToWrite is rulesOf, less the default rules that were narrowed in Azure. It names those that are still there.
func (l *layout) rulesToWrite(group arm.ID) (rules []infrav1.SecurityRule, asFound []string) {
	rules = l.rulesOf(group)
	if !l.guardsControlPlane(group) || l.foreign(group) {
		return rules, nil
	}
	stated := l.statedRules(group)
	for _, standard := range l.defaultRules() {
		key := defaultRulePin + standard.Name
		named := func(rule infrav1.SecurityRule) bool { return strings.EqualFold(rule.Name, standard.Name) }
		i := slices.IndexFunc(rules, named)
		if i < 0 || slices.ContainsFunc(stated, named) && !l.isDefaultRule(rules[i]) {
			continue
		}
		live, found := properties[liveSecurityGroup](l.draft, group).rule(standard.Name)
		l.pins[key] = stateOfDefault(standard.DestinationPorts, l.pinned[key], l.exists(group), live)
		if l.pins[key] != ruleNarrowed {
			rules[i].Priority = max(rules[i].Priority, live.Priority) // someone may have put it behind a rule that denies
			rules[i] = atFreePriority(rules[i], rules)
			continue
		}
		rules = slices.Delete(rules, i, i+1)
		how := "deleted"
		if found {
			how, asFound = "narrowed", append(asFound, standard.Name)
		}
		l.note("the default rule "+standard.Name, "of %s was %s in Azure, and is not opened again: "+
			"to end this note, state a rule for port %s in the spec", group.Label(), how, standard.DestinationPorts)
	}
	return rules, asFound
}

// stateOfDefault is the next value of a default rule's pin. The live rule is zero if there is none.
func stateOfDefault(port, pinned string, groupExists bool, live liveSecurityRule) string {
	pinned = cmp.Or(pinned, port)
	switch {
	case live.admitsEveryone(port):
		return port
	case pinned == ruleNotMade, live.admitsEveryone(pinned): // it is the spec that has changed
		return pinned
	case !groupExists && pinned != ruleNarrowed:
		return port
	}
	return ruleNarrowed
}

// NarrowedRules names the default rules that the defaults in a cluster's record show as narrowed or deleted in Azure.
func NarrowedRules(defaults map[string]string) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		if name, isRule := strings.CutPrefix(key, defaultRulePin); isRule && defaults[key] == ruleNarrowed {
			names = append(names, name)
		}
	}
	return names
}

// pinUnusedDefaultRules comes after the security groups, which pin the default rules that are in use.
func (l *layout) pinUnusedDefaultRules() {
	for _, rule := range l.defaultRules() {
		l.pins[defaultRulePin+rule.Name] = cmp.Or(l.pins[defaultRulePin+rule.Name], ruleNotMade)
	}
}
