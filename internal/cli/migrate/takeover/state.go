package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// reconciled are the kinds whose objects both managers reconcile. A pool's instances follow their pool.
var reconciled = kinds.Select(func(info kinds.Info) bool {
	return info.Owner != nil && info.Kind != kinds.AzureMachinePoolMachine
})

// state is the management cluster as it is between two steps.
type state struct {
	// manager is nil if there is none. Any other managers are a reason to stop.
	manager       *installation.Manager
	otherManagers []installation.Manager
	// leftovers are what CAPZ and its ASO installed, except CRDs.
	leftovers []installation.Leftover

	// clusters are the Clusters on Azure.
	clusters []*object
	// objects are those of the reconciled kinds.
	objects    []*object
	identities []*object

	asoState
}

func (t *takeover) readState(ctx context.Context) (*state, error) {
	s := &state{}
	if err := t.readInstallation(ctx, s); err != nil {
		return nil, err
	}
	if err := t.readClusters(ctx, s); err != nil {
		return nil, err
	}
	if err := t.readASO(ctx, s); err != nil {
		return nil, err
	}
	return s, nil
}

func (t *takeover) readInstallation(ctx context.Context, s *state) error {
	managers, err := installation.Managers(ctx, t.Client, "")
	if err != nil {
		return fmt.Errorf("finding the manager: %w", err)
	}
	managers = slices.DeleteFunc(managers, installation.Manager.Observes)
	if len(managers) > 0 {
		s.manager = &managers[0]
		s.otherManagers = managers[1:]
	}
	components, err := installation.Components(ctx, t.Client)
	if err != nil {
		return fmt.Errorf("finding what CAPZ installed: %w", err)
	}
	secrets, err := installation.Secrets(ctx, t.Client, "")
	if err != nil {
		return fmt.Errorf("finding the Secrets of CAPZ and ASO: %w", err)
	}
	s.leftovers = slices.Concat(components, slices.DeleteFunc(secrets, s.capazMounts))
	if t.crds == nil {
		t.crds, err = t.findCRDs(ctx)
	}
	return err
}

func (t *takeover) readClusters(ctx context.Context, s *state) (err error) {
	for _, kind := range reconciled {
		objects, err := t.List(ctx, infrav1.GroupVersion.WithKind(kind.Name))
		if err != nil {
			return err
		}
		s.objects = append(s.objects, objects...)
	}
	s.identities, err = t.List(ctx, infrav1.GroupVersion.WithKind(infrav1.AzureClusterIdentityKind))
	if err != nil {
		return err
	}
	clusters, err := t.Clusters(ctx)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		infrastructure := jsondoc.String(cluster.Object, "spec.infrastructureRef.kind")
		if kinds.IsOurs(infrastructure) || len(s.membersOf(cluster)) > 0 {
			s.clusters = append(s.clusters, cluster)
		}
	}
	return nil
}

// managerList returns the manager as a list, which is empty if there is none.
func (s *state) managerList() []installation.Manager {
	if s.manager == nil {
		return nil
	}
	return []installation.Manager{*s.manager}
}

// namespace returns the manager's namespace, or the default one.
func (s *state) namespace() string {
	if s.manager == nil {
		return installation.Namespace
	}
	return s.manager.Namespace
}

func (s *state) hasCAPZ() bool  { return s.manager != nil && s.manager.Product() == installation.CAPZ }
func (s *state) hasCapaz() bool { return s.manager != nil && s.manager.Product() == installation.Capaz }

// runsCAPZ reports whether CAPZ is meant to be running.
func (s *state) runsCAPZ() bool { return s.hasCAPZ() && s.manager.ScaledUp() }

// handingOver is true until capaz is installed and every ASO object of CAPZ's is detached.
func (s *state) handingOver() bool { return !s.hasCapaz() || len(s.attached) > 0 }

func (s *state) capazMounts(secret installation.Leftover) bool {
	return s.hasCapaz() && s.manager.Mounts(client.ObjectKeyFromObject(secret))
}

func (s *state) leftoversOf(product installation.Product) []installation.Leftover {
	return slices.DeleteFunc(slices.Clone(s.leftovers), func(l installation.Leftover) bool { return l.Of != product })
}

// webhooksOf returns the webhook configurations of a product, which refuse writes while it is down.
func (s *state) webhooksOf(product installation.Product) []installation.Leftover {
	return slices.DeleteFunc(s.leftoversOf(product), func(l installation.Leftover) bool {
		return !strings.HasSuffix(l.Kind, "WebhookConfiguration")
	})
}

func (s *state) membersOf(cluster *object) []*object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(obj *object) bool {
		return obj.GetNamespace() != cluster.GetNamespace() || capi.ClusterName(obj) != cluster.GetName()
	})
}

// paused reports whether an object or its Cluster is paused.
func (s *state) paused(obj *object) bool {
	cluster := find(s.clusters, "Cluster", obj.GetNamespace(), capi.ClusterName(obj))
	return capi.Annotated(obj, capi.PausedAnnotation) || cluster != nil && migrate.Paused(cluster)
}
