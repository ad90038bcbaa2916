package aso

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Spec is the manifests of one object.
type Spec struct {
	All []*Manifest
	// Main is the manifest that the object stands for. An AzureASOManagedCluster has none.
	Main *Manifest
}

// ReadSpec parses an object's manifests. Unless mainKind is empty, one of them must be of that kind.
func ReadSpec(resources []runtime.RawExtension, mainKind string) (Spec, error) {
	all, err := ParseAll(resources)
	if err != nil || mainKind == "" {
		return Spec{All: all}, err
	}
	i := slices.IndexFunc(all, func(m *Manifest) bool { return m.Kind == mainKind })
	if i < 0 {
		return Spec{}, outcome.Block(infrav1.InvalidSpecReason,
			"spec.resources has no %s of group containerservice.azure.com; add one", mainKind)
	}
	return Spec{All: all, Main: all[i]}, nil
}

// Plan is an object's manifests, translated and checked.
type Plan struct {
	Resources []*Resource
	// Main is nil for a kind that has no main manifest.
	Main *Resource
	// Pins are for the record.
	Pins Pins

	// Unready has the halt for each manifest that another object lists and does not report as ready.
	Unready map[Name]*outcome.Halt
	// DeletedCluster is the name of the Cluster if that is being deleted. Nothing is created then.
	DeletedCluster string
}

// Plan translates a spec, or refuses it as a whole. So a manifest that cannot be translated is never taken for one that
// was removed.
func (ns Namespace) Plan(spec Spec) (*Plan, error) {
	p := &Plan{}
	for _, m := range spec.All {
		r, err := ns.Translate(m)
		if err != nil {
			return nil, err
		}
		if other := p.At(r.ID); other != nil {
			return nil, r.Refuse("azureName", "leads to the same resource as "+other.String()+"; remove or rename one")
		}
		if m != spec.Main && slices.ContainsFunc(r.Outputs, Output.IsKubeconfig) {
			return nil, r.Refuse("operatorSpec.secrets",
				"is supported only in the first ManagedCluster of a control plane; remove it")
		}
		p.Resources = append(p.Resources, r)
		if m == spec.Main {
			p.Main = r
		}
	}
	p.Pins = pinsOf(p)
	return p, nil
}

// At is the resource with an ID, or nil.
func (p *Plan) At(id arm.ID) *Resource {
	if i := slices.IndexFunc(p.Resources, func(r *Resource) bool { return r.ID.Is(id) }); i >= 0 {
		return p.Resources[i]
	}
	return nil
}

// Graph is the whole plan of an AzureASOManagedCluster. The other two kinds complete their main resource.
func (p *Plan) Graph(seen graph.Observed) (graph.Graph, error) {
	g := graph.Graph{Defaults: p.Pins}
	for _, r := range p.Resources {
		node := r.Node()
		if complete := r.kind.complete; complete != nil {
			body := r.Body.clone()
			complete(body, seen.Get(r.ID))
			node.Want = body
		}
		// An update is never held up, because it can bear a neighbour that is busy or has failed.
		if !seen.Get(r.ID).Exists() {
			node.Awaits = cmp.Or(p.clusterIsDeleted(r), node.Awaits, p.firstUnready(r.Needs))
		}
		g.Resources = append(g.Resources, node)
	}
	return g, nil
}

// mainIn returns the main resource's node in the plan's graph, with a body of its own that may be changed.
func (p *Plan) mainIn(g graph.Graph) (*graph.Resource, Body) {
	node := &g.Resources[slices.Index(p.Resources, p.Main)]
	body := p.Main.Body.clone()
	node.Want = body
	return node, body
}

func (p *Plan) clusterIsDeleted(r *Resource) *outcome.Halt {
	if p.DeletedCluster == "" {
		return nil
	}
	return outcome.Wait(infrav1.DeletingReason, 0,
		"%s is not created, because Cluster %s is being deleted", r.Name, p.DeletedCluster)
}

func (p *Plan) firstUnready(needs []Need) *outcome.Halt {
	for _, need := range needs {
		if halt := p.Unready[need.Name]; halt != nil {
			return halt
		}
	}
	return nil
}
