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
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// lastTagsAnnotation has, on an ASO object, the additional tags that CAPZ last applied.
const lastTagsAnnotation = "sigs.k8s.io/cluster-api-provider-azure-last-applied-tags"

// fromTyped compares what CAPZ would do to the resources of an AzureCluster, or of an object of the
// typed AKS API, with what capaz would conclude from Azure alone.
func (h *heritage) fromTyped(ctx context.Context, owner *object, owned []asoObject) error {
	h.checkPatches(owner)
	if len(owned) == 0 {
		return nil
	}
	var entries []record.Entry
	for _, o := range owned {
		if entry, ours := h.judge(o); ours {
			entries = append(entries, entry)
		} else if !h.manages(o) {
			h.checkUnrecorded(o)
		}
	}
	if err := h.checkCredential(ctx, owner, owned[0]); err != nil {
		return err
	}

	news := slices.DeleteFunc(slices.Clone(entries), func(e record.Entry) bool { return !e.Guest && len(e.Set) == 0 })
	if len(news) == 0 {
		return nil // Azure's tags tell all
	}
	trial := owner.DeepCopy()
	if err := bequeath(trial, entries); err != nil {
		h.add(stop("correct that", "capaz cannot use %s: %v", migrate.Label(owner), err))
	} else if !maps.Equal(trial.GetAnnotations(), owner.GetAnnotations()) {
		what := fmt.Sprintf("record on %s %s", migrate.Label(owner), describe(news))
		h.records = append(h.records, h.Edit(what, owner.DeepCopy(), func(obj *object) error { return bequeath(obj, entries) }))
	}
	return nil
}

// manages reports whether CAPZ would delete an object's resource.
func (h *heritage) manages(o asoObject) bool {
	return h.policies[o.object] != aso.PolicySkip && h.policies[o.object] != aso.PolicyDetachOnDelete
}

// checkUnrecorded stops if the user has withdrawn a resource from CAPZ since an earlier run recorded it.
func (h *heritage) checkUnrecorded(o asoObject) {
	r, _ := record.Read(o.owner) // one that cannot be read is empty
	if r.Entry(o.id()).Guest {
		advice := fmt.Sprintf("to keep it, run `%s %s-`. Otherwise", kubectl("annotate", o.owner), infrav1.RecordAnnotation)
		h.add(h.doubt(o.object, advice, "CAPZ would keep %s, which capaz would delete, since it is in the record of %s", o.id().Label(), migrate.Label(o.owner)))
	}
}

