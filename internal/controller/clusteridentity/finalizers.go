package clusteridentity

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// manages reports whether a finalizer on the identity is this controller's to add and remove.
func (s *syncer) manages(finalizer string) bool {
	return slices.ContainsFunc(s.userKinds, func(k userKind) bool { return k.owns(finalizer) })
}

// holders are the users for whom the identity must stay.
func (s *syncer) holders(ctx context.Context) (users, error) {
	switch {
	case capi.Annotated(s.identity, capi.DeleteForMoveAnnotation):
		return users{}, nil
	case !s.deleted():
		return s.findUsers(ctx, listCached)
	case !slices.ContainsFunc(s.identity.Finalizers, s.manages):
		return users{}, nil
	}

	crdIsDeleted := s.crdIsDeleted(ctx)
	// The release of a deleted identity cannot be undone, so the API server must confirm what the cache says.
	for _, list := range []lister{listCached, listLive} {
		found, err := s.findUsers(ctx, list)
		if crdIsDeleted {
			// Only a deletion that has begun in Azure may hold up the CRD's.
			found = users{known: slices.DeleteFunc(found.known, func(u user) bool { return !u.deletingInAzure() })}
		}
		if err != nil || !found.empty() {
			return found, err
		}
	}
	return users{}, nil
}

// crdIsDeleted is false while the answer is unknown.
func (s *syncer) crdIsDeleted(ctx context.Context) bool {
	removing, err := s.kube.Cache.Removing(ctx, s.identity, s.identity.DeletionTimestamp.Time)
	if tooSoon, ok := errors.AsType[*gate.TooSoonError](err); ok {
		s.request.RequeueWithin(tooSoon.Wait)
	}
	return removing
}

func (u user) deletingInAzure() bool {
	r, _ := record.Read(u.object) // one that cannot be read is empty
	return r.Deleting()
}

// finalizersFor returns the identity's finalizers, with ours matched to its holders.
func (s *syncer) finalizersFor(holders users) []string {
	missing := map[string]bool{}
	for _, u := range holders.known {
		missing[u.kind.finalizerOf(u.object)] = true
	}
	var finalizers []string
	for _, f := range s.identity.Finalizers {
		ofUnreadKind := slices.ContainsFunc(holders.unread, func(u unreadKind) bool { return u.kind.owns(f) })
		if missing[f] || !s.manages(f) || ofUnreadKind {
			finalizers = append(finalizers, f)
			delete(missing, f)
		}
	}
	if s.deleted() && len(missing) > 0 {
		// A deleted object takes no new finalizer, so those that it has must stay for the new holders.
		return s.identity.Finalizers
	}
	return append(finalizers, slices.Sorted(maps.Keys(missing))...)
}
