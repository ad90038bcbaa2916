package scaleset

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// A revision is stored in the record and in a tag, where people can read it who may not know a protected setting. A
// plain hash would let them test guesses. So the revision of a pool with such settings has three parts: a hash of
// everything else, the ID of the cluster's key, and a hash of the whole model that takes the key to compute.

// HasProtectedSettings reports whether a pool's plan needs the cluster's key.
func HasProtectedSettings(o *infrav1.AzureMachinePool) bool {
	return slices.ContainsFunc(o.Spec.Template.VMExtensions, func(e infrav1.VMExtension) bool {
		return len(e.ProtectedSettings) > 0
	})
}

// protectRevisions returns the protected form of the wanted revision. It also converts the revisions that the scale set
// and its instances have, so that neither the first key nor a new one replaces an instance.
func (d *draft) protectRevisions(plain string) string {
	model := d.instanceModel()
	for _, extension := range model.Properties.VirtualMachineProfile.ExtensionProfile.Extensions {
		extension.Properties.ProtectedSettings = nil
	}
	key := d.facts.Key
	protect := func(hash string) string { return key.ID() + "." + key.Protect(hash) }
	public := d.revisionOf(model) + "."
	wanted := public + protect(plain)
	current := d.live.revision

	d.live.convertRevisions(func(revision string) string {
		keyWasLost := strings.HasPrefix(revision, public) && !strings.HasPrefix(revision, public+key.ID())
		switch {
		case revision == plain, revision == current && keyWasLost:
			return wanted
		case revision != "" && !strings.Contains(revision, "."):
			return "earlier." + protect(revision)
		}
		return revision
	})
	return wanted
}

func (s *ScaleSet) convertRevisions(convert func(string) string) {
	s.revision = convert(s.revision)
	for id, revision := range s.revisions {
		s.revisions[id] = convert(revision)
	}
	for _, instance := range s.Instances {
		instance.revision = convert(instance.revision)
	}
}
