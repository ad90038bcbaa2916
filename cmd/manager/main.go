// Command manager runs the controllers of capaz, the Cluster API
// infrastructure provider for Azure.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/capaz-project/capaz/v2/internal/version"
)

// A pod gets ten seconds to end. The workers have the first six, which leaves
// time to release the lease.
const workerGrace, exitDeadline = 6 * time.Second, 9 * time.Second

func main() {
	s, err := parse(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(os.Stdout, usage())
		return
	case err != nil:
		fmt.Fprintf(os.Stderr, "%v\nRun with --help for the list of flags.\n", err)
		os.Exit(2)
	case s.printVersion:
		fmt.Fprintln(os.Stdout, "capaz", version.String())
		return
	}

	log := startLogging(s.loggingFormat)
	log.Info("Starting capaz", "version", version.String(), "go", runtime.Version())
	tuneMemory(log)
	for _, setting := range s.ignored {
		log.Info("Ignoring a setting that has no effect", "setting", setting.name, "because", setting.because)
	}

	if err := run(signals.SetupSignalHandler(), log, s); err != nil {
		log.Error(err, "Exiting")
		klog.FlushAndExit(time.Second, 1)
	}
	log.Info("Stopped")
	klog.Flush()
}

func run(ctx context.Context, log logr.Logger, s *settings) error {
	mgr, err := newManager(log, s)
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
