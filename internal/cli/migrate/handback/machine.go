package handback

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	machineplan "github.com/capaz-project/capaz/v2/internal/plan/machine"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

func completeMachine(p *objectPlan, o *infrav1.AzureMachine) {
	o.Spec = machineplan.Explicit(o, p.record)
	p.handOverTags(&o.ObjectMeta, vmTagsAnnotation, o.Spec.AdditionalTags)
	if o.Spec.ProviderID != "" {
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, vmExistsAnnotation, "true")
	}
	const remedy = "replace the machine with one whose template is corrected"
	spec := vmplan.SpecOfMachine(o.Spec)
	p.checkSizeAndOSDisk(spec, remedy)
	p.checkDataDisks(spec, remedy)
	p.checkRole(spec)
}

func completeMachineTemplate(p *objectPlan, o *infrav1.AzureMachineTemplate) {
	_, cloned := o.Labels[clusterv1.ClusterTopologyOwnedLabel]
	hasEmptyKey := jsondoc.Get(p.stored.Object, templateSpec+".sshPublicKey") == ""
	if cloned && hasEmptyKey && p.state.keyPatched[p.clusterKey()] {
		p.stop("give the Cluster a key, or have the patch apply only if there is one; "+
			"then wait for the machines to be replaced",
			"gets an empty sshPublicKey from a patch of its ClusterClass; "+
				"CAPZ would draw a new key each time, and roll the machines without end")
	}
	o.Spec.Template.Spec = machineplan.ExplicitTemplate(o.Spec.Template.Spec)
	spec := vmplan.SpecOfMachine(o.Spec.Template.Spec)
	p.checkSizeAndOSDisk(spec, replaceTheTemplate)
	p.checkDataDisks(spec, replaceTheTemplate)
	if role := spec.SystemAssignedIdentityRole; role != nil && (role.Scope == "" || role.DefinitionID == "") {
		p.stop(replaceTheTemplate,
			"has a systemAssignedIdentityRole that lacks its scope or definitionID, "+
				"and CAPZ requires both in a template")
	} else {
		p.checkScope(spec, "state the scope and definitionID in systemAssignedIdentityRole, "+
			"or use a user-assigned identity: "+replaceTheTemplate)
	}
}

func completePool(p *objectPlan, o *infrav1.AzureMachinePool) {
	o.Spec = scaleset.Explicit(o, p.record)
	p.handOverTags(&o.ObjectMeta, scaleSetTagsAnnotation, o.Spec.AdditionalTags)
	spec := vmplan.SpecOfPool(o)
	p.checkSizeAndOSDisk(spec, "correct it, and wait for the instances to be replaced")
	p.checkRole(spec)
	profile := spec.SecurityProfile
	if profile != nil && (profile.SecurityType != "" || profile.EncryptionAtHost == nil) {
		p.stop("replace the pool with a MachineDeployment, "+
			"or with a pool that has no securityProfile but encryptionAtHost",
			"has a securityProfile that CAPZ cannot apply to a scale set")
	}
	p.checkZones(o)
}

// checkZones stops unless the MachinePool lists the scale set's zones in the same order. CAPZ would otherwise replace
// the instances.
func (p *objectPlan) checkZones(o *infrav1.AzureMachinePool) {
	owner := p.state.pools[client.ObjectKey{Namespace: o.Namespace, Name: capi.OwnerName(o, "MachinePool")}]
	scaleSet := scaleset.ID(p.record.Place(), o)
	if owner == nil || !p.record.Has(scaleSet) || p.record.Entry(scaleSet).AsFound {
		return
	}
	if zones := scaleset.RecordedZones(p.record.Defaults()); !slices.Equal(owner.Spec.FailureDomains, zones) {
		p.stop("set the MachinePool's spec.failureDomains to ["+strings.Join(zones, ", ")+"], in that order",
			"has zones that its MachinePool lists otherwise, and CAPZ would take that for a change")
	}
}

func (p *objectPlan) checkSizeAndOSDisk(spec vmplan.Spec, remedy string) {
	if misspeltSize.MatchString(spec.VMSize) {
		p.stop(remedy, "has the vmSize %q, and CAPZ needs it in Azure's own case, such as Standard_D2s_v3", spec.VMSize)
	}
	if size := spec.OSDisk.DiskSizeGB; size != nil && *size > largestOSDisk {
		p.stop(remedy, "has an OS disk of %d GB, and CAPZ takes at most %d", *size, largestOSDisk)
	}
	p.checkStorageType("its OS disk", spec.OSDisk.ManagedDisk, remedy)
}

func (p *objectPlan) checkDataDisks(spec vmplan.Spec, remedy string) {
	for _, disk := range spec.DataDisks {
		if disk.DiskSizeGB < smallestDataDisk || disk.DiskSizeGB > largestDataDisk {
			p.stop(remedy,
				"has a data disk of %d GB, and CAPZ takes %d to %d", disk.DiskSizeGB, smallestDataDisk, largestDataDisk)
		}
		p.checkStorageType("a data disk", disk.ManagedDisk, remedy)
	}
}

func (p *objectPlan) checkStorageType(which string, disk *infrav1.ManagedDisk, remedy string) {
	if disk != nil && disk.StorageAccountType == "" {
		p.stop(remedy, "has a managedDisk with no storageAccountType for %s, which CAPZ refuses", which)
	}
}

// checkRole keeps CAPZ from generating a second name for an assignment that exists, which Azure refuses.
func (p *objectPlan) checkRole(spec vmplan.Spec) {
	if role := spec.SystemAssignedIdentityRole; role != nil && role.Name == "" && spec.ProviderID != "" {
		p.stop("set systemAssignedIdentityRole.name to the name of the role assignment in Azure, "+
			"or to a new UUID if there is none",
			"has a system-assigned identity whose role assignment is not on record")
	}
	p.checkScope(spec, "wait until it is provisioned, or set systemAssignedIdentityRole.scope")
}

// checkScope keeps CAPZ from filling in the subscription where capaz would grant the role on a cluster's groups.
func (p *objectPlan) checkScope(spec vmplan.Spec, remedy string) {
	role := spec.SystemAssignedIdentityRole
	if spec.Identity != infrav1.VMIdentitySystemAssigned || role != nil && role.Scope != "" {
		return
	}
	onGroups := p.state.grantsOnGroups[p.clusterKey()]
	// Every Cluster that uses a template is one of its owners.
	for _, owner := range p.stored.GetOwnerReferences() {
		key := client.ObjectKey{Namespace: p.stored.GetNamespace(), Name: owner.Name}
		onGroups = onGroups || owner.Kind == "Cluster" && p.state.grantsOnGroups[key]
	}
	if onGroups {
		p.stop(remedy,
			"has a system-assigned identity with no scope, and CAPZ would grant its role on the whole subscription")
	}
}
