package manager

import (
	"cmp"
	"context"

	events "k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/keys"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

// Kubernetes is the management cluster that the controllers are built on.
type Kubernetes struct {
	// Cache reads custom resources.
	Cache kinds.Cache
	// Client writes, and reads built-in kinds without a cache.
	Client  client.Client
	Events  events.EventRecorder
	Secrets *secrets.Store
}

// newEnv builds what the controllers share. For a dry run, each way to write is replaced by one that records.
func newEnv(k Kubernetes, c clock.Clock, o Options) *lifecycle.Env {
	env := &lifecycle.Env{
		Kube: &reconcile.Kube{
			Cache:           k.Cache,
			Client:          k.Client,
			Events:          k.Events,
			Secrets:         k.Secrets,
			Clock:           c,
			Pace:            o.pace(),
			Namespace:       o.Namespace,
			WatchFilter:     o.WatchFilter,
			AssumedContract: o.AssumedContract,
		},
		Gather:     gather.New(k.Cache, o.DefaultSubscription, o.Features),
		Identities: newResolver(k, c, o),
		Features:   o.Features,
		SigningKey: keys.NewSigning(k.Client,
			cmp.Or(o.ManagerNamespace, o.Namespace, identity.DefaultManagerNamespace)).Key,
		Writer: func(context.Context) converge.Writer { return converge.Sender{} },
	}
	if o.DryRun != nil {
		env.Kube.Client = dryrun.Client(k.Client, k.Cache)
		env.Kube.Events = &events.FakeRecorder{} // with no channel, it drops them
		env.Kube.Report = dryrun.ReportOf
		env.Writer = dryrun.WriterOf
		env.SigningKey = func(context.Context) (record.Key, error) { return nil, nil }
	}
	return env
}

func newResolver(k Kubernetes, c clock.Clock, o Options) *identity.Resolver {
	options := identity.Options{
		Identities:    k.Cache,
		AllIdentities: allIdentities(k.Cache),
		Namespaces:    k.Client,
		Clock:         c,
		Connector: arm.NewConnector(arm.Options{
			Transport: o.Transport,
			Clock:     c,
			Version:   o.Version,
			ReadOnly:  o.DryRun != nil,
			Fence:     o.Fence,
		}),
		FederatedTokenFile: o.FederatedTokenFile,
		ConfineSecrets:     o.ConfineIdentitySecrets,
		CredentialDirs:     o.CredentialDirs,
		ManagerNamespace:   o.ManagerNamespace,
		SingleNamespace:    o.Namespace != "",
		OperatorCredential: o.OperatorCredential,
	}
	if o.DryRun == nil {
		options.Reservations = k.Client
	}
	return identity.NewResolver(options)
}

// allIdentities counts an identity that does not decode by the fields that do, because one tenant's broken object must
// not block the others.
func allIdentities(cache client.Reader) identity.Lister {
	return func(ctx context.Context) ([]infrav1.AzureClusterIdentity, error) {
		var list infrav1.AzureClusterIdentityList
		err := cache.List(ctx, &list, client.UnsafeDisableDeepCopy, gate.WithUndecodable)
		return list.Items, kinds.IgnoreAbsent(err)
	}
}
