package handback

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// bootstrapSecret has the subscription of the clusters that name none.
const bootstrapSecret = "capz-manager-bootstrap-credentials"

// settings are how capaz is installed and configured, which CAPZ is to carry on with.
type settings struct {
	namespace string
	// manager is nil once its Deployment has been deleted.
	manager *installation.Manager
	// inventory has the names of the providers that clusterctl has installed.
	inventory []string
	// hasASO is set if a takeover has left ASO running, and perhaps some of CAPZ's ASO objects with it.
	hasASO bool
	// aso and bootstrap are the data of ASO's settings and of the bootstrap credentials. Either may be missing.
	aso, bootstrap map[string][]byte
}

func (h *handback) readSettings(ctx context.Context) (s settings, err error) {
	s.namespace = installation.Namespace
	if len(h.managers) > 0 {
		s.manager = &h.managers[0]
		s.namespace = s.manager.Namespace
	}
	providers, err := h.List(ctx, migrate.InventoryKind)
	if err != nil {
		return s, err
	}
	for _, provider := range providers {
		s.inventory = append(s.inventory, provider.GetName())
	}
	operators, err := installation.Operators(ctx, h.Client)
	if err != nil {
		return s, err
	}
	s.hasASO = len(operators) > 0
	s.aso, err = h.secretData(ctx, client.ObjectKey{Namespace: s.namespace, Name: installation.ASOSettings})
	if err != nil {
		return s, err
	}
	s.bootstrap, err = h.secretData(ctx, client.ObjectKey{Namespace: s.namespace, Name: bootstrapSecret})
	return s, err
}

func (h *handback) secretData(ctx context.Context, key client.ObjectKey) (map[string][]byte, error) {
	secret := &corev1.Secret{}
	if err := h.Client.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	return secret.Data, nil
}

// keepSettings keeps the Secrets and service accounts of the installation from going with capaz. They have what the
// user has added: credentials, the cloud's endpoints, consents, pull secrets and a workload identity's annotations.
func (h *handback) keepSettings(ctx context.Context) (actions []migrate.Action, _ error) {
	sharedWithCAPZ := []string{installation.ASOSettings, bootstrapSecret, installation.ServiceAccount}
	accountKind := corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	for _, kind := range []schema.GroupVersionKind{installation.SecretKind, accountKind} {
		keep := func(obj *metav1.PartialObjectMetadata) {
			applied := metav1.HasAnnotation(obj.ObjectMeta, corev1.LastAppliedConfigAnnotation)
			if installation.HasProviderLabel(obj) || applied && slices.Contains(sharedWithCAPZ, obj.Name) {
				kept := migrate.Reference(kind, obj)
				actions = append(actions, h.Edit("keep "+migrate.Label(kept)+" for CAPZ", kept, takeOutOfInstallation))
			}
		}
		err := installation.EachMetadata(ctx, h.Client, kind, keep, client.InNamespace(h.settings.namespace))
		if err != nil {
			return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
		}
	}
	return actions, nil
}

// takeOutOfInstallation removes the labels by which clusterctl deletes an object, and the annotation by which kubectl
// would remove from it whatever CAPZ's manifest lacks.
func takeOutOfInstallation(obj *migrate.Object) error {
	migrate.RemoveProviderLabels(obj)
	migrate.Annotate(obj, corev1.LastAppliedConfigAnnotation, "")
	return nil
}
