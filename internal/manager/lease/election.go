package main

import (
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/v2/internal/manager/lease"
)

// connect puts the lock that the manager would have made for itself behind the one that it was given. This cannot
// be done sooner, because that lock records its events through the manager.
func (e election) connect(lock *lease.Lock, mgr manager.Manager) (err error) {
	lock.Interface, err = leaderelection.NewResourceLock(rest.CopyConfig(mgr.GetConfig()), mgr, leaderelection.Options{
		LeaderElection:          true,
		LeaderElectionNamespace: e.namespace,
		LeaderElectionID:        e.name,
		RenewDeadline:           e.renewDeadline,
	})
	if err != nil {
		return fmt.Errorf("setting up leader election: %w", err)
	}
	return nil
}
