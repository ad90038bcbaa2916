package rules

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
)

var computeTypes = map[arm.Type]Type{
	arm.VMs: {
		Update:            diff.TagsOnly,
		FailsWithChildren: true,
		GoneRemedy:        "Delete the Machine, so that it is replaced.",
		Sharing:           Exclusive,
		Stage:             stageCompute,
		Fields: diff.FieldRules{
			"properties.networkProfile.networkInterfaces": {MergeKey: "id"},
			"properties.osProfile.adminPassword":          {Send: diff.Initial},
			"properties.osProfile.customData":             {Send: diff.Initial},
			"properties.storageProfile.dataDisks":         {MergeKey: "name"},
		},
	},
	arm.VMExtensions: {
		Tags:     ParentTags,
		Deletion: WithParent,
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.protectedSettings": {Send: diff.WriteOnly},
			"properties.publisher":         {Send: diff.Fixed},
			"properties.settings":          {Remove: diff.Always},
			"properties.settings.*":        {Remove: diff.Always, Verbatim: true},
			"properties.type":              {Send: diff.Fixed},
		},
	},
	arm.Disks: {
		Update:   diff.NoUpdate,
		Implicit: true,
		Tags:     NoTags,
		Sharing:  Exclusive,
		Stage:    stageMachineParts,
	},
	arm.AvailabilitySets: {
		Update:  diff.NoUpdate,
		Sharing: ClusterWide,
		Stage:   stageMachineParts,
		UsedBy:  []string{"properties.virtualMachines[]"},
		Fields: diff.FieldRules{
			"properties": {Send: diff.Initial},
			"tags":       {Send: diff.Initial},
		},
	},
	arm.ScaleSets:         scaleSet,
	arm.ScaleSetInstances: untouched,
}

// IsPool reports whether a resource is a pool of nodes. If one is kept, its AKS cluster must be kept too.
func IsPool(id arm.ID) bool { return isOneOf(id, arm.AgentPools, arm.ScaleSets) }

// RunsNodes reports whether a resource can be a node of a cluster, or have nodes.
func RunsNodes(id arm.ID) bool { return isOneOf(id, arm.VMs, arm.ScaleSets, arm.ManagedClusters) }

// IsNodeOrDisk reports whether a resource is a VM, a scale set or a disk.
func IsNodeOrDisk(id arm.ID) bool { return isOneOf(id, arm.VMs, arm.ScaleSets, arm.Disks) }

// IsInstanceOf reports whether a resource is a VM of a Flexible scale set, or an interface or a disk of such a VM.
// These are resources in their own right, and have the tags of their scale set.
func IsInstanceOf(live arm.Live, scaleSet arm.ID) bool {
	return scaleSet.Type() == arm.ScaleSets &&
		isOneOf(live.ID, arm.VMs, arm.NetworkInterfaces, arm.Disks) &&
		scaleSet.Group().Is(live.ID.Group()) &&
		strings.EqualFold(live.Tag(graph.NameTag), scaleSet.Name())
}

// AttachedVM returns the VM that a disk is attached to, if there is one.
func AttachedVM(disk arm.Live) arm.ID {
	if disk.ManagedBy.Type() != arm.VMs {
		return ""
	}
	return disk.ManagedBy
}

// NamedAfterItsVM reports whether a disk was made with the VM that it is attached to.
func NamedAfterItsVM(disk arm.Live) bool {
	vm := AttachedVM(disk)
	return vm != "" && strings.HasPrefix(strings.ToLower(disk.ID.Name()), strings.ToLower(vm.Name()))
}

func isOneOf(id arm.ID, types ...arm.Type) bool { return slices.Contains(types, id.Type()) }
