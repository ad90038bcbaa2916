package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
)

func doctorCommand(kube *kubeFlags, out *output) *cobra.Command {
	checks := strings.Join(doctor.Checks(), ", ")
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with a management cluster, and say how to mend it",
		Long: "Examines a management cluster and gives a remedy for each finding. It changes nothing.\n" +
			"It exits with 3 if there is an error or a warning, or if a check could not be made.\n\n" +
			"Checks: " + checks + ".",
	}
	flags := command.Flags()
	address := newManagerURL(flags)
	skip := flags.StringSlice("skip", nil, "Checks to leave out")
	all := flags.Bool("all", false, "List every finding in the text, as JSON always does")
	allNamespaces := flags.BoolP("all-namespaces", "A", false, "Examine all namespaces, as without --namespace")

	command.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		for _, name := range *skip {
			if !slices.Contains(doctor.Checks(), name) {
				return fmt.Errorf("--skip names %q, which is no check; choose from %s", name, checks)
			}
		}
		return nil
	})
	command.RunE = func(command *cobra.Command, _ []string) error {
		options := doctor.Options{ManagerURL: address.url, Skip: *skip}
		if !*allNamespaces {
			options.Namespace = kube.namespace()
		}
		cluster, err := openCluster(command.Context(), kube)
		if err != nil {
			return err
		}
		report, err := cluster.Examine(command.Context(), options)
		if err != nil {
			return err
		}
		return out.report(report, func(w io.Writer) { report.Print(w, *all) }, report.NeedsAttention())
	}
	return command
}

func openCluster(ctx context.Context, kube *kubeFlags) (*doctor.Cluster, error) {
	config, err := kube.connect(ctx)
	if err != nil {
		return nil, err
	}
	return doctor.Connect(config)
}
