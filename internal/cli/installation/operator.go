package installation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The marks that CAPZ's kustomization leaves on its ASO. Only clusterctl adds the provider's label.
const (
	asoInitContainer = "migrate-aso-crd-stored-versions"
	// ASOUserAgentKey is the one of ASO's settings that CAPZ fills in by itself.
	ASOUserAgentKey = "AZURE_USER_AGENT_SUFFIX"
	asoUserAgent    = "cluster-api-provider-azure/"
)

// Operator is a Deployment of ASO.
type Operator struct {
	*appsv1.Deployment
	// UsersOwn is set unless something shows that it came with CAPZ.
	UsersOwn bool
}

// Operators finds the Deployments of ASO in all namespaces.
func Operators(ctx context.Context, r client.Reader) ([]Operator, error) {
	var found []Operator
	err := Each(ctx, r, DeploymentKind, func(d *appsv1.Deployment) {
		found = append(found, Operator{Deployment: d})
	}, client.MatchingFields{"metadata.name": ASODeployment})
	if err != nil {
		return nil, fmt.Errorf("finding ASO: %w", err)
	}
	for i, operator := range found {
		ofCAPZ, err := cameWithCAPZ(ctx, r, operator.Deployment)
		if err != nil {
			return nil, fmt.Errorf("finding whose the ASO in namespace %s is: %w", operator.Namespace, err)
		}
		found[i].UsersOwn = !ofCAPZ
	}
	return found, nil
}

// HasOwnASO reports whether any of the operators is the user's own.
func HasOwnASO(operators []Operator) bool {
	return slices.ContainsFunc(operators, func(o Operator) bool { return o.UsersOwn })
}

// HasProviderLabel reports whether an object is labelled as a part of the provider.
func HasProviderLabel(obj metav1.Object) bool { return obj.GetLabels()[ProviderLabel] == Provider }

func cameWithCAPZ(ctx context.Context, r client.Reader, d *appsv1.Deployment) (bool, error) {
	isOfCAPZ := func(c corev1.Container) bool { return c.Name == asoInitContainer }
	if HasProviderLabel(d) || slices.ContainsFunc(d.Spec.Template.Spec.InitContainers, isOfCAPZ) {
		return true, nil
	}
	if d.Labels["app.kubernetes.io/managed-by"] == "Helm" {
		return false, nil
	}
	// Older releases have no init container, and only the settings tell. Those can outlast a takeover and then serve an
	// ASO of the user's, so they count only while CAPZ is installed beside them.
	service := client.ObjectKey{Namespace: d.Namespace, Name: WebhookService}
	if err := r.Get(ctx, service, &corev1.Service{}); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	settings := &corev1.Secret{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: ASOSettings}, settings); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return strings.HasPrefix(string(settings.Data[ASOUserAgentKey]), asoUserAgent), nil
}

// unlabelledASO returns the namespace of an ASO that came with CAPZ and lacks the provider's label, or "". Beside an
// ASO of the user's it finds none, because the two share the names of their roles and webhooks.
func unlabelledASO(operators []Operator) string {
	i := slices.IndexFunc(operators, func(o Operator) bool { return !HasProviderLabel(o) })
	if i < 0 || HasOwnASO(operators) {
		return ""
	}
	return operators[i].Namespace
}
