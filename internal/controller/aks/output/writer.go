// Package output keeps the Secrets and ConfigMaps that carry an AKS cluster's kubeconfigs and other values.
package output

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// KubeconfigKey is where Cluster API looks for a kubeconfig.
const KubeconfigKey = "value"

// secretType is the type of Cluster API's own Secrets. One that exists keeps the type that it has.
const secretType corev1.SecretType = capi.Group + "/secret"

// Writer writes on behalf of one object, in its namespace. It sets the keys it is given and leaves
// all others, writes only on a difference, and never changes what is someone else's.
type Writer struct {
	Client  client.Client
	Secrets *secrets.Feed
	// Owner, which is of one of capaz's kinds, becomes the controller of what is written.
	Owner client.Object
	// Cluster is the name of the Cluster.
	Cluster string
	// Predecessors are the ASO objects that would have written the outputs under CAPZ.
	Predecessors []aso.Name
	// OnStored, if set, is given each Secret as the Writer has left it.
	OnStored func(*corev1.Secret)
}

// Secret stores data in the named Secret.
func (w Writer) Secret(ctx context.Context, name string, data map[string][]byte) error {
	return w.TokenSecret(ctx, name, data, "")
}

// TokenSecret is Secret for a kubeconfig with a token. RenewAt is when that is to be renewed, or empty if it has none.
func (w Writer) TokenSecret(ctx context.Context, name string, data map[string][]byte, renewAt string) error {
	found, err := w.ReadSecret(ctx, name)
	if err != nil {
		return err
	}
	secret := found.DeepCopy()
	if secret.UID == "" {
		secret.Type = secretType
	}
	secret.Data = overlaid(secret.Data, data)
	if renewAt != "" {
		metav1.SetMetaDataAnnotation(&secret.ObjectMeta, infrav1.RenewAtAnnotation, renewAt)
	} else if data[KubeconfigKey] != nil {
		delete(secret.Annotations, infrav1.RenewAtAnnotation)
	}
	written, err := w.store(ctx, "Secret", found, secret)
	if written {
		w.Secrets.Invalidate(client.ObjectKeyFromObject(found))
	}
	if err == nil && w.OnStored != nil {
		w.OnStored(secret)
	}
	return err
}

// ReadSecret gives a Secret that does not exist as one that has only its name.
func (w Writer) ReadSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	blank := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.Owner.GetNamespace(), Name: name}}
	found, err := w.Secrets.Get(ctx, client.ObjectKeyFromObject(blank), client.ObjectKeyFromObject(w.Owner))
	if apierrors.IsNotFound(err) {
		return blank, nil
	}
	return found, explain("Secret", name, err)
}

// ConfigMap stores data in the named ConfigMap.
func (w Writer) ConfigMap(ctx context.Context, name string, data map[string]string) error {
	found := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Owner.GetNamespace(), Name: name}}
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(found), found); client.IgnoreNotFound(err) != nil {
		return explain("ConfigMap", name, err)
	}
	configMap := found.DeepCopy()
	configMap.Data = overlaid(configMap.Data, data)
	_, err := w.store(ctx, "ConfigMap", found, configMap)
	return err
}

func overlaid[V any](base, over map[string]V) map[string]V {
	merged := map[string]V{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// store reports whether it tried to write.
func (w Writer) store(ctx context.Context, kind string, found, wanted client.Object) (bool, error) {
	exists := found.GetUID() != ""
	if exists && !w.mayChange(found) {
		if equality.Semantic.DeepEqual(found, wanted) {
			return false, nil
		}
		return false, outcome.Block(infrav1.SecretTakenReason,
			"%s %s exists with other content and is not this cluster's, so it is left alone; "+
				"use another name for the output or, if it is named after the Cluster, for that", kind, found.GetName())
	}
	w.claim(wanted)

	var err error
	switch {
	case !exists:
		err = w.Client.Create(ctx, wanted)
	case equality.Semantic.DeepEqual(found, wanted):
		return false, nil
	default:
		err = w.Client.Patch(ctx, wanted, client.MergeFromWithOptions(found, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil {
		log.FromContext(ctx).Info("Wrote an output of the cluster", "kind", kind, "output", found.GetName())
	}
	return true, explain(kind, found.GetName(), err)
}

func (w Writer) mayChange(obj client.Object) bool {
	controller := metav1.GetControllerOf(obj)
	cluster := obj.GetLabels()[capi.ClusterNameLabel]
	switch {
	case controller == nil:
		return cluster == w.Cluster
	case w.isOwner(*controller):
		return true
	case cluster == "": // ASO labels nothing
		return isASO(*controller) &&
			slices.Contains(w.Predecessors, aso.Name{Kind: controller.Kind, Name: controller.Name})
	}
	return cluster == w.Cluster && (isASO(*controller) || groupOf(*controller) == infrav1.GroupVersion.Group)
}

// claim replaces a reference to an ASO object or to an earlier owner of the same name, either of which
// would have the object collected as garbage. Another object of the cluster stays the controller.
func (w Writer) claim(obj client.Object) {
	obj.SetLabels(overlaid(obj.GetLabels(), map[string]string{capi.ClusterNameLabel: w.Cluster}))
	if controller := metav1.GetControllerOf(obj); controller != nil && controller.UID == w.Owner.GetUID() {
		return
	}
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return w.isOwner(ref) || isASO(ref)
	}))
	if metav1.GetControllerOf(obj) == nil {
		obj.SetOwnerReferences(append(obj.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: infrav1.GroupVersion.String(),
			Kind:       w.ownerKind(),
			Name:       w.Owner.GetName(),
			UID:        w.Owner.GetUID(),
			Controller: new(true),
		}))
	}
}

func (w Writer) ownerKind() string { return kinds.OfObject(w.Owner).Name }

func (w Writer) isOwner(ref metav1.OwnerReference) bool {
	return groupOf(ref) == infrav1.GroupVersion.Group && ref.Kind == w.ownerKind() && ref.Name == w.Owner.GetName()
}

// isASO holds for the resources of Azure Service Operator, which wrote these outputs for CAPZ.
func isASO(ref metav1.OwnerReference) bool { return strings.HasSuffix(groupOf(ref), ".azure.com") }

func groupOf(ref metav1.OwnerReference) string {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
}

// explain turns the API server's refusal into a problem that someone can mend.
func explain(kind, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err):
		return outcome.Wait(infrav1.UpdatingReason, 0,
			"%s %s changed while it was being written; trying again", kind, name)
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return outcome.Block(infrav1.SecretRefusedReason,
			"%.240s; lift what refuses it: a role, a quota, a policy, an immutable %s or a bad name", err, kind)
	}
	return fmt.Errorf("keeping %s %s: %w", kind, name, err)
}
