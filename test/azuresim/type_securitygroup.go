package azuresim

import (
	"slices"
	"strings"
)

// The types of security groups and their rules.
const (
	SecurityGroups Type = "Microsoft.Network/networkSecurityGroups"
	SecurityRules  Type = SecurityGroups + "/securityRules"
	// ApplicationSecurityGroups stand for a set of network interfaces in a rule.
	ApplicationSecurityGroups Type = "Microsoft.Network/applicationSecurityGroups"
)

// The four things that a rule matches. Each has a field for one value and a field, named in the plural, for several.
var ruleMatches = map[string]string{
	"sourcePortRange": "sourcePortRanges", "destinationPortRange": "destinationPortRanges",
	"sourceAddressPrefix": "sourceAddressPrefixes", "destinationAddressPrefix": "destinationAddressPrefixes",
}

func init() { register(securityGroupTypes) }

func securityGroupTypes() []*resourceType {
	emptyLists := Resource{}
	for _, plural := range ruleMatches {
		emptyLists["properties."+plural] = []any{}
	}
	return []*resourceType{{
		name: SecurityGroups, provider: network, protocol: networkProtocol(1, 1), tracked: true, names: usualNames,
		derived: []string{"properties.defaultSecurityRules"},
		render:  renderDefaultRules,
		inUse: func(r, user *resource) *Error {
			return networkError("InUseNetworkSecurityGroupCannotBeDeleted",
				"Network security group %s cannot be deleted because "+
					"it is in use by the following resources: %s. In order to delete the Network security "+
					"group, remove the association with the resource(s).", r.id, user.id)
		},
	}, {
		name:     SecurityRules,
		provider: network,
		protocol: networkProtocol(1, 1),
		names:    usualNames,
		inline:   "securityRules",
		defaults: emptyLists,
		references: []reference{
			{path: "properties.sourceApplicationSecurityGroups", target: ApplicationSecurityGroups},
			{path: "properties.destinationApplicationSecurityGroups", target: ApplicationSecurityGroups},
		},
		check: checkSecurityRule,
	}, {
		name: ApplicationSecurityGroups, provider: network, protocol: networkProtocol(3, 10), tracked: true,
		names: usualNames,
	}}
}

func checkSecurityRule(w *write, r *resource, _ Resource) *Error {
	rule := r.doc.object("properties")
	priority := rule.number("priority")
	if priority < 100 || priority > 4096 {
		return networkError("SecurityRuleInvalidPriority",
			"Security rule has invalid Priority. Value provided: %d Allowed range 100-4096.", priority)
	}
	for _, field := range [][]string{
		{"protocol", "*", "tcp", "udp", "icmp", "esp", "ah"},
		{"access", "allow", "deny"},
		{"direction", "inbound", "outbound"},
	} {
		if name := field[0]; !slices.Contains(field[1:], key(rule.Text(name))) {
			return networkError("SecurityRuleInvalid"+strings.ToUpper(name[:1])+name[1:],
				"Security rule %s has an invalid %s. Value provided: '%s'.", r.id, name, rule.Text(name))
		}
	}
	for _, one := range []string{
		"sourcePortRange", "destinationPortRange", "sourceAddressPrefix", "destinationAddressPrefix",
	} {
		side, byAddress := strings.CutSuffix(one, "AddressPrefix")
		if byAddress && len(rule.list(side+"ApplicationSecurityGroups")) > 0 {
			continue
		}
		if (rule.Text(one) != "") == (len(rule.list(ruleMatches[one])) > 0) {
			return networkError("SecurityRuleParametersMissing",
				"Security rule %s must specify exactly one of %s and %s.", r.id, one, ruleMatches[one])
		}
	}
	for _, other := range w.siblings(r) {
		if other.doc.number("properties.priority") == priority &&
			other.doc.is("properties.direction", rule.Text("direction")) {
			return networkError("SecurityRuleConflict",
				"Security rule %s conflicts with rule %s. Rules cannot have the same Priority and Direction.",
				r.name, other.name)
		}
	}
	return nil
}

var defaultRules = []struct {
	name, direction, access, source, destination string
	priority                                     int
}{
	{"AllowVnetInBound", "Inbound", "Allow", "VirtualNetwork", "VirtualNetwork", 65000},
	{"AllowAzureLoadBalancerInBound", "Inbound", "Allow", "AzureLoadBalancer", "*", 65001},
	{"DenyAllInBound", "Inbound", "Deny", "*", "*", 65500},
	{"AllowVnetOutBound", "Outbound", "Allow", "VirtualNetwork", "VirtualNetwork", 65000},
	{"AllowInternetOutBound", "Outbound", "Allow", "*", "Internet", 65001},
	{"DenyAllOutBound", "Outbound", "Deny", "*", "*", 65500},
}

func renderDefaultRules(_ *Simulator, r *resource, doc Resource, _ view) {
	const kind = SecurityGroups + "/defaultSecurityRules"
	var rules []any
	for _, rule := range defaultRules {
		properties := Resource{
			"provisioningState": doc.State(), "description": rule.name, "protocol": "*", "access": rule.access,
			"priority": rule.priority, "direction": rule.direction, "sourcePortRange": "*", "destinationPortRange": "*",
			"sourceAddressPrefix": rule.source, "destinationAddressPrefix": rule.destination,
		}
		for _, plural := range ruleMatches {
			properties[plural] = []any{}
		}
		rules = append(rules, Resource{
			"name":       rule.name,
			"id":         kind.ID(r.id, rule.name),
			"type":       string(kind),
			"etag":       doc["etag"],
			"properties": properties,
		})
	}
	doc.Set("properties.defaultSecurityRules", rules)
}
