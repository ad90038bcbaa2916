package azuresim

import (
	"slices"
	"strings"
)

// Cloud is the hosts of one Azure cloud. A token is good for one cloud only; resources are shared between them.
type Cloud struct {
	Authority       string
	ResourceManager string
	Audience        string
	DNSSuffix       string // of public IP addresses
}

// The clouds that the simulator serves.
var (
	Public = Cloud{
		"login.microsoftonline.com", "management.azure.com", "management.core.windows.net", "cloudapp.azure.com",
	}
	China = Cloud{
		"login.chinacloudapi.cn", "management.chinacloudapi.cn", "management.core.chinacloudapi.cn",
		"cloudapp.chinacloudapi.cn",
	}
	USGovernment = Cloud{
		"login.microsoftonline.us", "management.usgovcloudapi.net", "management.core.usgovcloudapi.net",
		"cloudapp.usgovcloudapi.net",
	}

	clouds = []Cloud{Public, China, USGovernment}
)

func cloudAt(host string) (Cloud, bool) {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	for _, cloud := range clouds {
		if host == cloud.Authority || host == cloud.ResourceManager {
			return cloud, true
		}
	}
	return Cloud{}, false
}

// accepts tells whether a token for a resource, such as https://management.azure.com/, is good for Resource Manager.
func (c Cloud) accepts(resource string) bool {
	resource = strings.TrimRight(resource, "/")
	return resource == "https://"+c.Audience || resource == "https://"+c.ResourceManager
}

const defaultLocation = "westus2"

var (
	zonalRegions = strings.Fields(`
		australiaeast brazilsouth canadacentral centralindia centralus eastasia eastus eastus2 francecentral
		germanywestcentral israelcentral italynorth japaneast koreacentral mexicocentral northeurope norwayeast
		polandcentral qatarcentral southafricanorth southcentralus southeastasia spaincentral swedencentral
		switzerlandnorth uaenorth uksouth westeurope westus2 westus3 chinanorth3 usgovvirginia`)
	plainRegions = strings.Fields(`
		australiacentral australiasoutheast canadaeast japanwest koreasouth northcentralus southindia ukwest
		westcentralus westindia westus chinaeast chinaeast2 chinaeast3 chinanorth chinanorth2 usgovarizona
		usgovtexas`)
	regions = slices.Concat(zonalRegions, plainRegions)
)

// region turns a display name such as "West US 2" into the form that Azure answers with.
func region(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

// zonesOf is unsorted, as Azure's lists are.
func zonesOf(location string) []string {
	if slices.Contains(zonalRegions, location) {
		return []string{"2", "3", "1"}
	}
	return []string{}
}