// judge gives the entry for a resource that is the owner's, if a record that is begun must list it.
func (h *heritage) judge(o asoObject) (entry record.Entry, listed bool) {
	managed := h.manages(o)
	entry = record.Entry{ID: o.id(), Found: true, Set: lastTags(o)}
	switch o.id().Type() {
	case arm.Groups, arm.Networks:
		return entry, h.agreesWithTag(o, managed) && managed
	case arm.PrivateEndpoints:
		return entry, h.agreesWithTag(o, managed) && managed && h.inSpec(o)
	case arm.NATGateways, arm.BastionHosts:
		h.agreesWithTag(o, managed)
	case arm.Subnets:
		entry.Guest = !slices.ContainsFunc(slices.Concat(h.made, h.foreign), func(network asoObject) bool {
			return network.id().Is(o.id().Parent()) && network.taggedFor(o.cluster())
		})
		return entry, managed && entry.Guest
	case arm.FleetMembers:
		entry.Guest = true
		return entry, managed
	default:
		if keeps := o.owner.GetAnnotations()[infrav1.DeletionPolicyAnnotation] == string(infrav1.DeletionPolicyKeepAll); !managed && !keeps {
			advice := fmt.Sprintf("to keep it, run: %s %s=%s. Otherwise", kubectl("annotate", o.owner), infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
			h.add(h.doubt(o.object, advice, "%s has the reconcile policy %s, but capaz would change %s, and delete it with its owner",
				migrate.Label(o), h.policies[o.object], o.id().Label()))
		}
		entry.Adopted = true
		return entry, o.id().Type() == arm.ManagedClusters
	}
	return entry, false
}

// agreesWithTag stops if policy and ownership tag disagree, because afterwards the tag is the only evidence.
func (h *heritage) agreesWithTag(o asoObject, managed bool) bool {
	if managed == o.taggedFor(o.cluster()) {
		return true
	}
	problem, aim, operation := "CAPZ would delete %s, which capaz would leave, since it lacks the cluster's tag (%s)", "to have it deleted", "merge"
	if !managed {
		problem, aim, operation = "CAPZ would keep %s, which capaz would delete, since it has the cluster's tag (%s)", "to keep it", "delete"
	}
	advice := fmt.Sprintf("%s, run: az tag update --operation %s --resource-id %s --tags %s. Either way, then",
		aim, operation, quote(o.id().String()), quote(converge.ClusterTagPrefix+o.cluster()+"=owned"))
	h.add(h.doubt(o.object, advice, problem, o.id().Label(), migrate.Label(o)))
	return false
}

// inSpec stops at a private endpoint that has left the spec. CAPZ deletes such a one only with the
// cluster, whereas capaz would delete it at once if it knew of it.
func (h *heritage) inSpec(o asoObject) bool {
	endpoints := items(o.owner.Object, "spec", "virtualNetwork", "subnet", "privateEndpoints")
	for _, subnet := range items(o.owner.Object, "spec", "networkSpec", "subnets") {
		endpoints = append(endpoints, items(subnet, "privateEndpoints")...)
	}
	if slices.ContainsFunc(endpoints, func(e map[string]any) bool { return strings.EqualFold(fmt.Sprint(e["name"]), o.id().Name()) }) {
		return true
	}
	h.add(h.doubt(o.object, "list it in the spec again, or have ASO delete it now: "+kubectl("delete", o.object)+". To leave it in Azure,",
		"%s has left the spec of %s, so capaz would not delete it with the cluster", o.id().Label(), migrate.Label(o.owner)))
	return false
}

func lastTags(o asoObject) (paths []string) {
	var tags map[string]any
	_ = json.Unmarshal([]byte(o.GetAnnotations()[lastTagsAnnotation]), &tags) // without it, no tag is known to be the spec's
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		paths = append(paths, "tags."+name)
	}
	return paths
}

// checkPatches stops at patches of the typed AKS API that capaz cannot translate.
func (h *heritage) checkPatches(owner *object) {
	for _, patches := range []aso.Patches{
		{Kind: aso.ClusterKind, Field: "spec.asoManagedClusterPatches", Inputs: noInputs},
		{Kind: aso.PoolKind, Field: "spec.asoManagedClustersAgentPoolPatches"},
	} {
		texts, _, _ := unstructured.NestedStringSlice(owner.Object, strings.Split(patches.Field, ".")...)
		// A missing input ends the translation, so each is tried alone, in its place in the list.
		for i := range texts {
			patches.Texts = append(slices.Repeat([]string{"{}"}, i), texts[i])
			if _, err := patches.Apply(struct{}{}); err != nil && outcome.Of(err).State != outcome.Waiting {
				h.add(stop("correct that, or keep this cluster on CAPZ", "capaz cannot use %s: %v", migrate.Label(owner), err))
			}
		}
	}
}

// checkCredential doubts an identity that ASO did not sign in as, since it may lack ASO's rights.
func (h *heritage) checkCredential(ctx context.Context, owner *object, o asoObject) error {
	namespace := cmp.Or(stringAt(owner, "spec", "identityRef", "namespace"), owner.GetNamespace())
	id := find(h.identities, infrav1.AzureClusterIdentityKind, namespace, stringAt(owner, "spec", "identityRef", "name"))
	secret, err := h.credential(ctx, o.GetNamespace(), o.GetAnnotations()[aso.CredentialAnnotation])
	if id == nil || secret == nil || secret.Labels[capi.ClusterName(owner)] == "owned" {
		return err
	}
	if theirs, _ := identity.DescribeASO(secret, false); theirs.ClientID != stringAt(id, "spec", "clientID") {
		h.add(h.doubt(owner, "see that the identity has the same roles in Azure, and",
			"ASO signs in for %s with Secret %s, but capaz would use %s, which is another client", migrate.Label(owner), secret.Name, migrate.Label(id)))
	}
	return nil
}
