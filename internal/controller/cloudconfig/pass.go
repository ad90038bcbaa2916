package cloudconfig

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// reminder repeats the warning of a lasting problem before the API server drops it, after an hour.
const reminder = 45 * time.Minute

// pass is one reconcile of one template or machine.
type pass struct {
	*reconciler
	object  client.Object
	key     client.ObjectKey
	memory  *memory
	cluster *capi.Cluster
	// after is when to look again, or zero.
	after time.Duration
}

// findCluster reports whether the object belongs to a living, unpaused Cluster on an AzureCluster or,
// if it is a pool, on AKS.
func (p *pass) findCluster(ctx context.Context) (active bool, err error) {
	if p.cluster, err = p.env.ClusterOf(ctx, p.object); p.cluster == nil {
		return false, err
	}
	ref, group := p.cluster.Spec.InfrastructureRef, infrav1.GroupVersion.Group
	return (ref.Is(group, infrav1.AzureClusterKind) || p.kind == kinds.AzureMachinePool && ref.Is(group, infrav1.AzureManagedClusterKind)) &&
		p.cluster.DeletionTimestamp.IsZero() && !capi.Paused(p.object, p.cluster), nil
}

// open resolves the AzureCluster and its identity. Neither has to be ready.
func (p *pass) open(ctx context.Context) (*lifecycle.Infrastructure, *identity.Login, error) {
	infra, err := p.env.PoolInfrastructureOf(ctx, p.cluster)
	if err != nil {
		return nil, nil, err
	}
	cloud, err := arm.CloudNamed(infra.Place.Cloud)
	if err != nil {
		return nil, nil, err
	}
	login, err := p.env.Identities.Resolve(ctx, identity.Request{Identity: infra.Identity, User: p.key, Cloud: cloud, Secrets: p.secrets})
	return infra, login, err
}

// conclude tells of a job's problem in an event, since a template has no conditions and those of a
// machine are about its VM. It returns only what is unexpected.
func (p *pass) conclude(ctx context.Context, j job, err error) error {
	switch putOff := fair.PutOff(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		delete(p.memory.problems, j.failure)
		return nil
	case putOff != nil && !putOff.Hanging:
		p.lookAgainIn(p.env.Pace.Poll(putOff.Waited))
		return nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		p.lookAgainIn(min(p.env.Pace.Soon(), time.Second))
		return nil
	}

	halt, now := lifecycle.HaltOf(err), p.env.Clock.Now()
	known := p.memory.problems[j.failure]
	if known.message != halt.Message {
		known = problem{message: halt.Message, since: now}
	}
	expected := halt.Reason == infrav1.WaitingForClusterInfrastructureReason ||
		halt.Reason == infrav1.WaitingForCRDReason && halt.State == outcome.Waiting
	if !expected || halt.Reason == infrav1.WaitingForCRDReason {
		dryrun.Halting(ctx, err, halt)
	}
	if !expected && now.Sub(known.told) > reminder {
		known.told = now
		p.env.Events.Eventf(p.object, corev1.EventTypeWarning, halt.Reason, "%s: %s", j.failure, halt.Message)
	}
	p.memory.problems[j.failure] = known

	if halt.State == outcome.Failed {
		return err
	}
	p.lookAgainIn(cmp.Or(halt.After, p.env.Pace.Backoff(now.Sub(known.since))))
	return nil
}

func (p *pass) lookAgainIn(delay time.Duration) { p.after = min(cmp.Or(p.after, delay), delay) }
