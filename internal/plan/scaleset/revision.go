package scaleset

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Azure cannot say whether an instance is up to date, because its own flag also changes for new bootstrap data and for
// what others add to the model. So a tag, which is written together with the model, names the revision that new
// instances get. Before the model changes, the record lists the instances that will then have another revision.
const revisionTag = "capaz_model"

const (
	zonesPin  = "zones"
	sshKeyPin = "sshKey"
)

func (d *draft) revisionOf(model armcompute.VirtualMachineScaleSet) string {
	model.Zones = plan.Pointers(d.pinZones())
	encoded, err := json.Marshal(model)
	d.Fail(err)
	return plan.ShortHash(string(encoded) + d.pinSSHKey())
}

// pinZones returns every zone that the spec has ever named and the scale set has got, because none can be taken away.
func (d *draft) pinZones() []string {
	zones := sortedSet(append(plan.SplitList(d.OldPins[zonesPin]), d.facts.FailureDomains...))
	if !d.live.Exists() || !d.live.inZones(zones) {
		zones = sortedSet(d.facts.FailureDomains)
	}
	d.NewPins[zonesPin] = plan.JoinList(zones)
	return plan.SplitList(d.NewPins[zonesPin])
}

// pinSSHKey returns the hash of the key, so that one which someone else puts on the scale set changes no revision.
func (d *draft) pinSSHKey() string {
	if d.Spec.IsWindows() {
		return ""
	}
	hash := sshKeyHash(d.sshKey())
	if d.Spec.SSHPublicKey == "" {
		return d.Pin(sshKeyPin, "", hash)
	}
	return d.Pin(sshKeyPin, hash, "")
}

func sshKeyHash(key string) string { return plan.ShortHash(strings.TrimSpace(key)) }

func (d *draft) pinRevisions(wanted string) {
	d.pinZones()
	d.pinSSHKey()
	if !d.live.Exists() {
		rolloutState{revision: wanted}.storeIn(d.NewPins)
		return
	}
	// A scale set that is adopted has no revision yet, and counts as built from the spec as it is now.
	state := rolloutState{
		revision:   cmp.Or(d.live.revision, wanted),
		instances:  map[string]string{},
		superseded: readRolloutState(d.OldPins).superseded,
	}
	for id, revision := range d.live.revisions {
		revision = cmp.Or(revision, state.revision)
		if revision != state.revision || revision != wanted {
			state.instances[id] = revision
		}
	}
	state.storeIn(d.NewPins)
}
