package lifecycle

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// engineInTurn returns the engine for the login. While the subscription has no requests or no turn to spare, it
// postpones the reconcile instead, which frees the worker.
func (r *Request) engineInTurn(ctx context.Context) (*converge.Engine, error) {
	login := r.Login()
	subscription := r.Record.Place().Subscription
	// A report has no way to say "not yet", so a dry run goes on and waits for its requests.
	if !r.env.Kube.DryRun() {
		if backlog := login.Azure.Backlog(subscription); backlog != nil {
			r.postponed = true
			return nil, backlog
		}
	}
	if err := r.TakeTurn(ctx, login, subscription); err != nil {
		return nil, err
	}
	options := r.engineOptions(ctx)
	options.Azure = login.Azure
	return converge.New(options), nil
}

// OpenRouted is Open for an object whose resources have no place or identity in common. The caller signs in, takes a
// turn, and keeps the resources from moving. Route gives each resource its client.
func (r *Request) OpenRouted(
	ctx context.Context, policy graph.Policy, route func(arm.ID) *arm.Client,
) *converge.Engine {
	if r.Cluster != nil {
		r.Record.SetPlace(r.Cluster.Name, r.Record.Place())
	}
	options := r.engineOptions(ctx)
	options.Policy = policy
	options.Route = route
	return converge.New(options)
}

func (r *Request) engineOptions(ctx context.Context) converge.Options {
	policy, _ := claims.PolicyOf(r.object) // a misspelt one has halted the reconcile
	options := converge.Options{
		Owner:  OwnerOf(r.kind.Kind, r.object, r.Record.Cluster()),
		Groups: groupPolicyOf(policy),
		Writer: r.env.Writer(ctx),
		Record: r.Record,
		Store:  r,
		Claims: r.Claims(),
		Memory: &r.memory.engine,
		Clock:  r.env.Kube.Clock,
		Pace:   r.env.Kube.Pace,
	}
	if r.Record.Provisioned() && r.atRest() {
		options.ListedSince = r.memory.reconciled
	}
	return options
}

// OwnerOf is the owner that the tags on an object's resources name.
func OwnerOf(kind *gate.Kind, obj metav1.Object, cluster string) ownership.Owner {
	owner := ownership.Owner{Namespace: obj.GetNamespace(), Cluster: cluster, Kind: kind.Name}
	if kinds.Of(kind).Member {
		owner.Member = obj.GetName()
	}
	return owner
}
