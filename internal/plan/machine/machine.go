// Package machine plans the resources of an AzureMachine: its VM, disks, network interfaces, availability set and
// extensions. Package vm has the settings that a machine shares with a pool.
package machine

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

const maxVMNameLength = 64

// Facts are all that the plan depends on, apart from what is in Azure.
type Facts struct {
	// Object is never changed.
	Object  *infrav1.AzureMachine
	Network *cluster.Network

	// These come from the owning Machine and its labels.
	ControlPlane                            bool
	Version, FailureDomain, Deployment, Set string

	// Defaults are those in the AzureMachine's record.
	Defaults map[string]string
	// OldestOnSubscription is set if the cluster's oldest machine or pool has its default role on the subscription.
	OldestOnSubscription bool
	// Launch is needed only while the VM does not exist.
	Launch *vm.Launch

	// SpecPath, if set, replaces "spec" in messages. It is for a machine that is planned from a template.
	SpecPath *field.Path
}

// Plan is the plan of an AzureMachine whose spec has been checked. No method changes it.
type Plan struct{ facts Facts }

// New checks all of a machine's spec that can be checked without Azure.
func New(facts Facts) (*Plan, error) {
	facts.Object = facts.Object.DeepCopy()
	d := newDraft(facts, plan.Unobserved{})
	d.checkSpec()
	if err := d.Err(); err != nil {
		return nil, err
	}
	return &Plan{facts}, nil
}

// Graph lists the machine's resources. A VM that exists only has to match what the spec states.
func (p *Plan) Graph(seen graph.Observed) (graph.Graph, error) {
	d := newDraft(p.facts, seen)
	d.resolve()
	nics := d.addInterfaces()
	addDisks(d.Draft, d.ID, d.live, d.Spec, nics[0])
	availabilitySet := d.addAvailabilitySet()
	d.addVM(nics, availabilitySet)
	d.AddRoleAssignments()
	d.addExtensions()
	d.noteIneffectiveFields()
	return d.Graph()
}

// VMID names a machine's VM, as CAPZ does. It never follows spec.providerID, because anyone who can edit the object
// could point that at another VM.
func VMID(place record.Place, o *infrav1.AzureMachine) arm.ID {
	const head, tail = 9, 5
	name := o.Name
	if vm.SpecOfMachine(o.Spec).IsWindows() && len(name) > vm.WindowsName.MaxLength {
		name = strings.TrimSuffix(name[:head], "-") + "-" + name[len(name)-tail:]
	}
	return arm.GroupID(place.Subscription, place.Group).Child(arm.VMs, name)
}

// draft is a machine's plan in the making.
type draft struct {
	*vm.Planner
	facts Facts
	// machine is the whole spec, for the fields that a pool does not have.
	machine infrav1.AzureMachineSpec
	zone    string
	live    liveVM
}

func newDraft(facts Facts, seen graph.Observed) *draft {
	o := facts.Object
	specPath := cmp.Or(facts.SpecPath, plan.SpecPath)
	terms := vm.Terms{SpecPath: specPath, TemplatePath: specPath, Owner: "Machine", Noun: "machine"}
	role := infrav1.SubnetNode
	if facts.ControlPlane {
		role = infrav1.SubnetControlPlane
	}
	return &draft{
		Planner: &vm.Planner{
			Draft:                plan.NewDraft(facts.Network.Place, facts.Defaults, seen),
			Terms:                terms,
			ID:                   VMID(facts.Network.Place, o),
			Spec:                 vm.SpecOfMachine(o.Spec),
			Network:              facts.Network,
			Role:                 role,
			Version:              facts.Version,
			Annotations:          o.Annotations,
			OldestOnSubscription: facts.OldestOnSubscription,
		},
		facts:   facts,
		machine: o.Spec,
		zone:    cmp.Or(facts.FailureDomain, plan.ValueOf(o.Spec.FailureDomain)),
	}
}

func (d *draft) resolve() {
	const namePin = "vm"
	if old := d.OldPins[namePin]; old != "" && old != d.ID.Name() && d.Exists(d.Group().Child(arm.VMs, old)) {
		d.Refuse(d.SpecPath.Child("osDisk", "osType"),
			"changed, which renames VM %s: restore it, or replace the machine", plan.Quote(old))
	}
	d.NewPins[namePin] = d.ID.Name()
	d.live = plan.Read[liveVM](d.Draft, d.ID)
	d.LiveIdentity = d.live.Identity
	if d.facts.Launch != nil && !d.Exists(d.ID) {
		d.Launch = d.facts.Launch
		d.CheckLaunch(d.zone)
	}
}

func (d *draft) checkSpec() {
	d.CheckName(plan.NamePath, d.ID.Name(), plan.ResourceName.UpTo(maxVMNameLength))
	d.CheckHostName()
	if named, err := arm.ParseID(d.Spec.ProviderID); err == nil && !named.Is(d.ID) {
		d.Refuse(d.SpecPath.Child("providerID"),
			"names %s in group %s, but this machine's VM is %s in %s: restore it, or remove it",
			plan.Quote(named.Name()), plan.Quote(named.GroupName()), d.ID.Name(), plan.Quote(d.ID.GroupName()))
	}
	d.CheckSpec()
	if count := d.TagCount(); count > vm.MaxTags {
		d.Refuse(d.TagsPath(), "makes %d tags with the AzureCluster's: keep at most %d", count, vm.MaxTags)
	}
	d.checkDNSServers()
	d.checkPlacement()
}

func (d *draft) noteIneffectiveFields() {
	d.NoteTagsAndIdentities()
	if d.machine.AllocatePublicIP && d.facts.ControlPlane {
		d.Note(d.SpecPath.Child("allocatePublicIP"),
			"has no effect on a control plane machine, which is reached through its load balancer")
	}
	if zone := plan.ValueOf(d.machine.FailureDomain); zone != "" && zone != d.zone {
		d.Note(d.SpecPath.Child("failureDomain"),
			"has no effect: the Machine's failure domain %s comes first", plan.Quote(d.zone))
	}
	d.NoteIneffectiveFields()
}
