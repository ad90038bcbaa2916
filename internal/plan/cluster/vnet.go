package cluster

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vnet"
)

func (d *draft) resolveVNet() {
	d.vnet = vnet.Resolve(d.Draft, vnet.Spec{
		CIDRBlocks: d.spec.NetworkSpec.Vnet.CIDRBlocks,
		EdgeZone:   plan.ValueOf(d.spec.ExtendedLocation).Name,
		External:   d.external,
	})
}

func (d *draft) checkVNet() {
	d.CheckRanges(vnetPath.Child("cidrBlocks"), d.spec.NetworkSpec.Vnet.CIDRBlocks)
}

func (d *draft) noteVNet() {
	stated := d.spec.NetworkSpec.Vnet
	d.noteID(vnetPath, stated.ID, d.VNet())

	// CAPZ copies the tags of the network from Azure into the spec.
	live := d.Observed.Get(d.VNet())
	if stated.Tags[graph.ClusterTagPrefix+d.facts.ClusterName] == graph.Owned {
		return
	}
	for name, value := range stated.Tags {
		if live.Tag(name) != value {
			d.noteTags(vnetPath)
			return
		}
	}
}

// noteID says that the id field under the path has no effect, unless it agrees with the resource in use.
func (d *draft) noteID(path *field.Path, stated string, inUse arm.ID) {
	if stated != "" && !inUse.Is(arm.ID(stated)) {
		d.Note(path.Child("id"), "has no effect: the resource is chosen by its name")
	}
}

// noteTags says that the tags field under the path has no effect.
func (d *draft) noteTags(path *field.Path) {
	d.Note(path.Child("tags"), "has no effect: use %s", tagsPath)
}
