package cloudconfig

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// reminder is when the warning of a lasting problem is repeated. The API server drops an event after an hour.
const reminder = 45 * time.Minute

// job is something to do for an object. Its failure does not hold up the object's other jobs.
type job struct {
	// failure begins the warning that tells of a problem.
	failure string
	run     func(context.Context, *syncer) error
}

// memory is what is kept of an object between reconciles.
type memory struct {
	// problems are by the job's failure.
	problems        map[string]problem
	managedIdentity managedIdentity
}

type problem struct {
	message       string
	since, warned time.Time
}

// syncer is one reconcile of one template, machine or pool.
type syncer struct {
	env     *lifecycle.Env
	request *reconcile.Request
	kind    *gate.Kind
	object  client.Object
	memory  *memory
	cluster *capi.Cluster
}

func (s *syncer) sync(ctx context.Context, jobs []job) (err error) {
	s.cluster, err = gather.Cluster(ctx, s.env.Kube.Cache, s.object)
	if s.cluster == nil || !s.clusterIsActive() {
		return err
	}
	for _, j := range jobs {
		err = errors.Join(err, s.report(ctx, j, j.run(ctx, s)))
	}
	return err
}

// clusterIsActive reports whether the Cluster is neither deleted nor paused, and is on an AzureCluster or, for a pool,
// on AKS.
func (s *syncer) clusterIsActive() bool {
	ref := s.cluster.Spec.InfrastructureRef
	group := infrav1.GroupVersion.Group
	ours := ref.Is(group, infrav1.AzureClusterKind) ||
		s.kind == kinds.AzureMachinePool && ref.Is(group, infrav1.AzureManagedClusterKind)
	return ours && s.cluster.DeletionTimestamp.IsZero() && !capi.Paused(s.object, s.cluster)
}

// signIn resolves the cluster's infrastructure and its identity. The infrastructure need not be ready.
func (s *syncer) signIn(ctx context.Context) (*gather.Infrastructure, *identity.Login, error) {
	infra, err := s.env.Gather.PoolInfrastructure(ctx, s.cluster)
	if err != nil {
		return nil, nil, err
	}
	cloud, err := arm.CloudNamed(infra.Target.Place.Cloud)
	if err != nil {
		return nil, nil, err
	}
	login, err := s.env.Identities.Resolve(ctx, identity.Request{
		Identity: infra.Target.Identity,
		User:     s.request.Key(),
		Cloud:    cloud,
		Secrets:  s.request.Secrets,
	})
	return infra, login, err
}

// report tells of a job's problem in an event, because a template has no conditions and those of a machine are about
// its VM. It returns only what is unexpected.
func (s *syncer) report(ctx context.Context, j job, err error) error {
	kube := s.env.Kube
	switch postponed := fair.AsPostponed(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		delete(s.memory.problems, j.failure)
		return nil
	case postponed != nil && !postponed.Hanging:
		s.request.RequeueWithin(kube.Pace.Poll(postponed.Waited))
		return nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		s.request.RequeueWithin(kube.Pace.AfterConflict())
		return nil
	}

	halt := reconcile.HaltOf(err)
	now := kube.Clock.Now()
	known := s.memory.problems[j.failure]
	if known.message != halt.Message {
		known = problem{message: halt.Message, since: now}
	}
	awaitsCluster := halt.Reason == infrav1.WaitingForClusterInfrastructureReason
	if !awaitsCluster {
		s.request.NoteHalt(err)
	}
	if !awaitsCluster && !reconcile.AwaitsCache(halt) && now.Sub(known.warned) > reminder {
		known.warned = now
		kube.Events.Eventf(s.object, corev1.EventTypeWarning, halt.Reason, "%s: %s", j.failure, halt.Message)
	}
	if s.memory.problems == nil {
		s.memory.problems = map[string]problem{}
	}
	s.memory.problems[j.failure] = known

	if halt.State == outcome.Failed {
		return err
	}
	s.request.RequeueWithin(cmp.Or(halt.After, kube.Pace.Backoff(now.Sub(known.since))))
	return nil
}
