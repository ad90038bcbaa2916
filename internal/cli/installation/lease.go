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

// StillRunning names the pods of some managers that may still be running, and the leases that are held.
func StillRunning(ctx context.Context, r client.Reader, managers ...Manager) ([]string, error) {
	var names []string
	for _, m := range managers {
		pods, err := m.Pods(ctx, r)
		if err != nil {
			return nil, err
		}
		names = append(names, pods...)
	}
	leases, err := HeldLeases(ctx, r)
	return append(names, leases...), err
}

func isHeld(lease coordinationv1.LeaseSpec) bool {
	validFor := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.HolderIdentity, "") != "" && lease.RenewTime != nil &&
		time.Since(lease.RenewTime.Time) < validFor
}
