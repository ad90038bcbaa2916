package lease

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// DefaultName is the name of CAPZ's lease, so that CAPZ and capaz never run at once.
const DefaultName = "controller-leader-election-capz"

// Election holds the settings of leader election.
type Election struct {
	Enabled bool
	// Namespace is that of the lease. Empty means the pod's.
	Namespace string
	// ID is the name of the lease, or namespace/name, which the Cluster API operator passes.
	ID string

	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// Lease returns the namespace and the name of the lease.
func (e Election) Lease() (namespace, name string) {
	if namespace, name, found := strings.Cut(e.ID, "/"); found {
		return cmp.Or(namespace, e.Namespace), name
	}
	return e.Namespace, e.ID
}

// Configure applies the settings to the options of a manager, and returns the lock that they name. If the election
// is enabled, call Connect once the manager exists.
func (e Election) Configure(o *manager.Options) *Lock {
	lock := &Lock{RenewDeadline: e.RenewDeadline}
	o.LeaderElection = e.Enabled
	_, o.LeaderElectionID = e.Lease()
	o.LeaseDuration = &e.LeaseDuration
	o.RenewDeadline = &e.RenewDeadline
	o.RetryPeriod = &e.RetryPeriod
	o.LeaderElectionReleaseOnCancel = true
	o.LeaderElectionResourceLockInterface = lock
	return lock
}

// Connect makes the lock that the manager would have made for itself, and has lock wrap it. This is a step of its
// own because the inner lock records its events through the manager.
func (e Election) Connect(lock *Lock, mgr manager.Manager) error {
	namespace, name := e.Lease()
	inner, err := leaderelection.NewResourceLock(rest.CopyConfig(mgr.GetConfig()), mgr, leaderelection.Options{
		LeaderElection:          true,
		LeaderElectionNamespace: namespace,
		LeaderElectionID:        name,
		RenewDeadline:           e.RenewDeadline,
	})
	if err != nil {
		return fmt.Errorf("setting up leader election: %w", err)
	}
	lock.Interface = inner
	lock.proxyFor = mgr.GetConfig().Proxy
	if lock.proxyFor == nil {
		lock.proxyFor = http.ProxyFromEnvironment
	}
	return nil
}
