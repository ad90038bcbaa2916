package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate/takeover"
)

func takeoverCommand(kube *kubeFlags, out *output) *cobra.Command {
	var options takeover.Options
	var manifest string
	command := &cobra.Command{
		Use:   "takeover",
		Short: "Replace a running CAPZ and its ASO with capaz, leaving Azure as it is",
		Long: "Replaces a running CAPZ and its Azure Service Operator with capaz, " +
			"or clears away what a clusterctl upgrade left of them.\n" +
			"Without --apply it only lists the steps. After a stop or an interruption, run it again.",
		Example: "  capaz takeover --manifest infrastructure-components.yaml\n" +
			"  capaz takeover --manifest infrastructure-components.yaml --apply",
		PreRunE: func(*cobra.Command, []string) (err error) {
			if manifest == "" {
				return nil
			}
			options.Manifest, err = takeover.ReadManifest(manifest, os.Stdin, os.Getenv)
			if err != nil {
				return fmt.Errorf("--manifest %s: %w", manifest, err)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&manifest, "manifest", "",
		"File that installs capaz: the release's infrastructure-components.yaml or kustomize's output; "+
			"- for standard input")
	flags.StringVar(&options.First, "first", "",
		"NAMESPACE/NAME of the Cluster to unpause first (default: the smallest healthy one)")
	flags.StringSliceVar(&options.Confirmed, "confirm", nil,
		"KIND/NAMESPACE/NAME of an object whose stop you have looked into, where the remedy offers that")
	run := func(ctx context.Context, session *migrate.Session) (migrate.Report, error) {
		return takeover.Run(ctx, session, options)
	}
	return migrationCommand(command, kube, out, &options.BackupFile, run)
}
