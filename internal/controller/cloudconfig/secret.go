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
)

const (
	nameSuffix = "-azure-json"
	// owned is the value of the label, named after the Cluster, without which a Secret is the user's.
	owned = "owned"
)

func writeSecret(spec infrav1.AzureMachineSpec) job {
	return job{failure: "cannot write the azure.json Secret", run: func(ctx context.Context, p *pass) error {
		return explain(p.writeSecret(ctx, spec))
	}}
}

func (p *pass) writeSecret(ctx context.Context, spec infrav1.AzureMachineSpec) error {
	key := client.ObjectKey{Namespace: p.key.Namespace, Name: p.key.Name + nameSuffix}
	found, err := p.secrets.Get(ctx, key, p.key)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if found != nil && (found.Labels[p.cluster.Name] != owned || !found.DeletionTimestamp.IsZero()) {
		return nil
	}
	config, err := p.cloudConfig(ctx, spec)
	if err != nil {
		return err
	}

	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{p.cluster.Name: owned}},
		Type:       corev1.SecretTypeOpaque,
	}
	if found != nil {
		secret = found.DeepCopy()
	}
	secret.Data = map[string][]byte{"azure.json": config.text, "control-plane-azure.json": config.text, "worker-node-azure.json": config.text}
	newData := found == nil || !equality.Semantic.DeepEqual(found.Data, secret.Data)
	if rival := metav1.GetControllerOf(secret); rival != nil && !p.isOfOwnKind(*rival) {
		if !newData {
			return nil
		}
		return outcome.Block(infrav1.SecretTakenReason, "Secret %s belongs to %s %s, and has other content; give one of the two another name",
			key.Name, rival.Kind, rival.Name)
	}
	p.own(secret)
	if !newData && equality.Semantic.DeepEqual(found.OwnerReferences, secret.OwnerReferences) {
		return nil
	}

	if err := p.store(ctx, found, secret); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Wrote the cloud provider's configuration", "secret", key.Name)
	if newData && config.warning != nil {
		p.env.Events.Event(p.object, corev1.EventTypeWarning, config.warning.reason, config.warning.message)
	}
	return nil
}

func (p *pass) store(ctx context.Context, found, secret *corev1.Secret) error {
	defer p.secrets.Invalidate(client.ObjectKeyFromObject(secret))
	if found == nil {
		return p.env.Client.Create(ctx, secret)
	}
	// If it was deleted meanwhile, that event brings another pass.
	return client.IgnoreNotFound(p.env.Client.Patch(ctx, secret, client.MergeFromWithOptions(found, client.MergeFromWithOptimisticLock{})))
}

func (p *pass) isOfOwnKind(ref metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == schema.GroupKind{Group: p.kind.Group, Kind: p.kind.Name}
}

// own makes the object the Secret's controller. A reference to an earlier object of its name, or to
// the one whose Secret was copied, would have the Secret collected as garbage.
func (p *pass) own(secret *corev1.Secret) {
	ref := metav1.OwnerReference{
		APIVersion: infrav1.GroupVersion.String(), Kind: p.kind.Name, Name: p.key.Name, UID: p.object.GetUID(), Controller: new(true),
	}
	if current := metav1.GetControllerOf(secret); current == nil || current.UID != ref.UID {
		secret.OwnerReferences = append(slices.DeleteFunc(secret.OwnerReferences, p.isOfOwnKind), ref)
	}
}

// explain turns the API server's refusal of a Secret into a problem that someone can mend.
func explain(err error) error {
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return outcome.Block(infrav1.SecretRefusedReason, "%.240s; lift what refuses it: a role, a quota, a policy, an immutable Secret or too long a name", err)
	}
	return err
}
