package handback

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

const (
	vmExistsAnnotation = "cluster-api-provider-azure"

	largestOSDisk                     = 2048
	smallestDataDisk, largestDataDisk = 4, 32767
)

// misspeltSize matches the usual slips of case. Only Azure's catalog could tell them all.
var misspeltSize = regexp.MustCompile(`^(standard|STANDARD)_|^Standard_[a-z]|_V\d+$`)

func completeMachine(i *item, o *infrav1.AzureMachine) {
	o.Spec = plan.ExplicitMachine(o, i.record)
	i.handOverTags(&o.ObjectMeta, vmTagsAnnotation, o.Spec.AdditionalTags)
	if o.Spec.ProviderID != "" {
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, vmExistsAnnotation, "true")
	}
	const remedy = "replace the machine with one whose template is corrected"
	i.checkSizeAndOSDisk(o.Spec, remedy)
	i.checkDataDisks(o.Spec, remedy)
	i.checkRole(o.Spec)
}

func completeMachineTemplate(i *item, o *infrav1.AzureMachineTemplate) {
	if _, cloned := o.Labels[clusterv1.ClusterTopologyOwnedLabel]; cloned && i.fleet.keyPatched[i.clusterKey()] {
		visit(i.stored.Object, templateSpec+".sshPublicKey", func(spec map[string]any, key string) {
			if spec[key] == "" {
				i.stop("give the Cluster a key, or have the patch apply only if there is one; then wait for the machines to be replaced",
					"gets an empty sshPublicKey from a patch of its ClusterClass; CAPZ would draw a new key each time, and roll the machines without end")
			}
		})
	}
	spec := plan.ExplicitMachineTemplate(o.Spec.Template.Spec)
	o.Spec.Template.Spec = spec
	i.checkSizeAndOSDisk(spec, replaceTheTemplate)
	i.checkDataDisks(spec, replaceTheTemplate)
	if role := spec.SystemAssignedIdentityRole; role != nil && (role.Scope == "" || role.DefinitionID == "") {
		i.stop(replaceTheTemplate, "has a systemAssignedIdentityRole that lacks its scope or definitionID, and CAPZ requires both in a template")
	} else {
		i.checkScope(spec, "state the scope and definitionID in systemAssignedIdentityRole, "+
			"or use a user-assigned identity: "+replaceTheTemplate)
	}
}

func completePool(i *item, o *infrav1.AzureMachinePool) {
	o.Spec = plan.ExplicitPool(o, i.record)
	i.handOverTags(&o.ObjectMeta, scaleSetTagsAnnotation, o.Spec.AdditionalTags)
	machine := plan.MachineOfPool(o)
	i.checkSizeAndOSDisk(machine, "correct it, and wait for the instances to be replaced")
	i.checkRole(machine)
	if profile := machine.SecurityProfile; profile != nil && (profile.SecurityType != "" || profile.EncryptionAtHost == nil) {
		i.stop("replace the pool with a MachineDeployment, or with a pool that has no securityProfile but encryptionAtHost",
			"has a securityProfile that CAPZ cannot apply to a scale set")
	}

	// CAPZ replaces instances if the MachinePool's zones are not the scale set's, in the same order.
	owner := i.fleet.pools[client.ObjectKey{Namespace: o.Namespace, Name: capi.OwnerName(o, "MachinePool")}]
	set := plan.ScaleSetID(i.record.Place(), o)
	if zones := plan.ScaleSetZones(i.record.Defaults()); owner != nil && i.record.Has(set) && !i.record.Entry(set).Found && !slices.Equal(owner.Spec.FailureDomains, zones) {
		i.stop("set the MachinePool's spec.failureDomains to ["+strings.Join(zones, ", ")+"], in that order",
			"has zones that its MachinePool lists otherwise, and CAPZ would take that for a change")
	}
}

func (i *item) checkSizeAndOSDisk(spec infrav1.AzureMachineSpec, remedy string) {
	if misspeltSize.MatchString(spec.VMSize) {
		i.stop(remedy, "has the vmSize %q, and CAPZ needs it in Azure's own case, such as Standard_D2s_v3", spec.VMSize)
	}
	if size := spec.OSDisk.DiskSizeGB; size != nil && *size > largestOSDisk {
		i.stop(remedy, "has an OS disk of %d GB, and CAPZ takes at most %d", *size, largestOSDisk)
	}
	i.checkStorageType("its OS disk", spec.OSDisk.ManagedDisk, remedy)
}

func (i *item) checkDataDisks(spec infrav1.AzureMachineSpec, remedy string) {
	for _, disk := range spec.DataDisks {
		if disk.DiskSizeGB < smallestDataDisk || disk.DiskSizeGB > largestDataDisk {
			i.stop(remedy, "has a data disk of %d GB, and CAPZ takes %d to %d", disk.DiskSizeGB, smallestDataDisk, largestDataDisk)
		}
		i.checkStorageType("a data disk", disk.ManagedDisk, remedy)
	}
}

func (i *item) checkStorageType(which string, disk *infrav1.ManagedDisk, remedy string) {
	if disk != nil && disk.StorageAccountType == "" {
		i.stop(remedy, "has a managedDisk with no storageAccountType for %s, which CAPZ refuses", which)
	}
}

// checkRole keeps CAPZ from drawing a second name for an assignment that exists, which Azure refuses.
func (i *item) checkRole(spec infrav1.AzureMachineSpec) {
	if role := spec.SystemAssignedIdentityRole; role != nil && role.Name == "" && spec.ProviderID != "" {
		i.stop("set systemAssignedIdentityRole.name to the name of the role assignment in Azure, or to a new UUID if there is none",
			"has a system-assigned identity whose role assignment is not on record")
	}
	i.checkScope(spec, "wait until it is provisioned, or set systemAssignedIdentityRole.scope")
}

// checkScope keeps CAPZ from filling in the subscription where capaz would grant the role on a cluster's groups.
func (i *item) checkScope(spec infrav1.AzureMachineSpec, remedy string) {
	role := spec.SystemAssignedIdentityRole
	if spec.Identity != infrav1.VMIdentitySystemAssigned || role != nil && role.Scope != "" {
		return
	}
	onGroups := i.fleet.onGroups[i.clusterKey()]
	for _, owner := range i.stored.GetOwnerReferences() { // every Cluster that uses a template owns it
		key := client.ObjectKey{Namespace: i.stored.GetNamespace(), Name: owner.Name}
		onGroups = onGroups || owner.Kind == "Cluster" && i.fleet.onGroups[key]
	}
	if onGroups {
		i.stop(remedy, "has a system-assigned identity with no scope, and CAPZ would grant its role on the whole subscription")
	}
}
