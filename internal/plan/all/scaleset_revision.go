package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
)

// Azure cannot say whether an instance is up to date: its own flag also turns for new bootstrap data
// and for what others add. So a tag, written with the model, names the revision that new instances
// get, and the record lists the instances that have another. They are listed before the model changes.
const (
	revisionTag = "capaz_model"

	revisionKey  = "model"
	instancesKey = "instances/"
	// supersededKey counts the models that were left in use for the sake of new bootstrap data.
	supersededKey = "supersededModels"
)

func (p *poolDraft) revisionOf(model armcompute.VirtualMachineScaleSet) string {
	model.Zones = pointers(split(p.pinZones()))
	text, err := json.Marshal(model)
	p.fail(err)
	return shortHash(string(text) + p.pinSSHKey())
}

// pinZones has every zone that the spec has named, since none can be taken away again.
func (p *poolDraft) pinZones() string {
	p.pins["zones"] = joined(distinctSorted(append(split(p.pinned["zones"]), p.pool.FailureDomains...)))
	if !p.set.Exists() || !p.set.inZones(split(p.pins["zones"])) {
		p.pins["zones"] = joined(distinctSorted(p.pool.FailureDomains))
	}
	return p.pins["zones"]
}

// pinSSHKey keeps a key that someone else puts on the scale set out of the revision.
func (p *poolDraft) pinSSHKey() string {
	if isWindows(p.spec) {
		return ""
	}
	key := shortHash(strings.TrimSpace(p.sshKey()))
	if p.spec.SSHPublicKey == "" {
		return p.settle("sshKey", "", key)
	}
	return p.settle("sshKey", key, "")
}

func (p *poolDraft) pinRevisions(wanted string) {
	p.pinZones()
	p.pinSSHKey()
	p.pins[revisionKey] = wanted
	if !p.set.Exists() {
		return
	}
	// What was adopted counts as built from the spec as it then was.
	live := cmp.Or(p.set.revision, wanted)
	p.pins[revisionKey] = live
	if count := p.pinned[supersededKey]; count != "" {
		p.pins[supersededKey] = count
	}
	listed := map[string][]string{}
	for id, revision := range p.set.revisions {
		if revision = cmp.Or(revision, live); revision != live || revision != wanted {
			listed[revision] = append(listed[revision], id)
		}
	}
	for revision, ids := range listed {
		p.pins[instancesKey+revision] = joined(distinctSorted(ids))
	}
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
