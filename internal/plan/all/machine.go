package plan

import (
	"cmp"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// MachineFacts is all that a machine's plan rests on, apart from what is in Azure.
type MachineFacts struct {
	// Object is never changed.
	Object  *infrav1.AzureMachine
	Cluster *Cluster

	// These come from the owning Machine and its labels.
	ControlPlane                            bool
	Version, FailureDomain, Deployment, Set string

	// Defaults are those in the AzureMachine's record.
	Defaults map[string]string
	// EldestOnSubscription is set if the cluster's oldest machine or pool has the subscription as its default scope.
	EldestOnSubscription bool
	// Launch is needed only while the VM does not exist.
	Launch *Launch
}

// Launch is what only the creation of a VM needs.
type Launch struct {
	BootstrapData []byte
	Catalog       *arm.Catalog
	// Password is for the administrator of a Windows VM. It should be random, and kept nowhere.
	Password string
}

// Machine plans for an AzureMachine. It is not changed by use.
type Machine struct{ facts MachineFacts }

// NewMachine checks all of a machine's spec that can be checked without Azure.
func NewMachine(facts MachineFacts) (*Machine, error) {
	facts.Object = facts.Object.DeepCopy()
	m := newMachineDraft(facts, unseen{})
	if m.checkSpec(); m.err != nil {
		return nil, m.err
	}
	return &Machine{facts}, nil
}

// Graph lists the machine's resources. What it wants of a VM that exists is only what the spec states.
func (m *Machine) Graph(seen converge.Observed) (converge.Graph, error) {
	d := newMachineDraft(m.facts, seen)
	d.resolve()
	nics := d.addInterfaces()
	d.addDisks(d.vm, d.live, d.spec, nics[0])
	d.addVM(nics, d.addAvailabilitySet())
	d.addRoleAssignments()
	d.addExtensions()
	d.noteIdleFields()
	return d.graph()
}

// VMID names a machine's VM. It never follows spec.providerID, which anyone who can edit the
// object could point at another VM.
func VMID(place record.Place, o *infrav1.AzureMachine) arm.ID {
	const head, tail = 9, 5
	name := o.Name
	if isWindows(o.Spec) && len(name) > windowsName.longest {
		name = strings.TrimSuffix(name[:head], "-") + "-" + name[len(name)-tail:]
	}
	return arm.GroupID(place.Subscription, place.Group).Child(arm.VMs, name)
}

func isWindows(spec infrav1.AzureMachineSpec) bool {
	return spec.OSDisk.OSType == infrav1.OSTypeWindows
}

// machineDraft is a machine's plan under way.
type machineDraft struct {
	*draft
	facts   MachineFacts
	spec    infrav1.AzureMachineSpec
	cluster *layout

	vm   arm.ID
	live liveVM
	zone string
	// extra are the tags of the cluster, the machine and the cloud provider.
	extra tags
	// launch and size are set if the VM is to be created.
	launch *Launch
	size   arm.Size
}

func newMachineDraft(facts MachineFacts, seen converge.Observed) *machineDraft {
	cluster, spec := facts.Cluster.accepted, facts.Object.Spec
	return &machineDraft{
		draft: newDraft(cluster.place, facts.Defaults, seen), facts: facts, spec: spec, cluster: cluster,
		vm:   VMID(cluster.place, facts.Object),
		zone: cmp.Or(facts.FailureDomain, valueOf(spec.FailureDomain)),
	}
}

func (m *machineDraft) resolve() {
	if old := m.pinned["vm"]; old != "" && old != m.vm.Name() && m.exists(m.group().Child(arm.VMs, old)) {
		m.refuse("spec.osDisk.osType", "changed, which renames VM %s: restore it, or replace the machine", quote(old))
	}
	m.pins["vm"] = m.vm.Name()
	m.live = read[liveVM](m.draft, m.vm)
	m.extra = m.memberTags()
	if m.facts.Launch != nil && !m.exists(m.vm) {
		m.launch = m.facts.Launch
		m.checkLaunch()
	}
}

func (m *machineDraft) memberTags() tags {
	return MemberTags(m.cluster.facts.ClusterName, infrav1.Tags(m.cluster.extra), m.spec.AdditionalTags)
}

func (m *machineDraft) role() infrav1.SubnetRole {
	if m.facts.ControlPlane {
		return infrav1.SubnetControlPlane
	}
	return infrav1.SubnetNode
}

func (m *machineDraft) noteIdleFields() {
	spec := m.spec
	m.noteTags(tags(spec.AdditionalTags))
	m.noteMissingIdentities()
	if spec.AllocatePublicIP && m.facts.ControlPlane {
		m.note("spec.allocatePublicIP", "has no effect on a control plane machine, which is reached through its load balancer")
	}
	if zone := valueOf(spec.FailureDomain); zone != "" && zone != m.zone {
		m.note("spec.failureDomain", "has no effect: the Machine's failure domain %s comes first", quote(m.zone))
	}
	if spec.RoleAssignmentName != "" && spec.Identity != infrav1.VMIdentitySystemAssigned {
		m.note("spec.roleAssignmentName", "has no effect unless identity is SystemAssigned")
	}
	if kind := string(spec.OSDisk.OSType); kind != "" && !isWindows(spec) && !strings.EqualFold(kind, string(infrav1.OSTypeLinux)) {
		m.note("spec.osDisk.osType", "is %s, which is set up as Linux: only Windows, spelled so, is not", quote(kind))
	}
	if isWindows(spec) && spec.SSHPublicKey != "" && !looksGenerated(spec.SSHPublicKey) && !isPlaceholder(spec.SSHPublicKey, m.vm) {
		m.note("spec.sshPublicKey", "has no effect on Windows: put the key in the bootstrap configuration")
	}
	for i, disk := range spec.DataDisks {
		if valueOf(disk.ManagedDisk).SecurityProfile != nil {
			m.note(item("spec.dataDisks", i)+".managedDisk.securityProfile", "has no effect on a data disk")
		}
	}
}
