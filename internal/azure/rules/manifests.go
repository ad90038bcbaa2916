package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// manifestTypes are those that only the manifests of the inline AKS API make. None is Prunable, so no cluster takes
// one for its own because of its tags. Removing a manifest deletes its resource all the same.
var manifestTypes = map[arm.Type]Type{
	arm.PublicIPPrefixes: {
		Stage: stagePrefixes,
		UsedBy: []string{
			"properties.publicIPAddresses[]", "properties.natGateway", "properties.loadBalancerFrontendIpConfiguration",
		},
		Fields: diff.FieldRules{
			"sku":                               {Send: diff.Fixed},
			"zones":                             {Send: diff.Fixed},
			"properties.customIPPrefix":         {Send: diff.Fixed},
			"properties.ipTags":                 {Send: diff.Fixed},
			"properties.prefixLength":           {Send: diff.Fixed},
			"properties.publicIPAddressVersion": {Send: diff.Fixed},
		},
	},
	// Routes and security rules go after their parents, so that no subnet is left with only some of them.
	arm.Routes:        {Update: diff.Replace, Tags: ParentTags, Deletion: AsSetting, Stage: stageReferenced},
	arm.SecurityRules: {Update: diff.Replace, Tags: ParentTags, Deletion: AsSetting, Stage: stageReferenced},
	// An application security group goes after the security rules that name it.
	arm.ApplicationSecurityGroups: {Stage: stagePrefixes, FindUsers: rulesNaming},
	// A zone group goes before its zones, and takes its records out of them.
	arm.DNSZoneGroups: {Update: diff.Replace, Tags: ParentTags, Deletion: AsSetting},

	// Azure keeps a diagnostic setting when its parent is deleted.
	arm.DiagnosticSettings: {Update: diff.Replace, Tags: ParentTags, Deletion: AsSetting, BeforeGroup: true},
	// Azure refuses to delete a rule that has an association, and the deletion of the rule's group then fails.
	arm.DataCollectionAssociations: {Update: diff.Replace, Tags: ParentTags, Deletion: AsSetting, BeforeGroup: true},
	arm.DataCollectionRules: {
		Stage:  stageMachineParts,
		Fields: diff.FieldRules{"kind": {Send: diff.Fixed}},
		// Azure has added these read-only fields since the version of the SDK's model.
		Unsent: []string{"properties.endpoints", "properties.ingestionQuotas"},
	},
	arm.DataCollectionEndpoints: {Stage: stageReferenced, Unsent: []string{"properties.immutableId"}},
	arm.Workspaces: {
		Stage:     stageReferenced,
		HoldsData: true,
		// Azure has added these read-only fields since the version of the SDK's model.
		Unsent: []string{
			"identity.principalId", "identity.tenantId",
			"identity.userAssignedIdentities.*.clientId", "identity.userAssignedIdentities.*.principalId",
			"properties.failover", "properties.features.associations", "properties.features.unifiedSentinelBillingOnly",
			"properties.replication.createdDate", "properties.replication.lastModifiedDate",
			"properties.replication.provisioningState",
		},
		Fields: diff.FieldRules{
			// Going back to the default would delete the logs that are older than that.
			"properties.retentionInDays": {Remove: diff.Reported, Default: json.Number("30")},
		},
	},

	arm.Registries: {Stage: stageReferenced, HoldsData: true},
}

// rulesNaming finds the security rules that name an application security group, in its own resource group. For one
// elsewhere, Azure refuses the delete.
func rulesNaming(ctx context.Context, azure *arm.Client, id arm.ID) ([]arm.ID, error) {
	// The API version of a manifest is that of its own type.
	groups, err := azure.At("").List(ctx, id.Group(), arm.SecurityGroups, nil)
	if err != nil {
		return nil, fmt.Errorf("listing what uses %s: %w", id.Label(), err)
	}
	isIt := func(named any) bool { return id.Is(arm.ID(jsondoc.String(named, "id"))) }
	var users []arm.ID
	for _, group := range groups {
		for _, rule := range valuesAt(group, "properties.securityRules[]") {
			named := slices.Concat(
				jsondoc.List(rule, "properties.sourceApplicationSecurityGroups"),
				jsondoc.List(rule, "properties.destinationApplicationSecurityGroups"))
			if slices.ContainsFunc(named, isIt) {
				users = append(users, arm.ID(jsondoc.String(rule, "id")))
			}
		}
	}
	return users, nil
}
