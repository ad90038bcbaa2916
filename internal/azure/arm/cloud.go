package arm

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Cloud is one of Azure's clouds.
type Cloud struct {
	// Name is the value of spec.azureEnvironment.
	Name string
	// Authority is the address of Microsoft Entra.
	Authority string
	// Host is Resource Manager's host name.
	Host string
	// Audience is whom tokens are issued for.
	Audience string
	// DNSSuffix ends the names of public IP addresses.
	DNSSuffix string
}

// The clouds that exist.
var (
	Public = Cloud{
		Name: "AzurePublicCloud", Authority: "https://login.microsoftonline.com/",
		Host: "management.azure.com", Audience: "https://management.core.windows.net/",
		DNSSuffix: "cloudapp.azure.com",
	}
	China = Cloud{
		Name: "AzureChinaCloud", Authority: "https://login.chinacloudapi.cn/",
		Host: "management.chinacloudapi.cn", Audience: "https://management.core.chinacloudapi.cn/",
		DNSSuffix: "cloudapp.chinacloudapi.cn",
	}
	USGovernment = Cloud{
		Name: "AzureUSGovernmentCloud", Authority: "https://login.microsoftonline.us/",
		Host: "management.usgovcloudapi.net", Audience: "https://management.core.usgovcloudapi.net/",
		DNSSuffix: "cloudapp.usgovcloudapi.net",
	}
)

// Clouds lists every cloud that a spec may name.
var Clouds = []Cloud{Public, China, USGovernment}

// CloudNames lists the values of spec.azureEnvironment.
func CloudNames() []string {
	names := make([]string, len(Clouds))
	for i, cloud := range Clouds {
		names[i] = cloud.Name
	}
	return names
}

// CloudNamed finds a cloud; the empty name is the public one.
func CloudNamed(name string) (Cloud, error) {
	name = cmp.Or(name, Public.Name)
	i := slices.IndexFunc(Clouds, func(cloud Cloud) bool { return cloud.Name == name })
	if i < 0 {
		return Cloud{}, fmt.Errorf("there is no cloud named %q; use %s, %s or %s",
			name, Public.Name, China.Name, USGovernment.Name)
	}
	return Clouds[i], nil
}

// serves reports whether a link that came in an answer may be sent a token.
func (c Cloud) serves(link string) bool {
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "https" || u.User != nil || (u.Port() != "" && u.Port() != "443") {
		return false
	}
	host := strings.ToLower(u.Hostname())
	return host == c.Host || strings.HasSuffix(host, "."+c.Host) // Regional front ends are subdomains.
}
