package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	lowestPriority  = 100
	highestPriority = 4096
)

func (l *layout) addSecurityGroups() {
	for _, s := range l.subnets {
		id := l.securityGroupOf(s)
		if !l.manages(s, id) || l.listed[id.Key()] {
			continue
		}
		rules, asFound := l.rulesToWrite(id)
		want := ruleModels(rules)
		for _, name := range asFound { // by its name alone, a rule is neither changed nor removed
			want.SecurityRules = append(want.SecurityRules, &armnetwork.SecurityRule{Name: &name})
		}
		l.addOrBorrow(id, armnetwork.SecurityGroup{
			Location: &l.place.Location, Tags: l.extra.named(id.Name()).model(), Properties: want,
		}, armnetwork.SecurityGroup{Properties: ruleModels(l.statedRules(id))})
	}
	l.pinUnusedDefaultRules()
}

// statedRules gathers a group's rules from every subnet that shares it.
func (l *layout) statedRules(group arm.ID) []infrav1.SecurityRule {
	var rules []infrav1.SecurityRule
	for _, s := range l.subnets {
		if s.origin == forBastion || !strings.EqualFold(s.securityGroup, group.Name()) {
			continue
		}
		for i, rule := range s.spec.SecurityGroup.SecurityRules {
			rule = completed(rule)
			clash := slices.IndexFunc(rules, func(other infrav1.SecurityRule) bool {
				return strings.EqualFold(other.Name, rule.Name) || sameRank(other, rule)
			})
			if clash < 0 {
				rules = append(rules, rule)
			} else if !reflect.DeepEqual(rules[clash], rule) {
				l.refuse(item(s.field+".securityGroup.securityRules", i),
					"has the name or the priority of rule %s in security group %s: give it its own", quote(rules[clash].Name), quote(group.Name()))
			}
		}
	}
	return rules
}

func completed(rule infrav1.SecurityRule) infrav1.SecurityRule {
	rule.Action = cmp.Or(rule.Action, infrav1.SecurityRuleActionAllow)
	rule.Direction = cmp.Or(rule.Direction, infrav1.SecurityRuleDirectionInbound)
	return rule
}

func sameRank(a, b infrav1.SecurityRule) bool {
	return a.Priority == b.Priority && a.Direction == b.Direction
}

func ruleModels(rules []infrav1.SecurityRule) *armnetwork.SecurityGroupPropertiesFormat {
	models := []*armnetwork.SecurityRule{}
	for _, rule := range rules {
		models = append(models, &armnetwork.SecurityRule{Name: &rule.Name, Properties: &armnetwork.SecurityRulePropertiesFormat{
			Description:              optional(rule.Description),
			Priority:                 &rule.Priority,
			Access:                   new(armnetwork.SecurityRuleAccess(rule.Action)),
			Direction:                new(armnetwork.SecurityRuleDirection(rule.Direction)),
			Protocol:                 new(armnetwork.SecurityRuleProtocol(rule.Protocol)),
			SourceAddressPrefix:      optional(rule.Source),
			SourceAddressPrefixes:    pointers(rule.Sources),
			SourcePortRange:          optional(rule.SourcePorts),
			DestinationAddressPrefix: optional(rule.Destination),
			DestinationPortRange:     optional(rule.DestinationPorts),
		}})
	}
	return &armnetwork.SecurityGroupPropertiesFormat{SecurityRules: models}
}

func (p *problems) checkSecurityRules(s *subnet) {
	distinct := p.distinct()
	for i, rule := range s.spec.SecurityGroup.SecurityRules {
		field := item(s.field+".securityGroup.securityRules", i)
		p.checkName(field+".name", rule.Name, resourceName)
		distinct(field+".name", rule.Name)
		p.between(field+".priority", int(rule.Priority), lowestPriority, highestPriority)
		oneOf(p, field+".action", rule.Action, "", infrav1.SecurityRuleActionAllow, infrav1.SecurityRuleActionDeny)
		oneOf(p, field+".direction", rule.Direction, "", infrav1.SecurityRuleDirectionInbound, infrav1.SecurityRuleDirectionOutbound)
		oneOf(p, field+".protocol", rule.Protocol,
			infrav1.SecurityRuleProtocolTCP, infrav1.SecurityRuleProtocolUDP, infrav1.SecurityRuleProtocolICMP, infrav1.SecurityRuleProtocolAll)
		p.atMost(field+".sources", len(rule.Sources), mostRuleSources)
		if rule.Source != "" && len(rule.Sources) > 0 {
			p.refuse(field, "has both source and sources: remove one")
		}
		if utf8.RuneCountInString(rule.Description) > longestDescription {
			p.refuse(field+".description", "is over %d characters: shorten it", longestDescription)
		}
	}
}
