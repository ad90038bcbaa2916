package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// steps is the work of a command that can list its steps before it takes them.
type steps func(context.Context, *migrate.Session) (migrate.Report, error)

// migrationCommand adds to a command the flags and checks that takeover, turnback and handback share. Backup is nil
// for a command that saves none.
func migrationCommand(command *cobra.Command, kube *kubeFlags, out *output, backup *string, run steps) *cobra.Command {
	if backup != nil {
		command.Flags().StringVar(backup, "backup", "capaz-"+command.Name()+"-backup.yaml",
			"File for the backup, which holds Secrets. If it exists, the name gets a number")
	}
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case kube.namespace() != "":
			return fmt.Errorf("a %s covers the whole management cluster; leave out --namespace", command.Name())
		case backup != nil && *backup == "":
			return errors.New("--backup must name a file")
		}
		return cobra.NoArgs(command, args)
	}
	return steppedCommand(command, kube, out, run)
}

// steppedCommand gives a command, whose Args must be set, the flags and the output for running steps.
func steppedCommand(command *cobra.Command, kube *kubeFlags, out *output, run steps) *cobra.Command {
	session := &migrate.Session{Command: command.Name(), Progress: os.Stderr}
	flags := command.Flags()
	flags.BoolVar(&session.Apply, "apply", false, "Take the steps, rather than list them")
	flags.DurationVar(&session.Timeout, "timeout", 10*time.Minute, "Limit on each wait")

	command.Args = cobra.MatchAll(command.Args, func(*cobra.Command, []string) error {
		if session.Timeout <= 0 {
			return errors.New("--timeout must be positive")
		}
		return nil
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		config, err := kube.connect(command.Context())
		if err != nil {
			return err
		}
		config.Timeout = cmp.Or(config.Timeout, time.Minute)
		session.Client, err = client.New(config, client.Options{})
		if err != nil {
			return err
		}
		report, err := run(command.Context(), session)
		if err == nil {
			return out.report(report, report.Print, report.Stopped())
		}
		if session.Apply {
			err = fmt.Errorf("%w\nRun the command again: it carries on from here", err)
		}
		// The report shows how far the run came.
		return errors.Join(err, out.print(report, report.Print))
	}
	return command
}
