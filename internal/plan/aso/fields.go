package aso

import (
	"regexp"
	"strings"
)

// field says how one key of a spec is translated.
type field struct {
	form form
	// key is Resource Manager's, where that differs.
	key string
}

type form int

const (
	plain form = iota
	// reference becomes an ID, references a list of them, and subresource an object with an ID.
	reference
	references
	subresource
	// role is a reference that may also be the name of a built-in role, and service one that may also be the alias of a
	// private link service.
	role
	service
	// identities is a list of references that becomes a map keyed by ID.
	identities
	// secret, config and wholeSecret are read from a key of a Secret, a key of a ConfigMap and all keys of a Secret.
	secret
	config
	wholeSecret
	// secretOrText is a secret that ASO's earlier releases took as text.
	secretOrText
	// opaque values hold the user's own keys and values.
	opaque
	// keyed maps hold objects under the user's own keys.
	keyed
	// nested objects keep their name, and have the rest under properties.
	nested
	// misspelt keys look like a reference, and cannot be one of ASO's.
	misspelt
)

// fieldAt returns the field at a dotted path, which has [] for the items of a list and * for the keys of a keyed map.
func fieldAt(path string) field {
	for end := path; end != ""; _, end, _ = strings.Cut(end, ".") {
		if f, found := irregular[end]; found {
			return f
		}
	}
	return regular(path[strings.LastIndexByte(path, '.')+1:])
}

var (
	referenceKey = regexp.MustCompile(`^(\w+)Reference(s?)$`)
	configKey    = regexp.MustCompile(`^(\w+)FromConfig$`)
	endsInID     = regexp.MustCompile(`I[dD]s?$`)
)

// regular undoes what ASO's generator does to a key of Resource Manager's. It turns id into reference, xId into
// xReference and xIds into xReferences, and adds xFromConfig beside x.
func regular(key string) field {
	if parts := configKey.FindStringSubmatch(key); parts != nil {
		return field{config, parts[1]}
	}
	parts := referenceKey.FindStringSubmatch(key)
	switch {
	case key == "reference":
		return field{reference, "id"}
	case parts == nil:
		return field{}
	case endsInID.MatchString(parts[1]):
		return field{form: misspelt}
	case parts[2] == "s":
		return field{references, parts[1] + "Ids"}
	}
	return field{reference, parts[1] + "Id"}
}

// irregular has the fields whose keys do not tell how they are translated. A row holds in every kind, for each path
// that ends with it.
var irregular = map[string]field{
	// AKS spells these with ID, which ASO's key does not show.
	"capacityReservationGroupReference": {reference, "capacityReservationGroupID"},
	"diskEncryptionSetReference":        {reference, "diskEncryptionSetID"},
	"hostGroupReference":                {reference, "hostGroupID"},
	"nodePublicIPPrefixReference":       {reference, "nodePublicIPPrefixID"},
	"nodeSubnetReference":               {reference, "nodeSubnetID"},
	"podSubnetReference":                {reference, "podSubnetID"},
	"proximityPlacementGroupReference":  {reference, "proximityPlacementGroupID"},
	"systemNodeSubnetReference":         {reference, "systemNodeSubnetID"},
	"vnetSubnetReference":               {reference, "vnetSubnetID"},

	"applicationSecurityGroupsReferences":   {references, "applicationSecurityGroups"},
	"identity.userAssignedIdentities":       {form: identities},
	"ipamPoolPrefixAllocations[].reference": {subresource, "pool"},
	"privateLinkServiceReference":           {service, "privateLinkServiceId"},
	"roleDefinitionReference":               {role, "roleDefinitionId"},

	// These are Azure's own keys in a data collection rule, and refer to no resource.
	"enrichWithReference":            {},
	"replaceResourceIdWithReference": {},

	"aadProfile.serverAppSecret":     {form: secretOrText},
	"configurationProtectedSettings": {form: wholeSecret},
	"servicePrincipalProfile.secret": {form: secret},
	"windowsProfile.adminPassword":   {form: secret},

	"addonProfiles":      {form: keyed},
	"delegatedResources": {form: keyed},
	"identityProfile":    {form: keyed},
	"kubeDNSOverrides":   {form: keyed},
	"streamDeclarations": {form: keyed},
	"vnetDNSOverrides":   {form: keyed},

	"addonProfiles.*.config":        {form: opaque},
	"configurationSettings":         {form: opaque},
	"customVMScrapeConfig":          {form: opaque},
	"extensionSettings":             {form: opaque},
	"features.additionalProperties": {form: opaque},
	"labelIncludeFilter":            {form: opaque},
	"labels":                        {form: opaque},
	"nodeLabels":                    {form: opaque},
	"nodeSelector":                  {form: opaque},
	"podLabels":                     {form: opaque},
	"tags":                          {form: opaque},

	"delegations[]":                         {form: nested},
	"ipConfigurations[]":                    {form: nested},
	"manualPrivateLinkServiceConnections[]": {form: nested},
	"privateDnsZoneConfigs[]":               {form: nested},
	"privateLinkServiceConnections[]":       {form: nested},
}
