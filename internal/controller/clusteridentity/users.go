package clusteridentity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// users are the objects that use an identity.
type users struct {
	known []user
	// unread are the kinds that have a finalizer on the identity, and whose objects cannot be read.
	unread []unreadKind
}

type user struct {
	object client.Object
	kind   userKind
}

type unreadKind struct {
	kind  userKind
	cause error
}

func (u users) empty() bool { return len(u.known)+len(u.unread) == 0 }

func (u users) objects() []client.Object {
	objects := make([]client.Object, len(u.known))
	for i, one := range u.known {
		objects[i] = one.object
	}
	return objects
}

// String names the users, or else says why they are unknown.
func (u users) String() string {
	if len(u.known) == 0 && len(u.unread) > 0 {
		return u.unread[0].cause.Error()
	}
	names := make([]string, len(u.known))
	for i, one := range u.known {
		names[i] = fmt.Sprintf("%s %s", one.kind.kind.Name, client.ObjectKeyFromObject(one.object))
	}
	return "delete these, or give their cluster another identityRef: " + text.Few(names)
}

// findUsers leaves out objects in namespaces that the identity does not allow. Otherwise anyone could keep any identity
// from being deleted.
func (s *syncer) findUsers(ctx context.Context, list lister) (users, error) {
	var found users
	allowed := map[string]bool{}
	for _, kind := range s.userKinds {
		objects, err := list(ctx, s.kube.Cache, kind, s.request.Key())
		if unavailable, ok := errors.AsType[*gate.UnavailableError](err); ok {
			if slices.ContainsFunc(s.identity.Finalizers, kind.owns) && !s.crdIsGone(ctx, unavailable) {
				found.unread = append(found.unread, unreadKind{kind, err})
				s.request.RequeueWithin(s.kube.Pace.Lag())
			}
		} else if err != nil {
			return users{}, err
		}
		for _, obj := range objects {
			namespace := obj.GetNamespace()
			if _, asked := allowed[namespace]; !asked {
				if allowed[namespace], err = s.identities.Allows(ctx, s.identity, namespace); err != nil {
					return users{}, err
				}
			}
			if allowed[namespace] {
				found.known = append(found.known, user{obj, kind})
			}
		}
	}
	return found, nil
}

// crdIsGone reports whether a kind's CRD is known not to exist. A kind is also absent when its objects are served only
// at versions that this release cannot read.
func (s *syncer) crdIsGone(ctx context.Context, unavailable *gate.UnavailableError) bool {
	if unavailable.State != gate.Absent {
		return false
	}
	gone, _ := s.kube.Cache.Removing(ctx, unavailable.Kind.Object, time.Time{}) // without an answer, it is not known
	return gone
}
