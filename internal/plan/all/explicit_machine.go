package plan

import (
	"encoding/base64"
	"strconv"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// ExplicitMachine is Cluster.Explicit for a machine.
func ExplicitMachine(o *infrav1.AzureMachine, r *record.Record) infrav1.AzureMachineSpec {
	m := explaining(o.Spec, r)
	m.explainLaunch(VMID(r.Place(), o))
	m.explainCaching()
	m.explainInstance(r)
	return m.spec
}

// ExplicitMachineTemplate has only the defaults that CAPZ stores in templates. All get the same
// placeholder key, since the topology controller rolls the machines of a clone that differs from its class.
func ExplicitMachineTemplate(spec infrav1.AzureMachineSpec) infrav1.AzureMachineSpec {
	m := explaining(spec, &record.Record{})
	m.explainLaunch(allTemplates)
	m.explainCaching()
	return m.spec
}

// ExplicitPool is Cluster.Explicit for a pool. It changes nothing that goes into the pool's revision.
func ExplicitPool(o *infrav1.AzureMachinePool, r *record.Record) infrav1.AzureMachinePoolSpec {
	m, set := explaining(MachineOfPool(o), r), ScaleSetID(r.Place(), o)
	m.explainLaunch(set)
	m.explainInstance(r)

	spec, machine := o.Spec.DeepCopy(), m.spec
	t := &spec.Template
	fill(&spec.Location, r.Place().Location)
	// The record has only a hash of a key that the scale set came with. CAPZ lets this field change.
	if key, pinned := r.Defaults()["sshKey"]; !pinned || key == shortHash(strings.TrimSpace(placeholderKey(set))) {
		t.SSHPublicKey = machine.SSHPublicKey
	}
	t.OSDisk, t.DataDisks, t.Diagnostics, t.SpotVMOptions = machine.OSDisk, machine.DataDisks, machine.Diagnostics, machine.SpotVMOptions
	t.NetworkInterfaces, t.SubnetName, t.AcceleratedNetworking = machine.NetworkInterfaces, "", nil
	spec.SystemAssignedIdentityRole, spec.RoleAssignmentName = machine.SystemAssignedIdentityRole, ""
	return *spec
}

// MemberTags are those of a VM or scale set that come from the specs, and the cloud provider's.
func MemberTags(cluster string, ofCluster, own infrav1.Tags) map[string]string {
	return tags(ofCluster).overlaid(tags(own)).with(cloudProviderTagPrefix+cluster, owned)
}

func explaining(spec infrav1.AzureMachineSpec, r *record.Record) *machineDraft {
	return &machineDraft{draft: newDraft(r.Place(), r.Defaults(), unseen{}), spec: *spec.DeepCopy(), launch: &Launch{}}
}

func (m *machineDraft) explainLaunch(vm arm.ID) {
	spec := &m.spec
	fill(&spec.SSHPublicKey, base64.StdEncoding.EncodeToString([]byte(placeholderKey(vm))))
	fill(&spec.OSDisk.CachingType, infrav1.CachingTypeNone)
	for i, disk := range m.dataDisks() {
		spec.DataDisks[i].Lun = disk.Lun
	}
	spec.NetworkInterfaces, spec.SubnetName, spec.AcceleratedNetworking = m.statedInterfaces(), "", nil
	for i := range spec.NetworkInterfaces {
		fill(&spec.NetworkInterfaces[i].SubnetName, m.pinned["subnet/"+strconv.Itoa(i)])
		fill(&spec.NetworkInterfaces[i].PrivateIPConfigs, 1)
	}
}

func (m *machineDraft) explainCaching() {
	for i, disk := range m.dataDisks() {
		m.spec.DataDisks[i].CachingType = infrav1.CachingType(*disk.Caching)
	}
}

// explainInstance fills in what templates leave to each machine.
func (m *machineDraft) explainInstance(r *record.Record) {
	spec := &m.spec
	fill(&spec.Diagnostics, &infrav1.Diagnostics{})
	fill(&spec.Diagnostics.Boot, &infrav1.BootDiagnostics{StorageAccountType: infrav1.BootDiagnosticsManaged})
	if spec.SpotVMOptions != nil {
		spec.SpotVMOptions.EvictionPolicy = m.evictionPolicy()
	}
	if spec.Identity != infrav1.VMIdentitySystemAssigned {
		return
	}
	role := valueOf(spec.SystemAssignedIdentityRole)
	fill(&role.Name, spec.RoleAssignmentName)
	fill(&role.Scope, m.pinned["role.scope"])
	fill(&role.DefinitionID, m.pinned["role.definitionID"])
	for _, entry := range r.Entries() {
		if entry.ID.Is(arm.ID(role.Scope).Child(arm.RoleAssignments, entry.ID.Name())) {
			fill(&role.Name, entry.ID.Name())
		}
	}
	spec.SystemAssignedIdentityRole, spec.RoleAssignmentName = &role, ""
}

// ScaleSetZones are those that a pool's record lists, in the order in which capaz sends them.
func ScaleSetZones(defaults map[string]string) []string { return split(defaults["zones"]) }
