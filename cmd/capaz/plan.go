package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/live"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/offline"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/version"
)

// planFlags are the flags of the command plan.
type planFlags struct {
	kube *kubeFlags
	out  *output

	source       manifest.Source
	gates        features.Flag
	subscription string
	zones        []string

	live    bool
	apply   live.ApplyOptions
	timeout time.Duration
}

func planCommand(kube *kubeFlags, out *output) *cobra.Command {
	p := &planFlags{kube: kube, out: out, gates: features.Flag{}, source: manifest.Source{Stdin: os.Stdin}}
	command := &cobra.Command{
		Use:   "plan",
		Short: "Show what would be created, changed or deleted, and write nothing",
		Long: "With -f, shows the Azure resources that a manifest would create. " +
			"That needs no cluster and no credentials.\n" +
			"Without -f, runs the controllers once against the cluster and Azure, " +
			"and shows what they would write.\n\n" +
			"Exits with 3 if a manifest has a problem or, given a cluster, if anything would be written or is halted.",
		Example: "  capaz plan -f cluster.yaml\n  capaz plan -n team-a\n  capaz plan --live -f edited.yaml",
		Args:    p.validate,
		RunE: func(command *cobra.Command, _ []string) error {
			if p.isOffline() {
				return p.runOffline()
			}
			return p.runLive(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&p.source.Paths, "filename", "f", nil,
		"File or folder of manifests, or - for standard input; may be repeated")
	flags.BoolVarP(&p.source.Recursive, "recursive", "R", false, "Read the subfolders of a folder too")
	flags.BoolVar(&p.live, "live", false, "With -f, plan for the cluster as it would be once the manifest is applied")
	flags.BoolVar(&p.apply.ServerSide, "server-side", false,
		"With --live, apply as kubectl apply --server-side --force-conflicts would")
	flags.StringVar(&p.apply.FieldManager, "field-manager", "kubectl",
		"With --server-side, who applies the manifest, such as kustomize-controller")
	flags.Var(p.gates, "feature-gates", "The manager's feature gates, as Name=true,Name=false")
	flags.StringVar(&p.subscription, "subscription", "",
		"The manager's AZURE_SUBSCRIPTION_ID, for specs that name no subscription")
	flags.StringSliceVar(&p.zones, "zones", []string{"1", "2", "3"},
		`Availability zones to assume of a region when there is no Azure to ask; "" for none`)
	flags.DurationVar(&p.timeout, "timeout", 15*time.Minute, "How long to wait for the cluster and Azure")
	return command
}

func (p *planFlags) isOffline() bool { return len(p.source.Paths) > 0 && !p.live }

func (p *planFlags) validate(command *cobra.Command, args []string) error {
	switch given := command.Flags().Changed; {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q: give each file its own -f", args[0])
	case p.apply.ServerSide && (!p.live || len(p.source.Paths) == 0):
		return errors.New("--server-side needs --live and -f")
	case given("field-manager") && !p.apply.ServerSide:
		return errors.New("--field-manager needs --server-side")
	case given("zones") && !p.isOffline():
		return errors.New("--zones is only for -f without --live: given a cluster, Azure is asked")
	case p.timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	return nil
}

func (p *planFlags) runOffline() error {
	p.source.Namespace = cmp.Or(p.kube.namespace(), "default")
	set, err := p.source.Read()
	if err != nil {
		return err
	}
	options := offline.Options{Features: p.gates.Gates(), Subscription: p.subscription, Zones: p.zones}
	result := offline.Of(set, options)
	return p.out.report(result, result.Print, result.Refused())
}

func (p *planFlags) runLive(ctx context.Context) error {
	config, err := p.kube.connect(ctx)
	if errors.Is(err, errNoCluster) && !p.live {
		return fmt.Errorf("%w, or plan a manifest with -f", err)
	}
	if err != nil {
		return err
	}
	errTimeout := fmt.Errorf("the plan took longer than --timeout=%s", p.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, errTimeout)
	defer cancel()
	planner, err := live.Connect(config)
	if err != nil {
		return err
	}
	if len(p.source.Paths) > 0 {
		if err := p.applyManifest(ctx, planner); err != nil {
			return err
		}
	} else if namespace := p.kube.namespace(); namespace != "" {
		planner.Namespaces = []string{namespace}
	}

	planner.Options.Version = version.String()
	planner.Options.DefaultSubscription = p.subscription
	planner.Options.OperatorCredential = live.UserCredential(func(name string) {
		fmt.Fprintf(os.Stderr, "Signing in as %s for identities that work only in the manager's pod.\n", name)
	})
	fmt.Fprintln(os.Stderr, planner.UseManagerSettings(ctx, p.gates)+".")
	result, err := planner.Run(ctx)
	if err != nil {
		return err
	}
	return p.out.report(result, result.Print, result.NeedsAttention())
}

func (p *planFlags) applyManifest(ctx context.Context, planner *live.Planner) error {
	// Objects that name no namespace go where kubectl would put them.
	namespace, _, err := p.kube.loader().Namespace()
	if err != nil {
		return err
	}
	p.source.Namespace = namespace
	set, err := p.source.Read()
	if err != nil {
		return err
	}
	return planner.Apply(ctx, set, p.apply)
}
