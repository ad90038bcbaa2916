package arm

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// unservedVersionCodes are the ways in which Resource Manager refuses an API version.
var unservedVersionCodes = []string{"NoRegisteredProviderFound", "InvalidApiVersionParameter", "InvalidResourceType"}

// send makes a request. Azure retires API versions, previews after about a year, and a resource that was made at such
// a version must still be read and deleted. So a request without a body falls back to the version of its type. One
// with a body does not, because the other version would drop the fields that it lacks.
func (c *Client) send(ctx context.Context, r request) (answer, error) {
	a, err := c.sendAtItsVersion(ctx, r)
	refused, isRefusal := errors.AsType[*Error](err)
	usual := types[r.label].apiVersion
	if !isRefusal || !slices.Contains(unservedVersionCodes, refused.Code) || usual == "" ||
		c.versionOf(r.label) == usual {
		return a, err
	}
	if r.body != nil {
		refused.Remedy = "If Azure has retired this API version, name a current one in the manifest's apiVersion, " +
			"or turn off enablePreviewFeatures until you have upgraded capaz."
		return a, refused
	}
	r.url = strings.Replace(r.url, "?api-version="+url.QueryEscape(c.apiVersion), "?api-version="+usual, 1)
	return c.sendAtItsVersion(ctx, r)
}
