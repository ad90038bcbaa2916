package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

const (
	requestTimeout = 30 * time.Second
	// relayTimeout is for requests that the API server passes on to a pod, which may never answer.
	relayTimeout = 5 * time.Second
)

// Cluster is a management cluster, with the kinds that it served at the time of Connect.
type Cluster struct {
	client client.Client
	rest   rest.Interface
}

// Connect asks once which kinds are served. An aggregated API that is down is no obstacle.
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

// served gives the first of the versions that is served or, without any, the preferred one. It is empty if there is none.
func (c *Cluster) served(kind schema.GroupKind, versions ...string) string {
	mapping, err := c.client.RESTMapper().RESTMapping(kind, versions...)
	if err != nil {
		return ""
	}
	return mapping.GroupVersionKind.Version
}

// inParallel does all the items, whichever fail.
func inParallel[T any](items []T, do func(*T) error) error {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	_, errs := parallel.Map(pointers, func(item *T) (struct{}, error) { return struct{}{}, do(item) })
	return errors.Join(errs...)
}
