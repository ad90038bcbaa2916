package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate/rescue"
)

func rescueCommand(kube *kubeFlags, out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "rescue NAMESPACE",
		Short: "End the stuck deletion of the manager's namespace, and bring back what held it",
		Long: "Saves the credentials and objects that hold a deleted namespace whose manager has gone, lets the " +
			"namespace go, and creates it again with them. It changes nothing in Azure.\n" +
			"Without --apply it only lists the steps. After a stop or an interruption, run it again.",
		Example: "  capaz rescue capz-system\n  capaz rescue capz-system --apply",
	}
	var namespace, backup string
	command.Flags().StringVar(&backup, "backup", "",
		"File that keeps the objects meanwhile, Secrets included. Default: capaz-rescue-NAMESPACE.yaml")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 || kube.namespace() != "" {
			return errors.New("name one namespace, as an argument and not with --namespace")
		}
		if namespace = args[0]; len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q is not the name of a namespace", namespace)
		}
		return nil
	}
	return steppedCommand(command, kube, out, func(ctx context.Context, s *migrate.Session) (migrate.Report, error) {
		return rescue.Run(ctx, s, namespace, cmp.Or(backup, "capaz-rescue-"+namespace+".yaml"))
	})
}
