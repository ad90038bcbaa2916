package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate/takeover"
)

func turnbackCommand(kube *kubeFlags, out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "turnback",
		Short: "Undo a takeover that has not installed capaz yet",
		Long: "Starts CAPZ again, unpauses the clusters, waits until CAPZ has resumed them, " +
			"and only then lets ASO write to Azure again.\n" +
			"Without --apply it only lists the steps. After a stop or an interruption, run it again.",
		Example: "  capaz turnback\n  capaz turnback --apply",
	}
	var confirmed []string
	command.Flags().StringSliceVar(&confirmed, "confirm", nil,
		"Cluster/NAMESPACE/NAME of a Cluster that is not to be waited for")
	run := func(ctx context.Context, session *migrate.Session) (migrate.Report, error) {
		session.Command = "takeover" // The Clusters to unpause are those that a takeover has paused.
		return takeover.TurnBack(ctx, session, confirmed)
	}
	return migrationCommand(command, kube, out, nil, run)
}
