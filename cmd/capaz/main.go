// Command capaz is the operator's tool. Installed as kubectl-capaz, it is a kubectl plugin too.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Scripts depend on these exit codes.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitAttention = 3
)

// errAttention ends a command that did its job and has printed something that needs a person.
var errAttention = errors.New("needs attention")

func main() {
	// The libraries' logs are discarded, because the commands report every problem in their own words.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	code := run(ctx)
	stop()
	os.Exit(code)
}

func run(ctx context.Context) int {
	root := rootCommand()
	// Cobra does not tell a usage error from a failure, so note whether the command line was accepted.
	parsed := false
	validate := root.PersistentPreRunE
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		err := validate(command, args)
		parsed = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errAttention):
		return exitAttention
	case !parsed:
		fmt.Fprintf(os.Stderr, "error: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return exitUsage
	default:
		fmt.Fprintln(os.Stderr, "error:", err)
		return exitFailed
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "capaz",
		Long: "Inspects, previews and migrates management clusters of capaz, the Cluster API provider for Azure.\n\n" +
			"Exit codes: 0 all is well, 1 the command failed, 2 wrong usage, 3 the output needs attention.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl capaz"}
	}
	kube := newKubeFlags(root.PersistentFlags())
	out := newOutput(root.PersistentFlags())
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		return errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups(), kube.validate())
	}

	root.AddCommand(doctorCommand(kube, out))
	root.AddCommand(handbackCommand(kube, out))
	root.AddCommand(versionCommand(kube, out))
	root.AddCommand(planCommand(kube, out))
	root.AddCommand(rescueCommand(kube, out))
	root.AddCommand(takeoverCommand(kube, out))
	root.AddCommand(turnbackCommand(kube, out))

	return root
}
