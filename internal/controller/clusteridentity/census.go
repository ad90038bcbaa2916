package clusteridentity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// census is who uses an identity.
type census struct {
	users []user
	// unread are the kinds that have a finalizer on the identity, and whose objects cannot be read.
	unread []unreadKind
}

type user struct {
	client.Object
	kind userKind
}

type unreadKind struct {
	userKind
	cause error
}

func (c census) empty() bool { return len(c.users)+len(c.unread) == 0 }

// String names the users, or else says why they are unknown.
func (c census) String() string {
	if len(c.users) == 0 && len(c.unread) > 0 {
		return c.unread[0].cause.Error()
	}
	names := make([]string, len(c.users))
	for i, u := range c.users {
		names[i] = fmt.Sprintf("%s %s", u.kind.Name, client.ObjectKeyFromObject(u))
	}
	return "delete these, or give their cluster another identityRef: " + text.Few(names)
}

// count finds the identity's users. An object in a namespace that the identity does not allow is
// none, or anyone could keep any identity from being deleted.
func (p *pass) count(ctx context.Context, list lister) (census, error) {
	var c census
	allowed := map[string]bool{}
	for _, kind := range p.userKinds {
		objects, err := list(ctx, p.env.Gate, kind, p.key)
		if unavailable, ok := errors.AsType[*gate.UnavailableError](err); ok {
			if slices.ContainsFunc(p.identity.Finalizers, kind.owns) && !p.isGone(ctx, unavailable) {
				c.unread = append(c.unread, unreadKind{kind, err})
				p.lookAgainIn(p.env.Pace.Lag())
			}
		} else if err != nil {
			return census{}, err
		}
		for _, obj := range objects {
			namespace := obj.GetNamespace()
			if _, asked := allowed[namespace]; !asked {
				if allowed[namespace], err = p.env.Identities.Allows(ctx, p.identity, namespace); err != nil {
					return census{}, err
				}
			}
			if allowed[namespace] {
				c.users = append(c.users, user{obj, kind})
			}
		}
	}
	return c, nil
}

// isGone reports whether a kind's CRD is known not to exist. A kind is also absent when its objects
// are served only at versions that this release cannot read.
func (p *pass) isGone(ctx context.Context, unavailable *gate.UnavailableError) bool {
	if unavailable.State != gate.Absent {
		return false
	}
	gone, _ := p.env.Gate.Removing(ctx, unavailable.Kind, time.Time{}) // without an answer, it is not
	return gone
}
