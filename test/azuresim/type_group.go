package azuresim

import (
	"net/http"
	"regexp"
)

// ResourceGroups hold all other resources.
const ResourceGroups Type = "Microsoft.Resources/resourceGroups"

func init() { register(groupTypes) }

func groupTypes() []*resourceType {
	protocol := synchronous(http.StatusCreated)
	protocol.remove = answer{status: http.StatusAccepted, location: true, retryAfter: 15}
	return []*resourceType{{
		name: ResourceGroups, provider: resourceManager, protocol: protocol, tracked: true,
		names:   regexp.MustCompile(`^[\pL\pN_().-]{0,89}[\pL\pN_()-]$`),
		missing: groupNotFound,
	}}
}
