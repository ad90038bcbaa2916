package identity

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Admit returns nil if objects in the namespace may use the identity. A refusal is an *outcome.Halt;
// any other error leaves the question open.
func (r *Resolver) Admit(ctx context.Context, identity *infrav1.AzureClusterIdentity, namespace string) error {
	selector, err := SelectorFor(identity, namespace)
	if selector == nil {
		return err
	}
	var found corev1.Namespace
	switch err := r.options.Namespaces.Get(ctx, client.ObjectKey{Name: namespace}, &found); {
	case apierrors.IsForbidden(err):
		return notAllowed(namespace,
			", as the manager may not read its labels; add it to spec.allowedNamespaces.list, "+
				"or grant the manager get on namespaces")
	case err != nil:
		return fmt.Errorf("reading the labels of namespace %s: %w", namespace, err)
	case !selector.Matches(labels.Set(found.Labels)):
		return notAllowed(namespace, "; add it to spec.allowedNamespaces.list, or label it to match the selector")
	}
	return nil
}

// Allows is Admit for a caller that needs no message.
func (r *Resolver) Allows(ctx context.Context, identity *infrav1.AzureClusterIdentity, namespace string) (bool, error) {
	err := r.Admit(ctx, identity, namespace)
	if _, refused := errors.AsType[*outcome.Halt](err); refused || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func allowsAll(identity *infrav1.AzureClusterIdentity) bool {
	allowed := identity.Spec.AllowedNamespaces
	return allowed != nil && allowed.List == nil && allowed.Selector == nil
}

// SelectorFor is the part of Admit that needs no cluster. It gives what the namespace's labels must
// match, or nil if the answer does not depend on them.
func SelectorFor(identity *infrav1.AzureClusterIdentity, namespace string) (labels.Selector, error) {
	allowed := identity.Spec.AllowedNamespaces
	switch {
	case allowed == nil:
		return nil, notAllowed(namespace,
			", as spec.allowedNamespaces is not set; list the namespace there, or set it to {} to allow all")
	case allowsAll(identity), slices.Contains(allowed.List, namespace):
		return nil, nil
	}

	selector, err := selectorOf(allowed)
	switch {
	case err != nil:
		return nil, notAllowed(namespace,
			", as spec.allowedNamespaces.selector is malformed; correct it, or add the namespace to the list")
	case selector == nil:
		return nil, notAllowed(namespace, "; add it to spec.allowedNamespaces.list")
	}
	return selector, nil
}

func notAllowed(namespace, why string) error {
	return outcome.Block(infrav1.NamespaceNotAllowedByIdentityReason, "namespace %s is not allowed%s", namespace, why)
}

// selectorOf returns nil for a selector that is absent or empty: here both match nothing.
func selectorOf(allowed *infrav1.AllowedNamespaces) (labels.Selector, error) {
	if allowed == nil || allowed.Selector == nil ||
		len(allowed.Selector.MatchLabels)+len(allowed.Selector.MatchExpressions) == 0 {
		return nil, nil
	}
	return metav1.LabelSelectorAsSelector(allowed.Selector)
}
