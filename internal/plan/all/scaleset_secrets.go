package plan

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// A revision stands in the record and in a tag, where people can read it who may not know a protected setting.
// So that of a pool with such settings has three parts: a hash of all else, the ID of the cluster's key, and a
// hash of the whole model that takes the key to compute.

// HasProtectedSettings reports whether a pool's plan needs the cluster's key.
func HasProtectedSettings(o *infrav1.AzureMachinePool) bool {
	return slices.ContainsFunc(o.Spec.Template.VMExtensions, func(e infrav1.VMExtension) bool {
		return len(e.ProtectedSettings) > 0
	})
}

// protectRevisions returns the protected form of the wanted revision. It also restates those that the scale set
// and its instances have, so that neither a new key nor the first one replaces an instance.
func (p *poolDraft) protectRevisions(plain string) string {
	model := p.model()
	for _, extension := range model.Properties.VirtualMachineProfile.ExtensionProfile.Extensions {
		extension.Properties.ProtectedSettings = nil
	}
	key, public, present := p.pool.Key, p.revisionOf(model)+".", p.set.revision
	protected := func(hash string) string { return key.ID() + "." + key.Protect(hash) }
	wanted := public + protected(plain)

	p.set.restateRevisions(func(revision string) string {
		keyWasLost := strings.HasPrefix(revision, public) && !strings.HasPrefix(revision, public+key.ID())
		switch {
		case revision == plain, revision == present && keyWasLost:
			return wanted
		case revision != "" && !strings.Contains(revision, "."):
			return "earlier." + protected(revision)
		}
		return revision
	})
	return wanted
}

func (s *ScaleSet) restateRevisions(restate func(string) string) {
	s.revision = restate(s.revision)
	for id, revision := range s.revisions {
		s.revisions[id] = restate(revision)
	}
	for _, instance := range s.Instances {
		instance.revision = restate(instance.revision)
	}
}
