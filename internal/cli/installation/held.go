package installation

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Held lists the objects of a namespace that only a manager can release: Secrets, then identities, then the rest. If a
// kind cannot be listed, it returns the others along with the error.
func Held(ctx context.Context, r client.Reader, namespace string) ([]*metav1.PartialObjectMetadata, error) {
	among := []schema.GroupVersionKind{SecretKind, infrav1.GroupVersion.WithKind(kinds.AzureClusterIdentity.Name)}
	for _, kind := range kinds.Select(func(info kinds.Info) bool { return info.Owner != nil }) {
		among = append(among, infrav1.GroupVersion.WithKind(kind.Name))
	}
	var held []*metav1.PartialObjectMetadata
	var errs []error
	for _, kind := range among {
		errs = append(errs, EachMetadata(ctx, r, kind, func(obj *metav1.PartialObjectMetadata) {
			if slices.ContainsFunc(obj.Finalizers, IsOurFinalizer) {
				held = append(held, obj)
			}
		}, client.InNamespace(namespace)))
	}
	return held, errors.Join(errs...)
}

// IsOurFinalizer reports whether a finalizer on a Secret, or on an object of capaz's, is the manager's.
func IsOurFinalizer(finalizer string) bool {
	// On identities and their Secrets, a slash and the name of the holder follow.
	switch name, _, _ := strings.Cut(finalizer, "/"); name {
	case infrav1.IdentitySecretFinalizer, infrav1.MachinePoolMachineFinalizer,
		path.Dir(infrav1.MachinePoolsIdentityFinalizer):
		return true
	default:
		return finalizer == infrav1.InlineSecretFinalizer ||
			slices.ContainsFunc(kinds.Ours, func(info kinds.Info) bool { return info.Finalizer == name })
	}
}

// Empties reports whether the manager releases what is held in a namespace that is being deleted. It cannot do that
// for its own, since its pod goes first.
func (m Manager) Empties(namespace string) bool {
	return m.Handles(namespace) && m.Namespace != namespace && !m.Observes()
}
