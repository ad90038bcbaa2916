package cloudconfig

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

const (
	nameSuffix = "-azure-json"
	// owned is the value of the label, named after the Cluster, without which a Secret is the user's.
	owned = "owned"
)

func secretJob(spec vmplan.Spec) job {
	return job{failure: "cannot write the azure.json Secret", run: func(ctx context.Context, s *syncer) error {
		return explain(s.writeSecret(ctx, spec))
	}}
}

func (s *syncer) writeSecret(ctx context.Context, spec vmplan.Spec) error {
	key := client.ObjectKey{Namespace: s.request.Key().Namespace, Name: s.request.Key().Name + nameSuffix}
	found, err := s.request.Secrets.Get(ctx, key, s.request.Key())
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if found != nil && (found.Labels[s.cluster.Name] != owned || !found.DeletionTimestamp.IsZero()) {
		return nil
	}
	config, err := s.cloudConfig(ctx, spec)
	if err != nil {
		return err
	}

	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace,
			Name:      key.Name,
			Labels:    map[string]string{s.cluster.Name: owned},
		},
		Type: corev1.SecretTypeOpaque,
	}
	if found != nil {
		secret = found.DeepCopy()
	}
	secret.Data = map[string][]byte{
		"azure.json":               config.text,
		"control-plane-azure.json": config.text,
		"worker-node-azure.json":   config.text,
	}
	newData := found == nil || !equality.Semantic.DeepEqual(found.Data, secret.Data)
	if other := metav1.GetControllerOf(secret); other != nil && !s.isOfOwnKind(*other) {
		if !newData {
			return nil
		}
		return outcome.Block(infrav1.SecretTakenReason,
			"Secret %s belongs to %s %s, and has other content; give one of the two another name",
			key.Name, other.Kind, other.Name)
	}
	s.own(secret)
	if !newData && equality.Semantic.DeepEqual(found.OwnerReferences, secret.OwnerReferences) {
		return nil
	}

	err = s.request.Secrets.Write(ctx, s.env.Kube.Client, found, secret)
	if found != nil && apierrors.IsNotFound(err) {
		return nil // it was deleted meanwhile, and that event requeues the object
	}
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Wrote the cloud provider's configuration", "secret", key.Name)
	if newData && config.warning != nil {
		s.env.Kube.Events.Event(s.object, corev1.EventTypeWarning, config.warning.reason, config.warning.message)
	}
	return nil
}

func (s *syncer) isOfOwnKind(ref metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == schema.GroupKind{
		Group: s.kind.Group, Kind: s.kind.Name,
	}
}

// own makes the object the Secret's controller. A reference to an earlier object of its name, or to
// the one whose Secret was copied, would have the Secret collected as garbage.
func (s *syncer) own(secret *corev1.Secret) {
	ref := metav1.OwnerReference{
		APIVersion: infrav1.GroupVersion.String(),
		Kind:       s.kind.Name,
		Name:       s.request.Key().Name,
		UID:        s.object.GetUID(),
		Controller: new(true),
	}
	if current := metav1.GetControllerOf(secret); current == nil || current.UID != ref.UID {
		secret.OwnerReferences = append(slices.DeleteFunc(secret.OwnerReferences, s.isOfOwnKind), ref)
	}
}

// explain turns the API server's refusal of a Secret into a problem that someone can mend.
func explain(err error) error {
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return outcome.Block(infrav1.SecretRefusedReason,
			"%.240s; lift what refuses it: a role, a quota, a policy, an immutable Secret or too long a name", err)
	}
	return err
}
