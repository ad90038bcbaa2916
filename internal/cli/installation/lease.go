package installation

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var leaseKind = coordinationv1.SchemeGroupVersion.WithKind("Lease")

// HeldLeaseKeys lists the managers' leases that someone holds. One reveals a manager that has no Deployment.
func HeldLeaseKeys(ctx context.Context, r client.Reader) (keys []client.ObjectKey, _ error) {
	err := Each(ctx, r, leaseKind, func(lease *coordinationv1.Lease) {
		if isHeld(lease.Spec) {
			keys = append(keys, client.ObjectKeyFromObject(lease))
		}
	}, client.MatchingFields{"metadata.name": Lease})
	return keys, err
}

// HeldLeases names those leases for people.
func HeldLeases(ctx context.Context, r client.Reader) (names []string, _ error) {
	keys, err := HeldLeaseKeys(ctx, r)
	for _, key := range keys {
		names = append(names, "Lease "+key.String())
	}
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
