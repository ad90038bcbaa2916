package takeover

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// findings are what only the ASO objects know. Each one goes into a record, or is a reason to stop.
type findings struct {
	// records are the actions that write the records.
	records []migrate.Action
	stops   migrate.Stops
	// policies are those that the attached objects would have if nothing were paused.
	policies map[*object]aso.Policy
}

// inspector collects the findings from one state.
type inspector struct {
	findings
	takeover *takeover
	state    *state
	// secrets are those that have been read. The value is nil for one that does not exist.
	secrets map[client.ObjectKey]*corev1.Secret
}

// inspect compares the attached ASO objects with what capaz would conclude without them.
func (t *takeover) inspect(ctx context.Context, s *state) (*findings, error) {
	in := &inspector{
		findings: findings{policies: map[*object]aso.Policy{}},
		takeover: t,
		state:    s,
		secrets:  map[client.ObjectKey]*corev1.Secret{},
	}
	owned := map[*object][]asoObject{}
	for _, o := range s.attached {
		policy, err := in.policyOf(ctx, o)
		if err != nil {
			return nil, err
		}
		in.policies[o.object] = policy
		if in.checkProvisioned(o) {
			owned[o.owner] = append(owned[o.owner], o)
		}
	}
	for _, obj := range s.objects {
		inspect := in.inspectSpec
		if isASOManaged(obj) {
			inspect = in.inspectManifests
		}
		if err := inspect(ctx, obj, owned[obj]); err != nil {
			return nil, err
		}
	}
	return &in.findings, nil
}

func (in *inspector) stop(remedy, format string, args ...any) {
	in.addStops(stop(remedy, format, args...))
}

func (in *inspector) stopUnlessConfirmed(obj *object, advice, format string, args ...any) {
	in.addStops(in.takeover.stopUnlessConfirmed(obj, advice, format, args...))
}

func (in *inspector) addStops(stops migrate.Stops) {
	for _, s := range stops {
		if !slices.Contains(in.stops, s) {
			in.stops = append(in.stops, s)
		}
	}
}

// checkProvisioned reports whether an object's resource is in Azure and is meant to stay. If not, it stops the run as
// long as there is an ASO that could finish creating or deleting it.
func (in *inspector) checkProvisioned(o asoObject) bool {
	deleted := beingDeleted(o.object) || o.owner == nil
	switch {
	case !deleted && o.id() != "":
		return true
	case !in.state.hasASO():
	case deleted:
		in.stopUnlessConfirmed(o.object, "let ASO finish. To leave in Azure what is still there,",
			"%s, or its owner, is being deleted", migrate.Label(o))
	default:
		in.stopUnlessConfirmed(o.object, "let ASO finish, with its Cluster unpaused. To leave it to capaz,",
			"%s has not been seen in Azure yet; its Ready condition says why", migrate.Label(o))
	}
	return false
}

// policyOf returns the reconcile policy that an object has when it is not paused: its own, else its namespace's, else
// ASO's default.
func (in *inspector) policyOf(ctx context.Context, o asoObject) (aso.Policy, error) {
	if policy := in.state.ownPolicyOf(o); policy != "" {
		return aso.Policy(policy), nil
	}
	namespace := &corev1.Namespace{}
	if err := in.takeover.Client.Get(ctx, client.ObjectKey{Name: o.GetNamespace()}, namespace); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", o.GetNamespace(), err)
	}
	settings, err := in.secret(ctx, in.state.namespace(), installation.ASOSettings)
	if err != nil {
		return "", err
	}
	var ofSettings string
	if settings != nil {
		ofSettings = string(settings.Data["DEFAULT_RECONCILE_POLICY"])
	}
	return aso.Policy(cmp.Or(namespace.Annotations[aso.PolicyAnnotation], ofSettings, string(aso.PolicyManage))), nil
}

// ownPolicyOf returns the policy that an object itself states when it is not paused, or "".
func (s *state) ownPolicyOf(o asoObject) string {
	policy, saved := o.GetAnnotations()[prePauseAnnotation]
	if !saved {
		policy = o.GetAnnotations()[aso.PolicyAnnotation]
	}
	// When CAPZ pauses the object of an inline manifest it saves no policy, because the manifest restores it.
	ownerIsPaused := o.owner != nil && isASOManaged(o.owner) && s.paused(o.owner)
	if ownerIsPaused && policy == string(aso.PolicySkip) && onlyCAPZSetPolicy(o) {
		if _, m := manifestOf(o); m != nil {
			return m.GetAnnotations()[aso.PolicyAnnotation]
		}
	}
	return policy
}

func onlyCAPZSetPolicy(o asoObject) bool {
	field := []byte(`"f:` + aso.PolicyAnnotation + `"`)
	return !slices.ContainsFunc(o.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != installation.CAPZFieldManager &&
			entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), field)
	})
}

// secret returns nil if there is none.
func (in *inspector) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if secret, read := in.secrets[key]; read {
		return secret, nil
	}
	secret := &corev1.Secret{}
	switch err := in.takeover.Client.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		secret = nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	in.secrets[key] = secret
	return secret, nil
}

// credential returns the Secret that ASO signs in with, or nil. If none is named, that is the namespace's default
// one, or else ASO's settings.
func (in *inspector) credential(ctx context.Context, namespace, named string) (*corev1.Secret, error) {
	secret, err := in.secret(ctx, namespace, cmp.Or(named, identity.ASONamespaceSecret))
	if err == nil && secret == nil && named == "" {
		return in.secret(ctx, in.state.namespace(), installation.ASOSettings)
	}
	return secret, err
}
