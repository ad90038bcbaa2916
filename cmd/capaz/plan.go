package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/live"
	"github.com/capaz-project/capaz/v2/internal/cli/plan/offline"
	"github.com/capaz-project/capaz/v2/internal/manager/features"
	"github.com/capaz-project/capaz/v2/internal/version"
)

// planner is the command line of plan.
type planner struct {
	kube *kubeFlags
	out  *output

	source       manifest.Source
	gates        features.Gates
	subscription string
	zones        []string

	live    bool
	applier live.Applier
	timeout time.Duration
}

func planCommand(kube *kubeFlags, out *output) *cobra.Command {
	p := &planner{kube: kube, out: out, gates: features.Gates{}, source: manifest.Source{Stdin: os.Stdin}}
	command := &cobra.Command{
		Use: "plan", Short: "Show what would be created, changed or deleted, and write nothing",
		Long: "With -f, shows the Azure resources that a manifest would create. That needs no cluster and no credentials.\n" +
			"Without -f, runs the controllers once against the cluster and Azure, and shows what they would write.\n\n" +
			"Exits with 3 if a manifest has a problem or, given a cluster, if anything would be written or is halted.",
		Example: "  capaz plan -f cluster.yaml\n  capaz plan -n team-a\n  capaz plan --live -f edited.yaml",
		Args:    p.validate,
		RunE: func(command *cobra.Command, _ []string) error {
			if p.isOffline() {
				return p.offline()
			}
			return p.online(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&p.source.Paths, "filename", "f", nil, "File or folder of manifests, or - for standard input; may be repeated")
	flags.BoolVarP(&p.source.Recursive, "recursive", "R", false, "Read the subfolders of a folder too")
	flags.BoolVar(&p.live, "live", false, "With -f, plan for the cluster as it would be once the manifest is applied")
	flags.BoolVar(&p.applier.ServerSide, "server-side", false, "With --live, apply as kubectl apply --server-side --force-conflicts would")
	flags.StringVar(&p.applier.FieldManager, "field-manager", "kubectl", "With --server-side, who applies the manifest, such as kustomize-controller")
	flags.Var(p.gates, "feature-gates", "The manager's feature gates, as Name=true,Name=false")
	flags.StringVar(&p.subscription, "subscription", "", "The manager's AZURE_SUBSCRIPTION_ID, for specs that name no subscription")
	flags.StringSliceVar(&p.zones, "zones", []string{"1", "2", "3"}, `Availability zones to assume of a region when there is no Azure to ask; "" for none`)
	flags.DurationVar(&p.timeout, "timeout", 15*time.Minute, "How long to wait for the cluster and Azure")
	return command
}

func (p *planner) isOffline() bool { return len(p.source.Paths) > 0 && !p.live }

func (p *planner) validate(command *cobra.Command, args []string) error {
	switch given := command.Flags().Changed; {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q: give each file its own -f", args[0])
	case p.applier.ServerSide && (!p.live || len(p.source.Paths) == 0):
		return errors.New("--server-side needs --live and -f")
	case given("field-manager") && !p.applier.ServerSide:
		return errors.New("--field-manager needs --server-side")
	case given("zones") && !p.isOffline():
		return errors.New("--zones is only for -f without --live: given a cluster, Azure is asked")
	case p.timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	return nil
}

func (p *planner) offline() error {
	p.source.Namespace = cmp.Or(p.kube.namespace(), "default")
	set, err := p.source.Read()
	if err != nil {
		return err
	}
	result := offline.Of(set, offline.Options{Features: p.gates.Features(), Subscription: p.subscription, Zones: p.zones})
	return p.conclude(result, result.Print, result.Refused())
}

func (p *planner) online(ctx context.Context) error {
	config, err := p.kube.connect(ctx)
	if errors.Is(err, errNoCluster) && !p.live {
		return fmt.Errorf("%w, or plan a manifest with -f", err)
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("the plan took longer than --timeout=%s", p.timeout))
	defer cancel()
	s, err := live.Connect(config)
	if err != nil {
		return err
	}
	if err := p.scope(ctx, s); err != nil {
		return err
	}

	var once sync.Once
	s.Options.Version, s.Options.DefaultSubscription = version.String(), p.subscription
	s.Options.StandIn = live.OwnSignIn(func(how string) {
		once.Do(func() {
			fmt.Fprintf(os.Stderr, "Signing in as %s for identities that work only in the manager's pod.\n", how)
		})
	})
	fmt.Fprintln(os.Stderr, s.Imitate(ctx, p.gates)+".")
	result, err := s.Run(ctx)
	if err != nil {
		return err
	}
	return p.conclude(result, result.Print, result.NeedsAttention())
}

func (p *planner) conclude(result any, text func(io.Writer), needsAttention bool) error {
	out := p.out
	if err := out.print(result, text); err != nil || !needsAttention {
		return err
	}
	return errAttention
}

// scope lays the manifest, if there is one, over the cluster.
func (p *planner) scope(ctx context.Context, s *live.Survey) (err error) {
	if len(p.source.Paths) == 0 {
		if namespace := p.kube.namespace(); namespace != "" {
			s.Namespaces = []string{namespace}
		}
		return nil
	}
	// Objects that name no namespace go where kubectl would put them.
	if p.source.Namespace, _, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(p.kube.rules, &p.kube.overrides).Namespace(); err != nil {
		return err
	}
	set, err := p.source.Read()
	if err != nil {
		return err
	}
	return s.Apply(ctx, set, p.applier)
}
