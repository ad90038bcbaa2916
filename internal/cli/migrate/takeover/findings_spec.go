package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// inspectSpec is for an AzureCluster, or an object of the managed kinds, whose ASO objects CAPZ derives from the spec.
// It compares what CAPZ would do to their resources with what capaz would conclude from Azure alone.
func (in *inspector) inspectSpec(ctx context.Context, owner *object, owned []asoObject) error {
	in.checkPatches(owner)
	if len(owned) == 0 {
		return nil
	}
	var entries []record.Entry
	for _, o := range owned {
		if entry, listed := in.entryFor(o); listed {
			entries = append(entries, entry)
		} else if !in.capzDeletes(o) {
			in.checkNotRecorded(o)
		}
	}
	if err := in.checkCredential(ctx, owner, owned[0]); err != nil {
		return err
	}

	// If Azure's tags tell everything, capaz needs no record. They do for a NAT gateway, but TurnBack and a
	// later takeover need its entry to know that CAPZ made it.
	essential := slices.DeleteFunc(slices.Clone(entries), func(e record.Entry) bool {
		return !e.Guest && len(e.Tracked) == 0 && e.ID.Type() != arm.NATGateways
	})
	if len(essential) == 0 {
		return nil
	}
	edited := owner.DeepCopy()
	if err := addToRecord(edited, entries); err != nil {
		in.stop("correct that", "capaz cannot use %s: %v", migrate.Label(owner), err)
	} else if !maps.Equal(edited.GetAnnotations(), owner.GetAnnotations()) {
		what := fmt.Sprintf("record on %s %s", migrate.Label(owner), describeEntries(essential))
		edit := func(obj *object) error { return addToRecord(obj, entries) }
		in.records = append(in.records, in.takeover.Edit(what, owner.DeepCopy(), edit))
	}
	return nil
}

// capzDeletes reports whether CAPZ would delete an object's resource along with its owner, or fails to only because it
// does not know the resource as its own.
func (in *inspector) capzDeletes(o asoObject) bool {
	policy := in.policies[o.object]
	return policy != aso.PolicySkip && policy != aso.PolicyDetachOnDelete || in.notTakenUp(o)
}

// checkNotRecorded stops if the user has withdrawn a resource from CAPZ since an earlier run recorded it.
func (in *inspector) checkNotRecorded(o asoObject) {
	r, _ := record.Read(o.owner) // A record that cannot be read is empty.
	if !r.Entry(o.id()).Guest {
		return
	}
	advice := fmt.Sprintf("to keep it, run `%s %s-`. Otherwise",
		migrate.Kubectl("annotate", o.owner), infrav1.RecordAnnotation)
	in.stopUnlessConfirmed(o.object, advice,
		"CAPZ would keep %s, which capaz would delete, since it is in the record of %s",
		o.id().Label(), migrate.Label(o.owner))
}

// entryFor returns the entry for an object's resource, and whether a record of its owner must list it. It stops where
// no entry would make capaz treat the resource as CAPZ does.
func (in *inspector) entryFor(o asoObject) (entry record.Entry, listed bool) {
	deletes := in.capzDeletes(o)
	entry = record.Entry{ID: o.id(), AsFound: true, Tracked: lastAppliedTags(o)}
	switch o.id().Type() {
	case arm.Groups, arm.Networks:
		return entry, in.checkTag(o) && deletes
	case arm.PrivateEndpoints:
		return entry, in.checkTag(o) && deletes && in.checkEndpointInSpec(o)
	case arm.NATGateways:
		return entry, in.checkTag(o) && deletes && in.borrowsNetwork(o.owner)
	case arm.BastionHosts:
		in.checkTag(o)
		return entry, false
	case arm.Subnets:
		entry.Guest = !slices.ContainsFunc(in.state.allASOObjects(), func(network asoObject) bool {
			return network.id().Is(o.id().Parent()) && network.taggedFor(o.cluster())
		})
		return entry, deletes && entry.Guest
	case arm.FleetMembers:
		entry.Guest = true
		return entry, deletes
	default:
		in.checkDeletionPolicy(o)
		entry.ByName = true
		return entry, o.id().Type() == arm.ManagedClusters
	}
}

