// Package app runs the manager as a process: it checks the settings from the command line, connects to the API
// server, and stops in time when it is told to.
package app

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
)

// A pod gets ten seconds to end. The workers have the first six, which leaves time to release the lease.
const (
	workerGrace  = 6 * time.Second
	exitDeadline = 9 * time.Second
)

// Run runs the manager until ctx ends or the manager fails.
func Run(ctx context.Context, log logr.Logger, s *Settings) error {
	if err := prepareProxy(); err != nil {
		return err
	}
	config, err := s.restConfig(rest.InClusterConfig)
	if err != nil {
		return err
	}
	mgr, err := newManager(log, s, config)
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-stopped:
		return err
	case <-time.After(exitDeadline):
		// An API server that hangs would hold up the release of the lease for longer.
		return fmt.Errorf("shutdown did not finish in %s", exitDeadline)
	}
}
