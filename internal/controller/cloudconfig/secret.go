package cloudconfig

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/owners"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

const (
	nameSuffix = "-azure-json"
	// owned is the value of the label, named after the Cluster, without which a Secret is the user's.
	owned = "owned"
)

// target is a Secret to keep azure.json in.
type target struct {
	name  string
	owner metav1.OwnerReference
	// shared tells that other objects write the Secret too.
	shared bool
}

// secretJob keeps the object's own Secret and, if it is a template of a Cluster's topology, that of its identity.
func secretJob(spec vmplan.Spec) job {
	return job{failure: "cannot write the azure.json Secret", run: func(ctx context.Context, s *syncer) error {
		err := s.writeSecret(ctx, s.ownSecret(), spec)
		_, inTopology := s.object.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]
		if err == nil && inTopology && s.kind == kinds.AzureMachineTemplate {
			err = s.writeSecret(ctx, s.identitySecret(spec), spec)
		}
		return explain(err)
	}}
}

func (s *syncer) ownSecret() target {
	name := s.request.Key().Name
	return target{name: name + nameSuffix, owner: metav1.OwnerReference{
		APIVersion: infrav1.GroupVersion.String(), Kind: s.kind.Name, Name: name, UID: s.object.GetUID(),
	}}
}

// identitySecret is named after all that decides its content, which is the Cluster and the VMs' identity. A
// ClusterClass can work that name out, whereas it learns of a template's new name only after a roll-out has begun.
func (s *syncer) identitySecret(spec vmplan.Spec) target {
	name := s.cluster.Name + nameSuffix + "-" + strings.ToLower(string(cmp.Or(spec.Identity, infrav1.VMIdentityNone)))
	if spec.Identity == infrav1.VMIdentityUserAssigned && len(spec.UserAssignedIdentities) > 0 {
		name += fmt.Sprintf("-%.5x", sha256.Sum256([]byte(spec.UserAssignedIdentities[0].ProviderID)))
	}
	return target{name: name, owner: owners.Cluster(s.cluster), shared: true}
}

func (s *syncer) writeSecret(ctx context.Context, to target, spec vmplan.Spec) error {
	key := client.ObjectKey{Namespace: s.request.Key().Namespace, Name: to.name}
	found, err := s.request.Secrets.Get(ctx, key, s.request.Key())
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if found != nil && (found.Labels[s.cluster.Name] != owned || !found.DeletionTimestamp.IsZero()) {
		return nil
	}
	config, err := s.cloudConfig(ctx, spec)
	if err == nil && to.shared && found != nil && !bytes.Equal(found.Data["azure.json"], config.text) {
		// Another template may have read a newer client ID, and the two would overwrite each other until ours expires.
		s.memory.managedIdentity = managedIdentity{}
		config, err = s.cloudConfig(ctx, spec)
	}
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
	if other := metav1.GetControllerOf(secret); other != nil && !to.isOfOwnersKind(*other) {
		if !newData {
			return nil
		}
		return outcome.Block(infrav1.SecretTakenReason,
			"Secret %s belongs to %s %s, and has other content; give one of the two another name",
			key.Name, other.Kind, other.Name)
	}
	to.own(secret)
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
	if newData && !to.shared && config.warning != nil {
		s.env.Kube.Events.Event(s.object, corev1.EventTypeWarning, config.warning.reason, config.warning.message)
	}
	return nil
}

func (t target) isOfOwnersKind(ref metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() ==
		schema.FromAPIVersionAndKind(t.owner.APIVersion, t.owner.Kind).GroupKind()
}

// own makes the owner the Secret's controller. A reference to an earlier object of its name, or to
// the one whose Secret was copied, would have the Secret collected as garbage.
func (t target) own(secret *corev1.Secret) {
	ref := t.owner
	ref.Controller = new(true)
	current := metav1.GetControllerOf(secret)
	if current == nil || current.UID != ref.UID || current.APIVersion != ref.APIVersion {
		secret.OwnerReferences = append(slices.DeleteFunc(secret.OwnerReferences, t.isOfOwnersKind), ref)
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
