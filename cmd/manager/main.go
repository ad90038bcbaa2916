// Command manager runs the controllers of capaz, the Cluster API
// infrastructure provider for Azure.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/capaz-project/capaz/v2/internal/manager/app"
	"github.com/capaz-project/capaz/v2/internal/manager/logging"
	"github.com/capaz-project/capaz/v2/internal/manager/memory"
	"github.com/capaz-project/capaz/v2/internal/version"
)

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

	log := logging.Start(s.LoggingFormat)
	log.Info("Starting capaz", "version", version.String(), "go", runtime.Version())
	memory.Tune(log)
	for _, setting := range s.ignored {
		log.Info("Ignoring a setting that has no effect", "setting", setting.name, "because", setting.because)
	}

	if err := app.Run(signals.SetupSignalHandler(), log, &s.Settings); err != nil {
		log.Error(err, "Exiting")
		klog.FlushAndExit(time.Second, 1)
	}
	log.Info("Stopped")
	klog.Flush()
}
