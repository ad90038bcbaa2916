package clusteridentity

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// manages reports whether a finalizer on the identity is this controller's to add and remove.
func (r *reconciler) manages(finalizer string) bool {
	return slices.ContainsFunc(r.userKinds, func(k userKind) bool { return k.owns(finalizer) })
}

// holders are the users for whom the identity must stay.
func (p *pass) holders(ctx context.Context) (census, error) {
	switch {
	case capi.Annotated(p.identity, capi.DeleteForMoveAnnotation):
		return census{}, nil
	case !p.deleted():
		return p.count(ctx, listCached)
	case !slices.ContainsFunc(p.identity.Finalizers, p.manages):
		return census{}, nil
	}

	p.lookAgainIn(p.env.Pace.Lag())
	removing := p.crdIsBeingDeleted(ctx)
	// Letting go of a deleted identity cannot be undone, so the cache does not have the last word.
	for _, list := range []lister{listCached, listLive} {
		c, err := p.count(ctx, list)
		if removing {
			c = census{users: slices.DeleteFunc(c.users, func(u user) bool { return !u.deletingInAzure() })}
		}
		if err != nil || !c.empty() {
			return c, err
		}
	}
	return census{}, nil
}

// crdIsBeingDeleted is false while the answer is unknown.
func (p *pass) crdIsBeingDeleted(ctx context.Context) bool {
	removing, err := p.env.Gate.Removing(ctx, kinds.AzureClusterIdentity, p.identity.DeletionTimestamp.Time)
	if tooSoon, ok := errors.AsType[*gate.TooSoonError](err); ok {
		p.lookAgainIn(tooSoon.Wait)
	}
	return removing
}

func (u user) deletingInAzure() bool {
	r, _ := record.Read(u) // an unreadable record is an empty one
	return r.Deleting()
}

// finalizersFor is the identity's finalizers, with ours matched to its holders.
func (p *pass) finalizersFor(holders census) []string {
	missing := map[string]bool{}
	for _, u := range holders.users {
		missing[u.kind.finalizerOf(u)] = true
	}
	var finalizers []string
	for _, f := range p.identity.Finalizers {
		if missing[f] || !p.manages(f) || slices.ContainsFunc(holders.unread, func(k unreadKind) bool { return k.owns(f) }) {
			finalizers = append(finalizers, f)
			delete(missing, f)
		}
	}
	if p.deleted() && len(missing) > 0 {
		// A deleted object takes no new finalizer, so those that it has must stand in.
		return p.identity.Finalizers
	}
	return append(finalizers, slices.Sorted(maps.Keys(missing))...)
}
