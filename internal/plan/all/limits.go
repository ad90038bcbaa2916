package plan

import (
	"regexp"
	"unicode/utf8"
)

// Limits on a spec. Those on subnets, peerings and private endpoints keep the record within the
// size of an annotation; the others are Azure's, or above them.
const (
	mostSubnets          = 128
	mostPeerings         = 128
	mostPrivateEndpoints = 128
	mostSecurityRules    = 1000
	mostRuleSources      = 8192
	mostOutboundIPs      = 64
	mostListed           = 1024
	mostInterfaces       = 64
	mostIPConfigs        = 256
	mostDataDisks        = 64
	mostBootstrapBytes   = 65535
	longestSSHKey        = 16384
	longestDescription   = 140
	longestHost          = 512
	longestURI           = 1024
	highestPort          = 65535
)

// nameRule is what Azure accepts as the name of some type of resource.
type nameRule struct {
	pattern *regexp.Regexp
	longest int
	wording string
}

var (
	resourceName = nameRule{
		regexp.MustCompile(`^[a-zA-Z0-9]([-\w.]*\w)?$`), 80,
		"letters, digits and -_. that start with a letter or digit and do not end with - or .",
	}
	shortResourceName = nameRule{resourceName.pattern, 64, resourceName.wording}
	networkName       = nameRule{regexp.MustCompile(`^[a-zA-Z0-9][-\w.]*\w$`), 64, "two or more " + resourceName.wording}
	groupName         = nameRule{regexp.MustCompile(`^[-\pL\pN_.()]*[-\pL\pN_()]$`), 90, "letters, digits and -_.() that do not end with ."}
	windowsName       = nameRule{regexp.MustCompile(`^[0-9]*[-a-zA-Z][-a-zA-Z0-9]*$`), 15, "letters, digits and -, not only digits"}
	regionName        = nameRule{regexp.MustCompile(`^[a-zA-Z0-9]+$`), 64, "letters and digits, such as westeurope"}
	subscriptionName  = nameRule{regexp.MustCompile(`^[-\w]+$`), 64, "the subscription's ID"}
	dnsLabel          = nameRule{regexp.MustCompile(`^[a-z][-a-z0-9]+[a-z0-9]$`), 63, "a first label of three or more lower-case letters, digits and - that starts with a letter"}
	zoneName          = nameRule{regexp.MustCompile(`^\w[-\w]{0,62}(\.\w[-\w]{0,62})+[._]?$`), 253, "two or more DNS labels, such as cluster.example.com"}
	serviceName       = nameRule{regexp.MustCompile(`^Microsoft\.[a-zA-Z][a-zA-Z0-9.]*$`), 256, "a service such as Microsoft.Storage"}
	serviceLocation   = nameRule{regexp.MustCompile(`^(\*|[a-z][a-z0-9]*)$`), 64, "a region in lower case, or *"}
	uuidName          = nameRule{regexp.MustCompile(`^([0-9a-fA-F]-?){32}$`), 64, "a UUID"}
)

func (r nameRule) allows(name string) bool {
	return utf8.RuneCountInString(name) <= r.longest && r.pattern.MatchString(name)
}

// checkName checks a name that a field has or leads to.
func (p *problems) checkName(field, name string, rule nameRule) {
	if !rule.allows(name) {
		p.refuse(field, "gives %s, which Azure refuses: use %s (at most %d characters)", quote(name), rule.wording, rule.longest)
	}
}

func (p *problems) checkOptionalName(field, name string, rule nameRule) {
	if name != "" {
		p.checkName(field, name, rule)
	}
}
