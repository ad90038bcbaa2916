package cluster

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	minRulePriority = 100
	maxRulePriority = 4096
	maxRuleSources  = 8192
)

func (d *draft) defaultSecurityGroup(s *subnet) string {
	if !d.hostsMachines(s) {
		return ""
	}
	return d.namePrefix(s.spec.Role) + "-nsg"
}

func (d *draft) securityGroupOf(s *subnet) arm.ID {
	return d.attachment(s, arm.SecurityGroups, s.securityGroup, s.spec.SecurityGroup.Name, s.live.NetworkSecurityGroup)
}

// statesSecurityGroup does not count the default name and rules, which CAPZ stores in the spec.
func (d *draft) statesSecurityGroup(s *subnet) bool {
	return statesOtherThan(s.spec.SecurityGroup.Name, d.defaultSecurityGroup(s)) || d.statesRules(s)
}

// statesRules reports whether a subnet's spec has a security rule other than the default ones.
func (d *draft) statesRules(s *subnet) bool {
	return slices.ContainsFunc(s.spec.SecurityGroup.SecurityRules, func(rule infrav1.SecurityRule) bool {
		return !d.isDefaultRule(withRuleDefaults(rule))
	})
}

func (d *draft) addSecurityGroups() {
	for _, s := range d.subnets {
		id := d.securityGroupOf(s)
		if !d.manages(s, id) || d.Lists(id) {
			continue
		}
		rules, narrowed := d.rulesToWrite(id)
		properties := securityGroupProperties(rules)
		for _, name := range narrowed { // the engine neither changes nor removes a rule that has only a name
			properties.SecurityRules = append(properties.SecurityRules, &armnetwork.SecurityRule{Name: &name})
		}
		want := armnetwork.SecurityGroup{
			Location:   &d.Place.Location,
			Tags:       d.additionalTags.WithName(id.Name()).Model(),
			Properties: properties,
		}
		d.AddOrBorrow(id, want, armnetwork.SecurityGroup{Properties: securityGroupProperties(d.statedRules(id))})
	}
	d.pinUnusedDefaultRules()
}

// statedRules gathers a group's rules from every subnet that shares it.
func (d *draft) statedRules(group arm.ID) []infrav1.SecurityRule {
	var rules []infrav1.SecurityRule
	for _, s := range d.subnets {
		if s.origin == forBastion || !strings.EqualFold(s.securityGroup, group.Name()) {
			continue
		}
		for i, rule := range s.spec.SecurityGroup.SecurityRules {
			rule = withRuleDefaults(rule)
			clash := slices.IndexFunc(rules, func(other infrav1.SecurityRule) bool {
				return strings.EqualFold(other.Name, rule.Name) || samePriority(other, rule)
			})
			switch {
			case clash < 0:
				rules = append(rules, rule)
			case !reflect.DeepEqual(rules[clash], rule):
				d.Refuse(s.path.Child("securityGroup", "securityRules").Index(i),
					"has the name or the priority of rule %s in security group %s: give it its own",
					plan.Quote(rules[clash].Name), plan.Quote(group.Name()))
			}
		}
	}
	return rules
}

func withRuleDefaults(rule infrav1.SecurityRule) infrav1.SecurityRule {
	rule.Action = cmp.Or(rule.Action, infrav1.SecurityRuleActionAllow)
	rule.Direction = cmp.Or(rule.Direction, infrav1.SecurityRuleDirectionInbound)
	return rule
}

// samePriority is false for rules of different directions, because each direction has its own priorities.
func samePriority(a, b infrav1.SecurityRule) bool {
	return a.Priority == b.Priority && a.Direction == b.Direction
}

func securityGroupProperties(rules []infrav1.SecurityRule) *armnetwork.SecurityGroupPropertiesFormat {
	models := []*armnetwork.SecurityRule{}
	for _, rule := range rules {
		properties := &armnetwork.SecurityRulePropertiesFormat{
			Description:              plan.Optional(rule.Description),
			Priority:                 &rule.Priority,
			Access:                   new(armnetwork.SecurityRuleAccess(rule.Action)),
			Direction:                new(armnetwork.SecurityRuleDirection(rule.Direction)),
			Protocol:                 new(armnetwork.SecurityRuleProtocol(rule.Protocol)),
			SourceAddressPrefix:      plan.Optional(rule.Source),
			SourceAddressPrefixes:    plan.Pointers(rule.Sources),
			SourcePortRange:          plan.Optional(rule.SourcePorts),
			DestinationAddressPrefix: plan.Optional(rule.Destination),
			DestinationPortRange:     plan.Optional(rule.DestinationPorts),
		}
		models = append(models, &armnetwork.SecurityRule{Name: &rule.Name, Properties: properties})
	}
	return &armnetwork.SecurityGroupPropertiesFormat{SecurityRules: models}
}

func (d *draft) checkSecurityRules(s *subnet) {
	distinct := d.Distinct()
	for i, rule := range s.spec.SecurityGroup.SecurityRules {
		path := s.path.Child("securityGroup", "securityRules").Index(i)
		d.CheckName(path.Child("name"), rule.Name, plan.ResourceName)
		distinct(path.Child("name"), rule.Name)
		d.Between(path.Child("priority"), int(rule.Priority), minRulePriority, maxRulePriority)
		plan.OneOf(d.Problems, path.Child("action"), rule.Action,
			"", infrav1.SecurityRuleActionAllow, infrav1.SecurityRuleActionDeny)
		plan.OneOf(d.Problems, path.Child("direction"), rule.Direction,
			"", infrav1.SecurityRuleDirectionInbound, infrav1.SecurityRuleDirectionOutbound)
		plan.OneOf(d.Problems, path.Child("protocol"), rule.Protocol,
			infrav1.SecurityRuleProtocolTCP, infrav1.SecurityRuleProtocolUDP,
			infrav1.SecurityRuleProtocolICMP, infrav1.SecurityRuleProtocolAll)
		d.AtMost(path.Child("sources"), len(rule.Sources), maxRuleSources)
		if rule.Source != "" && len(rule.Sources) > 0 {
			d.Refuse(path, "has both source and sources: remove one")
		}
		d.NoLongerThan(path.Child("description"), utf8.RuneCountInString(rule.Description), plan.MaxDescriptionLength)
	}
}
