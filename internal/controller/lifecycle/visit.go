package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Visit is one reconcile of one object. What steps change in Object's spec and status is stored
// when they return.
type Visit[T Object] struct {
	Object T
	// Cluster is nil only in a deletion.
	Cluster *capi.Cluster
	Record  *record.Record
	Secrets *secrets.Feed

	env       *Env
	kind      *gate.Kind
	finalizer string
	memory    *memory
	// signingKey is set with Record, and clusterKey when it is first needed.
	signingKey, clusterKey record.Key
	// stored is the object as the API server has it.
	stored T
	// paused is nil if the visit ended before that was known.
	paused  *bool
	recheck time.Duration
	// cloudChosen saves SignInAsASO from asking twice.
	cloudChosen bool
	// putOff is set if the visit ended before its first request, to keep within Azure's limits.
	putOff bool
	// inLine is set if it did so because too many other passes are waiting for Azure.
	inLine *fair.PutOffError
	// latest, unless zero, caps the delay before the next visit.
	latest time.Duration
}

func (r *reconciler[T]) visit(obj T) *Visit[T] {
	m := r.memories.of(obj)
	if m.generation != obj.GetGeneration() {
		m.generation = obj.GetGeneration()
		m.azure.Hurry()
	}
	m.beginVisit()
	restoreStatus(m.lost, obj)
	return &Visit[T]{Object: obj, Secrets: r.secrets, env: r.env, kind: r.Kind, finalizer: r.Finalizer, memory: m, stored: copyOf(obj)}
}

// leave ends a visit, and passes on the events that it has held back.
func (r *reconciler[T]) leave(v *Visit[T]) {
	if v.inLine == nil && !v.putOff { // a visit that saw nothing of Azure outdates no list, and answers no edit
		v.memory.visited, v.memory.version = r.env.Clock.Now(), v.Object.GetResourceVersion()
	}
	if v.memory.endVisit() {
		r.memories.wake(v.Key())
	}
}

// Key names the object.
func (v *Visit[T]) Key() client.ObjectKey { return client.ObjectKeyFromObject(v.Object) }

// Login is the identity with which Open or OpenToDelete has signed in.
func (v *Visit[T]) Login() *identity.Login { return v.memory.login }

// LookAgainWithin asks for the next visit no later than after d, however this one ends. Zero asks for nothing.
func (v *Visit[T]) LookAgainWithin(d time.Duration) { v.latest = sooner(v.latest, d) }

