package lifecycle

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// NamespaceIsDeleted asks the API server whether the object's namespace is being deleted. Kubernetes empties a
// namespace kind by kind, so a machine can be marked seconds before its Cluster, which looks just like scaling down.
//
// If there is no way to tell, it halts until the Cluster has had time to be marked as well.
func (r *Request) NamespaceIsDeleted(ctx context.Context, marked time.Time) (bool, error) {
	kube := r.env.Kube
	name := r.object.GetNamespace()
	var namespace corev1.Namespace
	err := kube.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	if apierrors.IsForbidden(err) && !kube.DryRun() {
		// Nothing can be created in a namespace that is being deleted, and the refusal says so.
		err = kube.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: name, GenerateName: "capaz-"},
			InvolvedObject: corev1.ObjectReference{Namespace: name},
		}, client.DryRunAll)
	}
	switch {
	case err == nil:
		return namespace.DeletionTimestamp != nil, nil
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return true, nil
	case !apierrors.IsForbidden(err):
		return false, fmt.Errorf("cannot tell whether namespace %s is being deleted: %w", name, err)
	}
	if wait := 2*kube.Pace.Lag() - kube.Clock.Since(marked); wait > 0 {
		return false, outcome.Wait(infrav1.DeletingReason, wait,
			"waiting to see whether the whole cluster is being deleted, "+
				"since the manager may not read namespace %s", name)
	}
	return false, nil
}
