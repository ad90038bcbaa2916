package converge

import (
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// clients picks the client for each resource.
type clients struct {
	azure  *arm.Client
	route  func(arm.ID) *arm.Client
	record *record.Record
	// versions has the API versions that the plan asks for, by the keys of the resources.
	versions map[string]string
}

// of returns the client for a resource, at the API version of its plan or else of its record.
func (c clients) of(id arm.ID) *arm.Client {
	if c.route != nil {
		return c.route(id)
	}
	if version, planned := c.versions[id.Key()]; planned {
		return c.azure.At(version)
	}
	return c.azure.At(c.record.Entry(id).APIVersion)
}

// useVersion sets the API version of a resource, and reports whether it was another until now. Only the first call
// for a resource has any effect.
func (c clients) useVersion(id arm.ID, version string) (changed bool) {
	if _, planned := c.versions[id.Key()]; planned || c.route != nil {
		return false
	}
	c.versions[id.Key()] = version
	return version != c.record.Entry(id).APIVersion
}
