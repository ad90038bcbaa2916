package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// inspectManifests is for an object of the ASO kinds, which needs no record. capaz reads the policy and the credential
// from its manifests at every reconcile, so wherever an ASO object differs, the user must correct the manifest.
func (in *inspector) inspectManifests(ctx context.Context, owner *object, owned []asoObject) error {
	if managedElsewhere(owner) {
		return nil
	}
	allAgree := true
	for _, o := range owned {
		if !in.takeover.confirmed(o.object) && !in.checkAgainstManifest(o) {
			allAgree = false
		}
	}
	if !allAgree {
		return nil // The manifests may lack their credential, so translating them would only add false stops.
	}
	resources, err := in.translate(ctx, owner)
	if halt := outcome.Of(err); halt != nil && halt.State == outcome.Blocked {
		in.stop("correct that, or keep this cluster on CAPZ", "capaz cannot use %s: %s",
			migrate.Label(owner), halt.Message)
		return nil
	}
	if err != nil {
		return err
	}

	for _, o := range owned {
		name := aso.Name{Kind: o.GetKind(), Name: o.GetName()}
		i := slices.IndexFunc(resources, func(r *aso.Resource) bool { return r.Name == name })
		if i < 0 {
			continue
		}
		if !resources[i].ID.Is(o.id()) {
			in.stopUnlessConfirmed(o.object,
				"correct the manifest's azureName, owner or credential. If both name one resource,",
				"%s stands for %s, but capaz reads its manifest as %s", migrate.Label(o), o.id(), resources[i].ID)
		}
		if err := in.checkFederation(ctx, owner.GetNamespace(), resources[i].Credential); err != nil {
			return err
		}
	}
	return nil
}

// checkAgainstManifest reports whether an object has the policy and the credential of its manifest, and stops if not.
func (in *inspector) checkAgainstManifest(o asoObject) bool {
	index, corrected := manifestOf(o)
	if corrected == nil {
		in.stopUnlessConfirmed(o.object,
			"let CAPZ delete it, with its Cluster unpaused, or list it again. To leave in Azure what is still there,",
			"%s has left spec.resources of %s", migrate.Label(o), migrate.Label(o.owner))
		return false
	}
	stated := corrected.GetAnnotations()
	var differences []string
	policy := string(in.policies[o.object])
	if policy != cmp.Or(stated[aso.PolicyAnnotation], string(aso.PolicyManage)) {
		differences = append(differences, fmt.Sprintf("the reconcile policy %q", policy))
		migrate.Annotate(corrected, aso.PolicyAnnotation, policy)
	}
	if credential := o.GetAnnotations()[aso.CredentialAnnotation]; credential != stated[aso.CredentialAnnotation] {
		differences = append(differences, fmt.Sprintf("the credential %q", credential))
		migrate.Annotate(corrected, aso.CredentialAnnotation, credential)
	}
	if len(differences) == 0 {
		return true
	}
	patch, _ := json.Marshal([]jsondoc.Object{{ // Strings always encode.
		"op":    "add",
		"path":  fmt.Sprintf("/spec/resources/%d/metadata/annotations", index),
		"value": corrected.GetAnnotations(),
	}})
	remedy := fmt.Sprintf("if the manifest is right, add --confirm %s and capaz will follow it. "+
		"Otherwise annotate it, also in Git or its template: %s --type json -p %s",
		migrate.Quote(confirmation(o.object)), migrate.Kubectl("patch", o.owner), migrate.Quote(string(patch)))
	in.stop(remedy, "%s has %s, which its manifest in %s does not",
		migrate.Label(o), strings.Join(differences, " and "), migrate.Label(o.owner))
	return false
}

// manifestOf returns the position and a copy of the manifest that an object was made from, or nil if there is none.
func manifestOf(o asoObject) (int, *object) {
	i := installation.ManifestIndex(o.owner, o.object)
	if i < 0 {
		return i, nil
	}
	return i, installation.Manifests(o.owner)[i].DeepCopy()
}