// sooner is the shorter of two delays, of which zero means never.
func sooner(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Open signs in at the place that the spec asks for, and pins it. If the record has another place
// and something of the object's is there, it halts: a rename is never a teardown.
func (v *Visit[T]) Open(ctx context.Context, place record.Place, id client.ObjectKey) (*converge.Pass, error) {
	moved := v.Record.Place().Moved(place)
	if v.Record.Cluster() != v.Cluster.Name {
		moved = fmt.Sprintf("the owning Cluster changed from %q to %q", v.Record.Cluster(), v.Cluster.Name)
	}
	if v.Record.Pinned() && moved != "" {
		if err := v.vacate(ctx, moved, id); err != nil {
			return nil, err
		}
	}
	if !v.Record.Pinned() {
		v.Record.Pin(v.Cluster.Name, place)
	}
	pass, err := v.signIn(ctx, id)
	return v.inTurn(ctx, pass, err)
}

// inTurn puts a pass off while its subscription has no requests or no turn to spare, which frees the worker.
func (v *Visit[T]) inTurn(ctx context.Context, pass *converge.Pass, err error) (*converge.Pass, error) {
	if err != nil || dryrun.Running(ctx) {
		return pass, err
	}
	if backlog := pass.Azure.Backlog(v.Record.Place().Subscription); backlog != nil {
		v.putOff = true
		return nil, backlog
	}
	if err := v.TakeTurn(ctx, v.Login(), v.Record.Place().Subscription); err != nil {
		return nil, err
	}
	return pass, nil
}

func (v *Visit[T]) vacate(ctx context.Context, moved string, id client.ObjectKey) error {
	if v.Record.Provisioned() {
		return placeChanged(moved)
	}
	if !v.Record.Empty() {
		pass, err := v.signIn(ctx, id)
		if pass, err = v.inTurn(ctx, pass, err); err != nil {
			return err
		}
		if vacant, err := pass.Vacant(ctx); err != nil {
			return err
		} else if !vacant {
			return placeChanged(moved)
		}
	}
	v.Record.Unpin()
	v.memory.azure = converge.Memory{}
	return nil
}

func placeChanged(what string) error {
	return outcome.Block(infrav1.PlaceChangedReason, "%s, but Azure resources cannot move; restore the old value, or create a new cluster", what)
}

// OpenToDelete signs in at the record's place with the first identity that can be used: one that
// the spec names, or else the one last used.
func (v *Visit[T]) OpenToDelete(ctx context.Context, named client.ObjectKey) (*converge.Pass, error) {
	pass, err := v.signInAsEither(ctx, named)
	return v.inTurn(ctx, pass, err)
}

// SignIn picks an identity as OpenToDelete does, for a caller that needs only the Login. It is never put off.
func (v *Visit[T]) SignIn(ctx context.Context, named client.ObjectKey) error {
	_, err := v.signInAsEither(ctx, named)
	return err
}

func (v *Visit[T]) signInAsEither(ctx context.Context, named client.ObjectKey) (*converge.Pass, error) {
	last := v.Record.Identity().Key()
	pass, err := v.signIn(ctx, cmp.Or(named, last))
	if err != nil && last != (client.ObjectKey{}) && last != cmp.Or(named, last) {
		if pass, err := v.signIn(ctx, last); err == nil {
			return pass, nil
		}
	}
	return pass, err
}

func (v *Visit[T]) signIn(ctx context.Context, id client.ObjectKey) (*converge.Pass, error) {
	cloud, err := arm.CloudNamed(v.Record.Place().Cloud)
	if err != nil {
		return nil, err
	}
	login, err := v.env.Identities.Resolve(ctx, identity.Request{Identity: id, User: v.Key(), Cloud: cloud, Secrets: v.Secrets})
	if err != nil {
		return nil, err
	}
	if v.memory.login != login {
		v.memory.login = login
		v.memory.azure.Hurry() // new credentials may be the remedy that was asked for
	}
	v.Record.SignedInAs(record.Ref(id))
	return v.pass(login.Azure), nil
}

func (v *Visit[T]) pass(azure *arm.Client) *converge.Pass {
	owner := converge.Owner{Namespace: v.Object.GetNamespace(), Cluster: v.Record.Cluster(), Kind: v.kind.Name}
	if relationOf(v.kind).member {
		owner.Member = v.Object.GetName()
	}
	policy, _ := claims.PolicyOf(v.Object) // a misspelt one has halted the visit
	pass := &converge.Pass{
		Azure: azure, Owner: owner, Record: v.Record, Save: v.save, Key: v.ClusterKey,
		Claims: v.claims(), Groups: groupPolicyOf(policy), Memory: &v.memory.azure, Clock: v.env.Clock, Pace: v.env.Pace,
	}
	if v.Record.Provisioned() && v.memory.atRest(v.stored) {
		pass.ListedSince = v.memory.visited
	}
	return pass
}

// readRecord leaves an empty record if it fails.
func (v *Visit[T]) readRecord(ctx context.Context) (err error) {
	v.Record = &record.Record{}
	if v.signingKey, err = v.env.SigningKey(ctx); err != nil {
		return err
	}
	v.Record, err = record.ReadSigned(v.Object, v.signingKey)
	return err
}

// save stores the record. The finalizer comes with it, so an object that never reached Azure has
// nothing to hold up its deletion.
func (v *Visit[T]) save(ctx context.Context) error {
	if err := record.WriteSigned(v.Object, v.Record, v.signingKey); err != nil {
		return err
	}
	v.Object.GetAnnotations()[capi.BlockMoveAnnotation] = "true"
	if v.Object.GetDeletionTimestamp().IsZero() {
		controllerutil.AddFinalizer(v.Object, v.finalizer)
	}
	return v.patch(ctx)
}

// letGo drops our claims on an object that is being deleted.
func (v *Visit[T]) letGo(ctx context.Context) error {
	if v.Object.GetDeletionTimestamp().IsZero() {
		return nil
	}
	controllerutil.RemoveFinalizer(v.Object, v.finalizer)
	return v.patch(ctx)
}
