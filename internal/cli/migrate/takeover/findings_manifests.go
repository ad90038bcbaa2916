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
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// fromInline needs no record: capaz reads policy and credential from the manifests at every pass, so
// whatever an ASO object says otherwise must go into its manifest.
func (h *heritage) fromInline(ctx context.Context, owner *object, owned []asoObject) error {
	if external(owner) {
		return nil
	}
	agreed := true
	for _, o := range owned {
		agreed = (h.confirmed(o.object) || h.agreesWithManifest(o)) && agreed
	}
	if !agreed {
		return nil // the manifests may well lack their credential
	}
	resources, err := h.translate(ctx, owner)
	if halt := outcome.Of(err); halt != nil && halt.State == outcome.Blocked {
		h.add(stop("correct that, or keep this cluster on CAPZ", "capaz cannot use %s: %s", migrate.Label(owner), halt.Message))
		return nil
	} else if err != nil {
		return err
	}

	for _, o := range owned {
		i := slices.IndexFunc(resources, func(r *aso.Resource) bool { return r.Name == aso.Name{Kind: o.GetKind(), Name: o.GetName()} })
		if i < 0 {
			continue
		}
		if !resources[i].ID.Is(o.id()) {
			h.add(h.doubt(o.object, "correct the manifest's azureName, owner or credential. If both name one resource,",
				"%s stands for %s, but capaz reads its manifest as %s", migrate.Label(o), o.id(), resources[i].ID))
		}
		if err := h.checkFederation(ctx, owner.GetNamespace(), resources[i].Credential); err != nil {
			return err
		}
	}
	return nil
}

func (h *heritage) agreesWithManifest(o asoObject) bool {
	i, manifest := manifestOf(o)
	if manifest == nil {
		h.add(h.doubt(o.object, "let CAPZ delete it, with its Cluster unpaused, or list it again. To leave in Azure what is still there,",
			"%s has left spec.resources of %s", migrate.Label(o), migrate.Label(o.owner)))
		return false
	}
	stated, policy, credential := manifest.GetAnnotations(), string(h.policies[o.object]), o.GetAnnotations()[aso.CredentialAnnotation]
	var differences []string
	if policy != cmp.Or(stated[aso.PolicyAnnotation], string(aso.PolicyManage)) {
		differences = append(differences, fmt.Sprintf("the reconcile policy %q", policy))
		migrate.Annotate(manifest, aso.PolicyAnnotation, policy)
	}
	if credential != stated[aso.CredentialAnnotation] {
		differences = append(differences, fmt.Sprintf("the credential %q", credential))
		migrate.Annotate(manifest, aso.CredentialAnnotation, credential)
	}
	if len(differences) == 0 {
		return true
	}
	patch, _ := json.Marshal([]map[string]any{{ // text always encodes
		"op": "add", "path": fmt.Sprintf("/spec/resources/%d/metadata/annotations", i), "value": manifest.GetAnnotations(),
	}})
	remedy := fmt.Sprintf("if the manifest is right, add --confirm %s and capaz will follow it. Otherwise annotate it, also in Git or its template: %s --type json -p %s",
		quote(confirmation(o.object)), kubectl("patch", o.owner), quote(string(patch)))
	h.add(stop(remedy, "%s has %s, which its manifest in %s does not", migrate.Label(o), strings.Join(differences, " and "), migrate.Label(o.owner)))
	return false
}

// manifestOf gives a copy of the manifest that an object was made from, and its position. It is nil if there is none.
func manifestOf(o asoObject) (int, *object) {
	for i, fields := range items(o.owner.Object, "spec", "resources") {
		if m := (&object{Object: fields}); m.GetKind() == o.GetKind() && m.GetName() == o.GetName() {
			return i, m.DeepCopy()
		}
	}
	return 0, nil
}

func manifestsOf(owner *object) (raws []runtime.RawExtension) {
	for _, fields := range items(owner.Object, "spec", "resources") {
		raw, _ := json.Marshal(fields) // it came from JSON
		raws = append(raws, runtime.RawExtension{Raw: raw})
	}
	return raws
}

// noInputs leaves Secrets and ConfigMaps unread. To the translator a missing input is a wait, and no refusal.
func noInputs(aso.Store) (map[string]string, error) { return nil, nil }

func (h *heritage) translate(ctx context.Context, owner *object) ([]*aso.Resource, error) {
	namespace := aso.Namespace{
		Name: owner.GetNamespace(), Inputs: noInputs,
		Find: func(name aso.Name) (*aso.Manifest, error) { return h.findManifest(owner, name) },
		Subscription: func(m *aso.Manifest) (string, error) {
			credential, err := h.describeCredential(ctx, owner.GetNamespace(), m.Credential)
			return credential.Subscription, err
		},
	}
	manifests, err := aso.ParseAll(manifestsOf(owner))
	if err != nil {
		return nil, err
	}
	resources := make([]*aso.Resource, len(manifests))
	for i, m := range manifests {
		if _, err := namespace.Subscription(m); err != nil {
			return nil, err
		}
		if resources[i], err = namespace.Translate(m); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func (h *heritage) findManifest(from *object, name aso.Name) (*aso.Manifest, error) {
	for _, obj := range append([]*object{from}, h.objects...) {
		if !isInline(obj) || obj.GetNamespace() != from.GetNamespace() {
			continue
		}
		for _, raw := range manifestsOf(obj) {
			if aso.HeadOf(raw).Name == name {
				return aso.Parse(raw)
			}
		}
	}
	return nil, nil
}

func (h *heritage) describeCredential(ctx context.Context, namespace, named string) (identity.ASOCredential, error) {
	secret, err := h.credential(ctx, namespace, named)
	if err != nil {
		return identity.ASOCredential{}, err
	}
	if secret == nil {
		return identity.ASOCredential{}, outcome.Block(infrav1.CredentialNotFoundReason,
			"Secret %s/%s does not exist; create it with the credential that ASO used", namespace, cmp.Or(named, identity.ASONamespaceSecret))
	}
	return identity.DescribeASO(secret, named == "" && secret.Name == installation.ASOSettings)
}

// checkFederation doubts a workload identity that only ASO's service account is known to sign in as.
func (h *heritage) checkFederation(ctx context.Context, namespace, named string) error {
	credential, err := h.describeCredential(ctx, namespace, named)
	if err != nil || credential.Type != infrav1.WorkloadIdentity {
		return err
	}
	if slices.ContainsFunc(h.identities, func(id *object) bool {
		return stringAt(id, "spec", "type") == string(infrav1.WorkloadIdentity) && stringAt(id, "spec", "clientID") == credential.ClientID
	}) {
		return nil
	}
	account := installation.ServiceAccount
	if h.manager != nil {
		account = h.manager.Account()
	}
	secret, err := h.credential(ctx, namespace, named)
	if err == nil {
		subject := migrate.Reference(installation.SecretKind, secret)
		h.add(h.doubt(subject, fmt.Sprintf("give it a federated credential for system:serviceaccount:%s:%s, and", h.namespace(), account),
			"%s names a workload identity, which may trust only ASO's service account", migrate.Label(subject)))
	}
	return err
}
