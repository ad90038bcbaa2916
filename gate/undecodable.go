package gate

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// UndecodableError says that an object exists, and does not fit its kind's Go type. It wraps an *UnavailableError,
// since what the object holds is unknown.
type UndecodableError struct {
	// Kind is the kind as it was declared.
	Kind *Kind
	// Partial has all of the object's metadata, and the other fields that fit.
	Partial client.Object
	// Cause is as a rule a *lenient.FieldError, which names the field.
	Cause error
}

// Error names the object, the field and the remedy. The text stays the same for as long as the cause does, so it can go
// into a condition.
func (e *UndecodableError) Error() string {
	return fmt.Sprintf("%s %s cannot be read until it is corrected: %v",
		e.Partial.GetObjectKind().GroupVersionKind().Kind, klog.KObj(e.Partial), e.Cause)
}

// Unwrap makes IsUnavailable hold.
func (e *UndecodableError) Unwrap() error {
	return &UnavailableError{Kind: e.Kind, State: Degraded, Reason: ReasonUndecodable, message: e.Error()}
}

// WithUndecodable makes a list include what decodes of undecodable objects. It is
// for callers that need only metadata. Without it, a list that selects such an object
// gives an *UndecodableError.
var WithUndecodable client.ListOption = withUndecodable{}

type withUndecodable struct{}

func (withUndecodable) ApplyToList(*client.ListOptions) {}

// check returns an *UndecodableError for an entry that does not decode, and otherwise nil.
func (t *tracker) check(e entry) error {
	if e.decodeErr == nil {
		return nil
	}
	return t.undecodable(e)
}

func (t *tracker) undecodable(e entry) *UndecodableError {
	partial, _ := e.DeepCopyObject().(client.Object)
	return &UndecodableError{Kind: t.declared, Partial: partial, Cause: e.decodeErr}
}

// Reporter tells the owner of an undecodable object, since no reconciler can.
type Reporter func(context.Context, *UndecodableError) error

// OnUndecodable has report called once for each version of each undecodable
// object, of any declared kind, and again after an error. Only the leader calls it.
// Call OnUndecodable before the manager starts.
func (g *Gate) OnUndecodable(report Reporter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.report = report
}

func (g *Gate) reporter() Reporter {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.report
}

// reported remembers what has been said about an undecodable object.
type reported struct {
	// logged is the last error that was logged.
	logged string
	// version is the last resource version that was reported with success.
	version string
}

// reportUndecodable logs and reports the kind's undecodable objects until ctx ends.
func (t *tracker) reportUndecodable(ctx context.Context) {
	var past map[client.ObjectKey]reported
	retry := newBackoff(maxErrorRetry)
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.undecodableSeen:
		case <-again:
		}
		objects, err := t.objects()
		if err != nil {
			continue // The signal comes again when the kind is ready.
		}
		now := map[client.ObjectKey]reported{}
		failed := false
		for _, e := range objects.undecodable() {
			key := client.ObjectKeyFromObject(e)
			now[key] = t.reportOne(ctx, e, past[key])
			failed = failed || now[key].version != e.GetResourceVersion()
		}
		past = now
		again = nil
		if failed {
			again = time.After(retry.Step())
		} else {
			retry = newBackoff(maxErrorRetry)
		}
	}
}

func (t *tracker) reportOne(ctx context.Context, e entry, past reported) (now reported) {
	log := t.gate.log.WithValues("crd", t.crd(), "object", client.ObjectKeyFromObject(e).String())
	now = reported{logged: e.decodeErr.Error(), version: past.version}
	if now.logged != past.logged {
		log.Info("Object does not decode", "cause", now.logged)
	}
	defer func() {
		if cause := recover(); cause != nil {
			log.Error(fmt.Errorf("panic: %v", cause), "Could not report an object", "stack", string(debug.Stack()))
		}
	}()
	if report := t.gate.reporter(); report != nil && past.version != e.GetResourceVersion() {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if err := report(ctx, t.undecodable(e)); err != nil {
			log.V(1).Info("Could not report an object", "cause", err.Error())
			return now
		}
	}
	now.version = e.GetResourceVersion()
	return now
}