// checkDeletionPolicy stops if CAPZ would keep a resource that capaz adopts by its name, and so would delete.
func (in *inspector) checkDeletionPolicy(o asoObject) {
	keepsAll := o.owner.GetAnnotations()[infrav1.DeletionPolicyAnnotation] == string(infrav1.DeletionPolicyKeepAll)
	if in.capzDeletes(o) || keepsAll {
		return
	}
	advice := fmt.Sprintf("to keep it, run: %s %s=%s. Otherwise",
		migrate.Kubectl("annotate", o.owner), infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
	in.stopUnlessConfirmed(o.object, advice,
		"%s has the reconcile policy %s, but capaz would change %s, and delete it with its owner",
		migrate.Label(o), in.policies[o.object], o.id().Label())
}

// checkTag reports whether the reconcile policy and the ownership tag agree. It stops if not, because after the
// takeover the tag is the only evidence.
func (in *inspector) checkTag(o asoObject) bool {
	deletes := in.capzDeletes(o)
	if deletes == o.taggedFor(o.cluster()) {
		return true
	}
	advice := func(aim, operation string) string {
		return fmt.Sprintf("%s, run: az tag update --operation %s --resource-id %s --tags %s. Either way, then",
			aim, operation, migrate.Quote(o.id().String()), migrate.Quote(graph.ClusterTagPrefix+o.cluster()+"=owned"))
	}
	if deletes {
		in.stopUnlessConfirmed(o.object, advice("to have it deleted", "merge"),
			"CAPZ would delete %s, which capaz would leave, since it lacks the cluster's tag (%s)",
			o.id().Label(), migrate.Label(o))
	} else {
		in.stopUnlessConfirmed(o.object, advice("to keep it", "delete"),
			"CAPZ would keep %s, which capaz would delete, since it has the cluster's tag (%s)",
			o.id().Label(), migrate.Label(o))
	}
	return false
}

// checkEndpointInSpec reports whether a private endpoint is still in its owner's spec, and stops if not. CAPZ deletes
// such an endpoint only with the cluster, whereas capaz would delete it at once if it were on record.
func (in *inspector) checkEndpointInSpec(o asoObject) bool {
	endpoints := slices.Concat(
		jsondoc.Objects(o.owner.Object, "spec.virtualNetwork.subnet.privateEndpoints[]"),
		jsondoc.Objects(o.owner.Object, "spec.networkSpec.subnets[].privateEndpoints[]"),
	)
	for _, endpoint := range endpoints {
		if strings.EqualFold(jsondoc.String(endpoint, "name"), o.id().Name()) {
			return true
		}
	}
	advice := "list it in the spec again, or have ASO delete it now: " + migrate.Kubectl("delete", o.object) +
		". To leave it in Azure,"
	in.stopUnlessConfirmed(o.object, advice,
		"%s has left the spec of %s, so capaz would not delete it with the cluster",
		o.id().Label(), migrate.Label(o.owner))
	return false
}

// lastAppliedTags returns the record's paths for the tags that came from the spec.
func lastAppliedTags(o asoObject) []string {
	var tags map[string]any
	// Without a readable annotation, no tag is known to be the spec's.
	_ = json.Unmarshal([]byte(o.GetAnnotations()[lastTagsAnnotation]), &tags)
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		paths = append(paths, diff.TagPath(name))
	}
	return paths
}

// checkPatches stops at patches of the managed kinds that capaz cannot translate.
func (in *inspector) checkPatches(owner *object) {
	for _, patches := range []aso.Patches{
		{Kind: aso.ClusterKind, Field: "spec.asoManagedClusterPatches", Inputs: noInputs},
		{Kind: aso.PoolKind, Field: "spec.asoManagedClustersAgentPoolPatches"},
	} {
		texts, _, _ := unstructured.NestedStringSlice(owner.Object, strings.Split(patches.Field, ".")...)
		// A missing input ends the translation, so each patch is tried alone. Empty patches keep it at its index.
		for i := range texts {
			patches.Texts = append(slices.Repeat([]string{"{}"}, i), texts[i])
			if _, err := patches.Apply(struct{}{}); err != nil && outcome.Of(err).State != outcome.Waiting {
				in.stop("correct that, or keep this cluster on CAPZ", "capaz cannot use %s: %v",
					migrate.Label(owner), err)
			}
		}
	}
}

// checkCredential stops if ASO signs in as another client than the owner's identity, which may lack ASO's roles.
func (in *inspector) checkCredential(ctx context.Context, owner *object, o asoObject) error {
	namespace := cmp.Or(jsondoc.String(owner.Object, "spec.identityRef.namespace"), owner.GetNamespace())
	name := jsondoc.String(owner.Object, "spec.identityRef.name")
	id := find(in.state.identities, infrav1.AzureClusterIdentityKind, namespace, name)
	secret, err := in.credential(ctx, o.GetNamespace(), o.GetAnnotations()[aso.CredentialAnnotation])
	// CAPZ puts this label on the Secret that it derives from the identity.
	if id == nil || secret == nil || secret.Labels[capi.ClusterName(owner)] == "owned" {
		return err
	}
	if ofASO, _ := identity.DescribeASO(secret, false); ofASO.ClientID != jsondoc.String(id.Object, "spec.clientID") {
		in.stopUnlessConfirmed(owner, "see that the identity has the same roles in Azure, and",
			"ASO signs in for %s with Secret %s, but capaz would use %s, which is another client",
			migrate.Label(owner), secret.Name, migrate.Label(id))
	}
	return nil
}
