package rules

import (
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

const recreateCluster = "Delete the Cluster and create it again."

// managementTypes are resource groups, identities and roles.
var managementTypes = map[arm.Type]Type{
	arm.Groups: {
		Update:     diff.TagsOnly,
		GoneRemedy: recreateCluster,
		Stage:      stageGroups,
		Fields: diff.FieldRules{
			"location": {Send: diff.Initial},
		},
	},
	arm.ManagedIdentities: {Stage: stageReferenced},
	arm.FederatedCredentials: {
		Tags:     ParentTags,
		Deletion: WithParent,
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.issuer":  {Verbatim: true},
			"properties.subject": {Verbatim: true},
		},
	},
	arm.RoleAssignments: {
		Update:        diff.NoUpdate,
		DuplicateCode: "RoleAssignmentExists",
		Tags:          NoTags,
	},
	arm.AvailabilityStatuses: untouched,
}

// IsGroup reports whether a resource is a resource group.
func IsGroup(id arm.ID) bool { return id.Type() == arm.Groups }

// IsContainer reports whether deleting a resource takes along other resources, which may be someone else's.
func IsContainer(id arm.ID) bool {
	row := For(id)
	return row.Children != nil || row.Service != nil || IsGroup(id)
}