func rawManifestsOf(owner *object) []runtime.RawExtension {
	var raws []runtime.RawExtension
	for _, m := range installation.Manifests(owner) {
		raw, _ := json.Marshal(m.Object) // It was decoded from JSON.
		raws = append(raws, runtime.RawExtension{Raw: raw})
	}
	return raws
}

// noInputs leaves Secrets and ConfigMaps unread. The translator waits for a missing input, and does not refuse it.
func noInputs(aso.Store) (map[string]string, error) { return nil, nil }

// translate works out the Azure resources of an owner's manifests, as the manager will.
func (in *inspector) translate(ctx context.Context, owner *object) ([]*aso.Resource, error) {
	namespace := aso.Namespace{
		Name:   owner.GetNamespace(),
		Inputs: noInputs,
		Find:   func(name aso.Name) (*aso.Manifest, error) { return in.findManifest(owner, name) },
		Subscription: func(m *aso.Manifest) (string, error) {
			credential, err := in.describeCredential(ctx, owner.GetNamespace(), m.Credential)
			return credential.Subscription, err
		},
	}
	manifests, err := aso.ParseAll(rawManifestsOf(owner))
	if err != nil {
		return nil, err
	}
	resources := make([]*aso.Resource, len(manifests))
	for i, m := range manifests {
		if _, err := namespace.Subscription(m); err != nil {
			return nil, err
		}
		resources[i], err = namespace.Translate(m)
		if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

// findManifest looks in the referring object first, and then in the others of its namespace.
func (in *inspector) findManifest(from *object, name aso.Name) (*aso.Manifest, error) {
	for _, obj := range append([]*object{from}, in.state.objects...) {
		if !isASOManaged(obj) || obj.GetNamespace() != from.GetNamespace() {
			continue
		}
		for _, raw := range rawManifestsOf(obj) {
			if aso.HeadOf(raw).Name == name {
				return aso.Parse(raw)
			}
		}
	}
	return nil, nil
}

func (in *inspector) describeCredential(ctx context.Context, namespace, named string) (identity.ASOCredential, error) {
	secret, err := in.credential(ctx, namespace, named)
	if err != nil {
		return identity.ASOCredential{}, err
	}
	if secret == nil {
		return identity.ASOCredential{}, outcome.Block(infrav1.CredentialNotFoundReason,
			"Secret %s/%s does not exist; create it with the credential that ASO used",
			namespace, cmp.Or(named, identity.ASONamespaceSecret))
	}
	return identity.DescribeASO(secret, named == "" && secret.Name == installation.ASOSettings)
}

// checkFederation stops at a workload identity that only ASO's service account is known to sign in as.
func (in *inspector) checkFederation(ctx context.Context, namespace, named string) error {
	credential, err := in.describeCredential(ctx, namespace, named)
	if err != nil || credential.Type != infrav1.WorkloadIdentity {
		return err
	}
	usedByManager := slices.ContainsFunc(in.state.identities, func(id *object) bool {
		return jsondoc.String(id.Object, "spec.type") == string(infrav1.WorkloadIdentity) &&
			jsondoc.String(id.Object, "spec.clientID") == credential.ClientID
	})
	if usedByManager {
		return nil
	}
	secret, err := in.credential(ctx, namespace, named)
	if err != nil {
		return err
	}
	account := installation.ServiceAccount
	if in.state.manager != nil {
		account = in.state.manager.Account()
	}
	subject := migrate.Reference(installation.SecretKind, secret)
	advice := fmt.Sprintf("give it a federated credential for system:serviceaccount:%s:%s, and",
		in.state.namespace(), account)
	in.stopUnlessConfirmed(subject, advice,
		"%s names a workload identity, which may trust only ASO's service account", migrate.Label(subject))
	return nil
}
