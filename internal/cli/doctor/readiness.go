package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/docs"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// A running controller has written a status by firstStatus, and an ordinary wait has ended by longWait.
const firstStatus, longWait = time.Minute, time.Hour

// object is what the checks need of any of the provider's objects.
type object struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		IdentityRef *infrav1.ObjectReference `json:"identityRef"`
	} `json:"spec"`
	Status struct {
		Ready      bool                `json:"ready"`
		Conditions []infrav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (e *exam) readObjects(ctx context.Context, kind *gate.Kind) (objects []object, err error) {
	if e.serves(kind) {
		err = installation.Each(ctx, e.client, e.kindOf(kind), func(o *object) {
			delete(o.Annotations, infrav1.RecordAnnotation) // It is large.
			objects = append(objects, *o)
		}, client.InNamespace(e.namespace))
	}
	return objects, err
}

func readyOf(conditions []infrav1.Condition) infrav1.Condition {
	if i := slices.IndexFunc(conditions, func(c infrav1.Condition) bool { return c.Type == infrav1.ReadyCondition }); i >= 0 {
		return conditions[i]
	}
	return infrav1.Condition{}
}

func (e *exam) checkReadiness(context.Context) (unknown error) {
	for _, kind := range reconciled {
		objects, err := e.objects[kind.Name]()
		unknown = errors.Join(unknown, err)
		for _, o := range objects {
			e.checkReady(objectOf(kind.Name, &o), o)
		}
	}
	return unknown
}

func (e *exam) checkReady(subject Object, o object) {
	ready := readyOf(o.Status.Conditions)
	// CAPZ's CRDs have no conditions for some kinds, and other managers write only status.ready.
	isReady := ready.Status == metav1.ConditionTrue || ready.Type == "" && o.Status.Ready
	switch {
	case o.DeletionTimestamp != nil && (isReady || ready.Type == ""):
		e.found(afterWaiting(o.DeletionTimestamp.Time, firstStatus), "DeletionNotStarted", subject, "it was deleted, and its status does not say so",
			"Check that a manager handles it, and that neither it nor its Cluster is paused")
	case isReady:
	case capi.Annotated(&o, capi.ManagedByAnnotation):
		if !o.Status.Ready {
			e.found(afterWaiting(o.CreationTimestamp.Time, longWait), "ExternallyManaged", subject, "another program manages it, and has not set status.ready",
				"Look at the program that the annotation "+capi.ManagedByAnnotation+" stands for")
		}
	case ready.Type == "":
		e.found(afterWaiting(o.CreationTimestamp.Time, firstStatus), "NoStatus", subject, "it has no Ready condition",
			"Check that a manager handles it: see its --namespace, --watch-filter and --feature-gates")
	default:
		e.foundUnready(subject, ready)
	}
}

func (e *exam) foundUnready(subject Object, ready infrav1.Condition) {
	severity, message := Error, cmp.Or(ready.Message, "it is not ready")
	switch {
	case ready.Reason == infrav1.PausedReason:
		severity = Info
	case ready.Severity != infrav1.ConditionSeverityWarning && ready.Severity != infrav1.ConditionSeverityError:
		if severity = afterWaiting(ready.LastTransitionTime.Time, longWait); severity != Info {
			message += fmt.Sprintf(" (not ready for %s)", duration.HumanDuration(time.Since(ready.LastTransitionTime.Time)))
		}
	}
	e.found(severity, cmp.Or(ready.Reason, "NotReady"), subject, message, remedyFor(ready.Reason))
}

func afterWaiting(since time.Time, patience time.Duration) Severity {
	if time.Since(since) > patience {
		return Warning
	}
	return Info
}

func remedyFor(reason string) string {
	return cmp.Or(remedies()[reason], "Follow the message, and read the object's events")
}

// remedies are the manual's, which a test keeps complete.
var remedies = sync.OnceValue(func() map[string]string {
	row, link := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| [^|]+ \\| ([^|]+) \\|\r?$"), regexp.MustCompile(`\[([^]]+)\]\([^)]+\)`)
	byReason := map[string]string{}
	for _, cells := range row.FindAllStringSubmatch(docs.Troubleshooting, -1) {
		byReason[cells[1]] = link.ReplaceAllString(cells[2], "$1")
	}
	return byReason
})
