package lifecycle

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
)

// Open signs in at the target, puts its place in the record, and returns the engine. If the record has another place
// and something of the object's is there, Open halts, so that a rename never destroys anything.
func (r *Request) Open(ctx context.Context, target gather.Target) (*converge.Engine, error) {
	moved := target.Paths.Moved(r.Record.Place(), target.Place)
	if r.Record.Cluster() != r.Cluster.Name {
		moved = fmt.Sprintf("the owning Cluster changed from %q to %q", r.Record.Cluster(), r.Cluster.Name)
	}
	if r.Record.HasPlace() && moved != "" {
		if err := r.leaveOldPlace(ctx, moved, target.Identity); err != nil {
			return nil, err
		}
	}
	if !r.Record.HasPlace() {
		r.Record.SetPlace(r.Cluster.Name, target.Place)
	}
	if err := r.signIn(ctx, target.Identity); err != nil {
		return nil, err
	}
	return r.engineInTurn(ctx)
}

// leaveOldPlace resets the record, or halts if anything was made at its place.
func (r *Request) leaveOldPlace(ctx context.Context, moved string, id client.ObjectKey) error {
	if r.Record.Provisioned() {
		return gather.CannotMove(moved)
	}
	if !r.Record.Empty() {
		if err := r.signIn(ctx, id); err != nil {
			return err
		}
		engine, err := r.engineInTurn(ctx)
		if err != nil {
			return err
		}
		vacant, err := engine.Vacant(ctx)
		if err != nil {
			return err
		}
		if !vacant {
			return gather.CannotMove(moved)
		}
	}
	r.Record.Reset()
	r.memory.engine = converge.Memory{}
	return nil
}

// OpenRecorded is Open at the record's place, for when the spec may be invalid. See SignInRecorded.
func (r *Request) OpenRecorded(ctx context.Context, named client.ObjectKey) (*converge.Engine, error) {
	if err := r.SignInRecorded(ctx, named); err != nil {
		return nil, err
	}
	return r.engineInTurn(ctx)
}

// SignInRecorded signs in with the named identity or, if that is empty or cannot be used, with the one that the record
// says was last used. It is never postponed.
func (r *Request) SignInRecorded(ctx context.Context, named client.ObjectKey) error {
	last := r.Record.Identity().Key()
	first := cmp.Or(named, last)
	err := r.signIn(ctx, first)
	if err != nil && last != (client.ObjectKey{}) && last != first && r.signIn(ctx, last) == nil {
		return nil
	}
	return err
}

func (r *Request) signIn(ctx context.Context, id client.ObjectKey) error {
	cloud, err := arm.CloudNamed(r.Record.Place().Cloud)
	if err != nil {
		return err
	}
	request := identity.Request{Identity: id, User: r.Kube.Key(), Cloud: cloud, Secrets: r.Kube.Secrets}
	login, err := r.env.Identities.Resolve(ctx, request)
	if err != nil {
		return err
	}
	r.UseLogin("", login)
	r.Record.SignedInAs(record.Ref(id))
	return nil
}

// Login is the identity with which the reconcile has signed in.
func (r *Request) Login() *identity.Login { return r.memory.logins[""] }

// UseLogin notes the login that a named credential has given. A new one ends all back-off, because it may be the remedy
// that was asked for.
func (r *Request) UseLogin(credential string, login *identity.Login) {
	if r.memory.logins[credential] == login {
		return
	}
	if r.memory.logins == nil {
		r.memory.logins = map[string]*identity.Login{}
	}
	r.memory.logins[credential] = login
	r.memory.engine.ResetBackoff()
}
