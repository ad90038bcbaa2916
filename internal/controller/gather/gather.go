// Package gather turns Kubernetes objects into the inputs of plans. It only reads, and over a plain client.Reader, so
// the controllers and the offline plan share it.
package gather

import (
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/features"
)

// cachedClusters is how many resolved AzureClusters are kept.
const cachedClusters = 32

// Gatherer gathers what also depends on the manager's settings.
type Gatherer struct {
	reader client.Reader
	// defaultSubscription is for specs that name none.
	defaultSubscription string
	features            features.Gates
	// resolved saves planning an AzureCluster anew for each of its machines. It has a resolution for each UID.
	resolved *lru.Cache
}

// New returns a Gatherer. The reader must have the indexes of package kinds.
func New(reader client.Reader, defaultSubscription string, gates features.Gates) *Gatherer {
	return &Gatherer{
		reader:              reader,
		defaultSubscription: defaultSubscription,
		features:            gates,
		resolved:            lru.New(cachedClusters),
	}
}
