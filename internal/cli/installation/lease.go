package installation

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var leaseKind = coordinationv1.SchemeGroupVersion.WithKind("Lease")

// HeldLeases names the managers' leases that someone holds. One reveals a manager that has no Deployment.
func HeldLeases(ctx context.Context, r client.Reader) (names []string, _ error) {
	err := Each(ctx, r, leaseKind, func(lease *coordinationv1.Lease) {
		if isHeld(lease.Spec) {
			names = append(names, "Lease "+client.ObjectKeyFromObject(lease).String())
		}
	}, client.MatchingFields{"metadata.name": Lease})
	return names, err
}

func isHeld(lease coordinationv1.LeaseSpec) bool {
	validFor := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.HolderIdentity, "") != "" && lease.RenewTime != nil &&
		time.Since(lease.RenewTime.Time) < validFor
}
