// Package converge is the engine: it makes Azure match a graph of resources, or deletes them.
//
// In each reconcile an Engine reads, decides, and starts what can be started. It never waits for an operation, and
// returns when to requeue instead. It saves the record before it writes to Azure, and bases every write on a read of
// the same reconcile, so it can be stopped after any request.
//
// To follow a creation or an update, read apply.go, decide.go and write.go. To follow a deletion, read delete.go,
// guard.go and remove.go. Three packages help: diff compares, ownership says whose a resource
// is, and rules has what is particular to a type.
package converge

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/backoff"
)

// Options are what an Engine is built from.
type Options struct {
	Owner  ownership.Owner
	Policy graph.Policy
	// Groups says when a resource group that has left the graph is deleted. Delete takes a policy of its own.
	Groups GroupPolicy

	// Azure is the client for all resources, unless Route is set.
	Azure *arm.Client
	// Route, if set, returns the client for a resource, with the right API version. It is called concurrently.
	Route func(arm.ID) *arm.Client
	// Writer is a Sender, or a Recorder for a dry run.
	Writer Writer
	// ListedSince, unless zero, lets shared lists that were begun after it stand in for reads, as long as they show
	// nothing to do. It must not be before the end of the object's last reconcile.
	ListedSince time.Time

	Record *record.Record
	Store  Store
	Claims Claims
	Memory *Memory

	Clock clock.PassiveClock
	Pace  backoff.Pace
}

// Store keeps what the engine needs in Kubernetes.
type Store interface {
	// SaveRecord stores the record if it has changed. Nothing is written to Azure until it has succeeded.
	SaveRecord(context.Context) error
	// ClusterKey returns the key that protects hashes. It is called only if the plan has a secret, or once had one.
	ClusterKey(context.Context) (record.Key, error)
}

// Engine works on the resources of one object, during one reconcile. Its last call is to Apply or Delete, or to
// the methods for actions. It is not safe for concurrent use.
type Engine struct {
	view

	policy graph.Policy
	groups GroupPolicy
	timer  timer

	store   Store
	writer  Writer
	actions *actions
}

// view is what is known of an object's resources. It has no means to write to Azure.
type view struct {
	record     *record.Record
	reads      *reads
	operations *operations
	inspector  inspector
	judge      *ownership.Judge
}

// New returns an Engine. It sends no request.
func New(o Options) *Engine {
	o.Memory.initialize()
	timer := timer{clock: o.Clock, pace: o.Pace}
	reads := newReads(o, timer)
	judge := ownership.NewJudge(o.Owner, o.Policy, o.Record, reads)
	return &Engine{
		view: view{
			record:     o.Record,
			reads:      reads,
			operations: newOperations(&o.Memory.operations, timer, reads, o.Record),
			inspector:  inspector{reads: reads, judge: judge, claims: o.Claims, adoptAll: o.Policy.AdoptAll},
			judge:      judge,
		},
		policy:  o.Policy,
		groups:  o.Groups,
		timer:   timer,
		store:   o.Store,
		writer:  o.Writer,
		actions: &actions{memory: &o.Memory.actions, timer: timer},
	}
}

// begin polls the operations that are due. Only its first call does anything.
func (e *Engine) begin(ctx context.Context) error {
	if e.reads.begun() {
		return nil
	}
	e.reads.begin(e.operations.anyRunning())
	return e.operations.poll(ctx)
}

// end turns what Apply or Delete has come to into its result.
func (e *Engine) end(result Result, err error) Result {
	if err != nil {
		result = Result{Err: err}
	}
	result.Observed = e.observed()
	e.reads.end(e.operations.anyRunning())
	return result
}
