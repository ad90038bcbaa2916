package doctor

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	requestTimeout = 30 * time.Second
	// proxyTimeout is for requests that the API server passes on to a pod, which may never answer.
	proxyTimeout = 5 * time.Second
)

// Cluster is a management cluster, with the kinds that it served at the time of Connect.
type Cluster struct {
	client client.Client
	rest   rest.Interface
}

// Connect asks once which kinds are served. It succeeds even if an aggregated API is down.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(server)
	if err != nil {
		return nil, fmt.Errorf("asking which kinds are served: %w", err)
	}
	c, err := client.New(config, client.Options{Mapper: restmapper.NewDiscoveryRESTMapper(groups)})
	return &Cluster{client: c, rest: server.RESTClient()}, err
}

// servedVersion returns the first of the versions that is served, or the preferred version if none are given. It
// returns "" if the kind is not served.
func (c *Cluster) servedVersion(kind schema.GroupKind, versions ...string) string {
	mapping, err := c.client.RESTMapper().RESTMapping(kind, versions...)
	if err != nil {
		return ""
	}
	return mapping.GroupVersionKind.Version
}
