package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/internal/version"
)

type versions struct {
	Client string `json:"client"`
	// Managers is nil if they were not looked for, or the search failed.
	Managers []doctor.Manager `json:"managers,omitzero"`
}

func versionCommand(kube *kubeFlags, out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of this tool and of the running manager",
		Args:  cobra.NoArgs,
	}
	clientOnly := command.Flags().Bool("client", false, "Print only this tool's version, which needs no cluster")
	address := newManagerURL(command.Flags())
	command.MarkFlagsMutuallyExclusive("client", managerURLFlag)

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		found := versions{Client: version.String()}
		if *clientOnly {
			return out.print(found, found.writeText)
		}
		found.Managers, err = findManagers(command.Context(), kube, address.url)
		if err != nil {
			return errors.Join(err, out.print(found, found.writeText))
		}
		lacksVersion := func(m doctor.Manager) bool { return m.Version == "" }
		needsAttention := len(found.Managers) == 0 || slices.ContainsFunc(found.Managers, lacksVersion)
		return out.report(found, found.writeText, needsAttention)
	}
	return command
}

func findManagers(ctx context.Context, kube *kubeFlags, address *url.URL) ([]doctor.Manager, error) {
	if address != nil {
		m := doctor.ManagerAt(ctx, address)
		if m.Problem != "" {
			return nil, fmt.Errorf("asking the manager at %s: %s", m.URL, m.Problem)
		}
		return []doctor.Manager{m}, nil
	}
	cluster, err := openCluster(ctx, kube)
	if err != nil {
		return nil, err
	}
	return cluster.Managers(ctx, kube.namespace())
}

func (v versions) writeText(w io.Writer) {
	fmt.Fprintln(w, "Client: ", v.Client)
	for _, m := range v.Managers {
		fmt.Fprintln(w, "Manager:", m)
	}
	if v.Managers != nil && len(v.Managers) == 0 {
		fmt.Fprintf(w, "Manager: none found. If it runs outside the cluster, name it with --%s.\n", managerURLFlag)
	}
}
