package lifecycle

import (
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
)

// Request is one reconcile of an object that has Azure resources.
type Request struct {
	// Kube sets conditions, reads Secrets and asks for a requeue.
	Kube *reconcile.Request
	// Cluster is nil only in a deletion.
	Cluster *capi.Cluster
	Record  *record.Record

	env    *Env
	kind   kinds.Info
	object conditions.Object
	memory *memory
	// signingKey is set with Record, and clusterKey when it is first needed.
	signingKey, clusterKey record.Key
	// recheck is when the engine wants an object that is ready to be reconciled again, or zero.
	recheck time.Duration
	// postponed is set if the reconcile was stopped before its first request to Azure, to keep within a limit.
	postponed bool
}

// memory is what is kept of an object between reconciles.
type memory struct {
	generation int64
	engine     converge.Memory
	// logins has the last login under each credential's name. An AzureClusterIdentity's is under the empty name.
	logins map[string]*identity.Login
	// reconciled is when the last reconcile ended, and version is how it left the object. Before the first, they are
	// the controller's start and empty.
	reconciled time.Time
	version    string

	reportedLeft []record.Left
}

func (r *Request) begin() {
	if r.memory.reconciled.IsZero() {
		r.memory.reconciled = r.Kube.ControllerStarted()
	}
	if r.memory.generation != r.object.GetGeneration() {
		r.memory.engine.ResetBackoff() // the edit may be the remedy that was asked for
	}
}

func (r *Request) end() {
	if r.env.Kube.DryRun() {
		*r.memory = memory{} // it would be of writes that were never made
		return
	}
	r.memory.generation = r.object.GetGeneration()
	// A postponed reconcile has read nothing from Azure. Earlier shared lists stay usable, and an edit still needs
	// fresh reads.
	if !r.postponed {
		r.memory.reconciled = r.env.Kube.Clock.Now()
		r.memory.version = r.object.GetResourceVersion()
	}
}

func (r *Request) deleted() bool { return !r.object.GetDeletionTimestamp().IsZero() }

// stored is the object as the API server has it.
func (r *Request) stored() conditions.Object {
	stored, _ := r.Kube.Stored().(conditions.Object)
	return stored
}

// atRest reports whether the object is ready, and nobody else has touched it since its last reconcile. Whoever edits or
// annotates an object expects Azure to be read afresh.
func (r *Request) atRest() bool {
	untouched := r.memory.version == "" || r.Kube.UntouchedSince(r.memory.version)
	return untouched && !r.deleted() && conditions.IsReady(r.stored())
}
