package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate/handback"
)

func handbackCommand(kube *kubeFlags, out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "handback",
		Short: "Ready the clusters for CAPZ to run them again, leaving Azure as it is",
		Long: "Pauses the clusters, stops capaz, stores its defaults in the specs " +
			"and removes what CAPZ would trip over.\n" +
			"It ends by saying how to install CAPZ. Without --apply it only lists the steps. " +
			"After a stop or an interruption, run it again.",
		Example: "  capaz handback\n  capaz handback --apply",
	}
	var options handback.Options
	command.Flags().BoolVar(&options.IgnoreUnfinished, "ignore-unfinished", false,
		"Leave creations, updates and deletions that are under way for CAPZ to finish")
	run := func(ctx context.Context, session *migrate.Session) (migrate.Report, error) {
		return handback.Run(ctx, session, options)
	}
	return migrationCommand(command, kube, out, &options.BackupFile, run)
}
