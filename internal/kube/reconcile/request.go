package reconcile

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
)

// Request is one reconcile of one object.
type Request struct {
	// Secrets reads Secrets, and requeues the object when one that it has read changes.
	Secrets *secrets.Feed

	kube   *Kube
	kind   *gate.Kind
	report DryRunReport
	memory *memory
	// object is what the controller changes, and stored is what the API server has.
	object, stored client.Object
	// paused is nil until CheckPause has been called.
	paused *bool
	// requeueWithin is zero if nothing has asked for another reconcile.
	requeueWithin time.Duration
	forgotten     bool
}

func (k *Kube) newRequest(ctx context.Context, kind *gate.Kind, obj client.Object, m *memory) *Request {
	m.pruned.restore(obj)
	r := &Request{kube: k, kind: kind, report: noReport{}, memory: m, object: obj, stored: copyOf(obj)}
	if k.DryRun() {
		r.report = k.Report(ctx)
	}
	return r
}

// Beside reads an object from the API server for a change of status while its reconcile is still running. To that
// reconcile the change is someone else's, so another reconcile always follows.
func (k *Kube) Beside(ctx context.Context, kind *gate.Kind, key client.ObjectKey) (*Request, error) {
	obj := kinds.New(kind, key)
	if err := k.Cache.Live().Get(ctx, key, obj); err != nil {
		return nil, err
	}
	return k.newRequest(ctx, kind, obj, &memory{}), nil
}

// Key names the object.
func (r *Request) Key() client.ObjectKey { return client.ObjectKeyFromObject(r.object) }

// Stored is the object as the API server has it. It must not be changed.
func (r *Request) Stored() client.Object { return r.stored }

// ControllerStarted is when the gate last started the controller.
func (r *Request) ControllerStarted() time.Time { return r.memory.controllerStarted }

// UntouchedSince reports whether nobody but this controller has changed the object since it had a resource version.
func (r *Request) UntouchedSince(version string) bool {
	current := r.stored.GetResourceVersion()
	return version == current || r.memory.writes.has(write{from: version, to: current})
}

// Forget drops the object's memory and its watches on Secrets when the reconcile ends. It is for an object that the
// controller has nothing to do for.
func (r *Request) Forget() { r.forgotten = true }

// Note adds a remark to the report of a dry run. Otherwise it does nothing.
func (r *Request) Note(format string, args ...any) { r.report.AddNote(fmt.Sprintf(format, args...)) }

// NoteHalt adds a problem that does not end the reconcile to the report of a dry run. Otherwise it does nothing.
func (r *Request) NoteHalt(err error) { r.report.AddHalt(HaltOf(err)) }
