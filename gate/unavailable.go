package gate

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
)

// UnavailableError says that it is unknown which objects of a kind exist. It wraps nothing, so that it can never be
// taken for "not found".
type UnavailableError struct {
	// Kind is the kind as it was declared.
	Kind  *Kind
	State State
	// Reason is one of the Reason constants.
	Reason string

	message string
}

// Error names the CRD, the cause and the remedy. The text stays the same for as long as the cause does, so it can go
// into a condition.
func (e *UnavailableError) Error() string { return e.message }

// Is makes meta.IsNoMatchError hold for an absent kind, since that is how existing reconcilers ask for a missing CRD.
func (e *UnavailableError) Is(target error) bool {
	_, noMatch := target.(*meta.NoKindMatchError)
	return noMatch && e.State == Absent
}

// IsUnavailable reports whether err says that a kind or an object cannot be read now, for whatever reason.
func IsUnavailable(err error) bool {
	_, ok := errors.AsType[*UnavailableError](err)
	return ok
}

// IsAbsent reports whether err says that a kind is not served. A reconciler can then skip what it does with that kind,
// and is called again when the kind arrives.
func IsAbsent(err error) bool {
	unavailable, ok := errors.AsType[*UnavailableError](err)
	return ok && unavailable.State == Absent
}

// unavailable explains the condition of a whole kind.
func (t *tracker) unavailable(c condition) *UnavailableError {
	title := t.title()
	switch c.reason {
	case ReasonNotServed:
		return t.notServedAt(t.kind.Versions...)
	case ReasonListing:
		return t.explain(c, "the objects of %s are being loaded; this ends by itself", title)
	case ReasonNotRunning:
		return t.explain(c, "%s is cached only while the manager runs; until then, read it through Live", title)
	case ReasonNotLeading:
		return t.explain(c, "%s is not read until this replica leads", title)
	case ReasonTerminating:
		return t.explain(c, "%s is being deleted; install it again when it has gone", title)
	case ReasonForbidden:
		return t.explain(c,
			"reading the objects of %s is forbidden; grant the manager get, list and watch on them", title)
	case ReasonConversionFailing:
		return t.explain(c, "the conversion webhook of %s is failing; restore the service that runs it", title)
	case ReasonRejected:
		return t.explain(c, "the API server rejects the list or watch of %s; "+
			"check that the kind can be watched, and that it supports the field selector", title)
	}
	return t.explain(c, "the API server is failing requests for the objects of %s; check its health", title)
}

func (t *tracker) notServedAt(versions ...string) *UnavailableError {
	served := strings.Join(versions, " or ")
	if t.kind.isBuiltIn() {
		return t.explain(notServed, "the API server does not serve %s at %s; enable that API", t.title(), served)
	}
	return t.explain(notServed, "%s is not installed, or does not serve %s; install it", t.title(), served)
}

func (t *tracker) outsideNamespace(namespace string) *UnavailableError {
	return t.explain(condition{Degraded, ReasonOutsideNamespace},
		"%s is not watched in namespace %s; keep the object in the manager's namespace, or let it watch all",
		t.title(), namespace)
}

func (t *tracker) explain(c condition, format string, args ...any) *UnavailableError {
	return &UnavailableError{Kind: t.declared, State: c.state, Reason: c.reason, message: fmt.Sprintf(format, args...)}
}

// title names the kind in a sentence.
func (t *tracker) title() string {
	if t.kind.isBuiltIn() {
		return "resource " + t.crd()
	}
	return "CRD " + t.crd()
}
