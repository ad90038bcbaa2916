package plantest

import (
	"encoding/json"
	"maps"

	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

// Azure is what a plan sees of Azure.
type Azure struct {
	// ClusterName is that of the cluster whose resources count as owned.
	ClusterName string
	// Bodies are the resources, by the keys of their IDs.
	Bodies map[string]Object
	// Asked lists what the plans have read.
	Asked []arm.ID
}

// NewAzure has no resources.
func NewAzure(clusterName string) *Azure {
	return &Azure{ClusterName: clusterName, Bodies: map[string]Object{}}
}

// Get implements graph.Observed.
func (a *Azure) Get(id arm.ID) arm.Live {
	a.Asked = append(a.Asked, id)
	body, exists := a.Bodies[id.Key()]
	if !exists {
		return arm.Live{}
	}
	live, err := arm.ParseLive(Convert[json.RawMessage](body))
	Expect(err).NotTo(HaveOccurred())
	return live
}

// Owns implements graph.Observed.
func (a *Azure) Owns(id arm.ID) bool {
	return a.Get(id).Tag(graph.ClusterTagPrefix+a.ClusterName) == graph.Owned
}

// Put stores a resource.
func (a *Azure) Put(id arm.ID, body Object) {
	body["id"] = id.String()
	a.Bodies[id.Key()] = body
}

// Seed stores a resource that is given in YAML.
func (a *Azure) Seed(id arm.ID, body string) { a.Put(id, Parse[Object](body)) }

// Properties are those of a resource that must exist. A test can change them.
func (a *Azure) Properties(id arm.ID) Object { return a.Bodies[id.Key()]["properties"].(Object) }

// Build creates what a graph lists and Azure lacks.
func (a *Azure) Build(g graph.Graph) {
	for _, r := range g.Resources {
		if a.Bodies[r.ID.Key()] != nil {
			continue
		}
		body := Object{}
		maps.Copy(body, Convert[Object](r.Want))
		tags, _ := body["tags"].(Object)
		body["tags"] = Object{graph.ClusterTagPrefix + a.ClusterName: graph.Owned}
		maps.Copy(body["tags"].(Object), tags)
		if At(body, "identity.type") == "SystemAssigned" {
			body["identity"].(Object)["principalId"] = "principal-of-" + r.ID.Name()
		}
		a.Put(r.ID, body)
	}
}
