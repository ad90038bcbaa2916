package converge

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

// These have moved to package graph.
type (
	Plan     = graph.Plan
	Observed = graph.Observed
	Graph    = graph.Graph
	Resource = graph.Resource
	Action   = graph.Action
)

// These have moved to package graph.
const (
	ClusterTagPrefix = graph.ClusterTagPrefix
	OwnerTag         = graph.OwnerTag
	BootstrapHashTag = graph.BootstrapHashTag
	Unknown          = graph.Unknown
)

// Patching is graph.Patch.
func Patching(read arm.Live, model any) graph.Request { return graph.Patch{Read: read, Body: model} }

// Posting is graph.Post.
func Posting(operation string, model any) graph.Request {
	return graph.Post{Operation: operation, Body: model}
}

// Deleting is graph.DeleteAll.
func Deleting(ids []arm.ID) graph.Request { return graph.DeleteAll{IDs: ids} }

// bothForms fills in the old fields of a resource from the new ones, and the reverse.
func bothForms(r Resource) Resource {
	switch {
	case r.Borrowed || r.Ownership == graph.Borrowed:
		r.Borrowed, r.Ownership = true, graph.Borrowed
	case r.Adopt || r.Ownership == graph.ByName:
		r.Adopt, r.Ownership = true, graph.ByName
	}
	if r.Keep || r.OnRemove == graph.Keep {
		r.Keep, r.OnRemove = true, graph.Keep
	}
	return r
}

func inBothForms(plan Plan) Plan {
	if plan == nil {
		return nil
	}
	return func(seen Observed) (Graph, error) {
		g, err := plan(seen)
		g.Resources = slices.Clone(g.Resources)
		for i, r := range g.Resources {
			g.Resources[i] = bothForms(r)
		}
		return g, err
	}
}
