package takeover

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// heritage is what only the ASO objects know. Each piece goes into a record, or is a reason to stop.
type heritage struct {
	*takeover
	*world
	records []migrate.Action
	stops   migrate.Stops
	// policies are those that the attached objects would have if nothing were paused.
	policies map[*object]aso.Policy

	secrets map[client.ObjectKey]*corev1.Secret
}

func (t *takeover) inherit(ctx context.Context, w *world) (*heritage, error) {
	h := &heritage{takeover: t, world: w, policies: map[*object]aso.Policy{}, secrets: map[client.ObjectKey]*corev1.Secret{}}
	owned := map[*object][]asoObject{}
	for _, o := range w.attached {
		policy, err := h.policyOf(ctx, o)
		if err != nil {
			return nil, err
		}
		if h.policies[o.object] = policy; h.settled(o) {
			owned[o.owner] = append(owned[o.owner], o)
		}
	}
	for _, obj := range w.objects {
		var err error
		if isInline(obj) {
			err = h.fromInline(ctx, obj, owned[obj])
		} else {
			err = h.fromTyped(ctx, obj, owned[obj])
		}
		if err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *heritage) add(stops migrate.Stops) {
	for _, s := range stops {
		if !slices.Contains(h.stops, s) {
			h.stops = append(h.stops, s)
		}
	}
}

// settled reports whether an object stands for a resource that is there to be inherited.
func (h *heritage) settled(o asoObject) bool {
	switch going := deleting(o.object) || o.owner == nil; {
	case going && h.asoIsAtWork():
		h.add(h.doubt(o.object, "let ASO finish. To leave in Azure what is still there,", "%s, or its owner, is being deleted", migrate.Label(o)))
	case going:
		// Nothing is left to finish it.
	case o.id() != "":
		return true
	case h.asoIsAtWork():
		h.add(h.doubt(o.object, "let ASO finish, with its Cluster unpaused. To leave it to capaz,",
			"%s has not been seen in Azure yet; its Ready condition says why", migrate.Label(o)))
	}
	return false
}

func (h *heritage) policyOf(ctx context.Context, o asoObject) (aso.Policy, error) {
	policy, paused := o.GetAnnotations()[prePauseAnnotation]
	if !paused {
		policy = o.GetAnnotations()[aso.PolicyAnnotation]
	}
	if o.owner != nil && isInline(o.owner) && h.paused(o.owner) && policy == string(aso.PolicySkip) && onlyCAPZSetPolicy(o) {
		// Pausing these keeps no note of the policy, which the manifest brings back.
		if _, manifest := manifestOf(o); manifest != nil {
			policy = manifest.GetAnnotations()[aso.PolicyAnnotation]
		}
	}
	if policy != "" {
		return aso.Policy(policy), nil
	}

	namespace := &corev1.Namespace{}
	if err := h.Client.Get(ctx, client.ObjectKey{Name: o.GetNamespace()}, namespace); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", o.GetNamespace(), err)
	}
	settings, err := h.secret(ctx, h.namespace(), installation.ASOSettings)
	if settings != nil {
		policy = string(settings.Data["DEFAULT_RECONCILE_POLICY"])
	}
	return aso.Policy(cmp.Or(namespace.Annotations[aso.PolicyAnnotation], policy, string(aso.PolicyManage))), err
}

func onlyCAPZSetPolicy(o asoObject) bool {
	return !slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != installation.CAPZFieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+aso.PolicyAnnotation+`"`))
	})
}

// secret is nil if there is none.
func (h *heritage) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if secret, read := h.secrets[key]; read {
		return secret, nil
	}
	secret := &corev1.Secret{}
	if err := h.Client.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	} else if err != nil {
		secret = nil
	}
	h.secrets[key] = secret
	return secret, nil
}

// credential finds the Secret that a manifest signs in with. It is nil if there is none.
func (h *heritage) credential(ctx context.Context, namespace, named string) (*corev1.Secret, error) {
	secret, err := h.secret(ctx, namespace, cmp.Or(named, identity.ASONamespaceSecret))
	if err == nil && secret == nil && named == "" {
		return h.secret(ctx, h.namespace(), installation.ASOSettings)
	}
	return secret, err
}

func (t *takeover) record(ctx context.Context, w *world) ([]migrate.Action, error) {
	actions, err := t.consents(ctx, w)
	if err != nil || !w.handingOver() {
		return actions, err
	}
	h, err := t.inherit(ctx, w)
	if err != nil {
		return nil, err
	}
	actions = append(actions, h.records...)
	if !t.Apply {
		return actions, nil // the first step has listed the stops
	}
	return actions, h.stops.Err()
}

func isInline(obj *object) bool {
	return slices.ContainsFunc(kinds.Inline, func(kind *gate.Kind) bool { return kind.Name == obj.GetKind() })
}

func external(obj *object) bool { return capi.Annotated(obj, capi.ManagedByAnnotation) }
