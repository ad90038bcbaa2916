package secrets

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Write creates a Secret if found is nil, and otherwise patches it, provided that nobody has changed it since it was
// found.
func (f *Feed) Write(ctx context.Context, c client.Writer, found, wanted *corev1.Secret) error {
	defer f.Invalidate(client.ObjectKeyFromObject(wanted))
	if found == nil {
		return c.Create(ctx, wanted)
	}
	return c.Patch(ctx, wanted, client.MergeFromWithOptions(found, client.MergeFromWithOptimisticLock{}))
}
