package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor/reasons"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

const (
	// firstStatusDelay is how long a running controller may take to write an object's status.
	firstStatusDelay = time.Minute
	// longestOrdinaryWait is how long an object may wait before that deserves a warning.
	longestOrdinaryWait = time.Hour
)

// checkReadiness has a finding for every object that is not ready.
func (d *doctor) checkReadiness(context.Context) error {
	var errs []error
	for _, kind := range reconciled {
		objects, err := d.objects[kind.Name]()
		errs = append(errs, err)
		for _, o := range objects {
			d.checkReady(objectOf(kind.Name, &o), o)
		}
	}
	return errors.Join(errs...)
}

func (d *doctor) checkReady(subject Object, o object) {
	ready := readyOf(o.Status.Conditions)
	hasCondition := ready.Type != ""
	// CAPZ's CRDs have no conditions for some kinds, and other managers write only status.ready.
	isReady := ready.Status == metav1.ConditionTrue || !hasCondition && o.Status.Ready
	switch {
	case o.DeletionTimestamp != nil && (isReady || !hasCondition):
		d.add(warnAfter(firstStatusDelay, *o.DeletionTimestamp), "DeletionNotStarted", subject,
			"it was deleted, and its status does not say so",
			"Check that a manager handles it, and that neither it nor its Cluster is paused")
	case isReady:
	case capi.Annotated(&o, capi.ManagedByAnnotation):
		if !o.Status.Ready && !o.Status.Initialization.Provisioned {
			d.add(warnAfter(longestOrdinaryWait, o.CreationTimestamp), "ExternallyManaged", subject,
				"another program manages it, and has not set status.ready",
				"Look at the program that the annotation "+capi.ManagedByAnnotation+" stands for")
		}
	case !hasCondition:
		d.add(warnAfter(firstStatusDelay, o.CreationTimestamp), "NoStatus", subject,
			"it has no Ready condition",
			"Check that a manager handles it: see its --namespace, --watch-filter and --feature-gates")
	default:
		d.addNotReady(subject, ready)
	}
}

func (d *doctor) addNotReady(subject Object, ready infrav1.Condition) {
	message := cmp.Or(ready.Message, "it is not ready")
	var severity Severity
	switch {
	case ready.Reason == infrav1.PausedReason:
		severity = Info
	case ready.Severity == infrav1.ConditionSeverityWarning, ready.Severity == infrav1.ConditionSeverityError:
		severity = Error
	default:
		severity = warnAfter(longestOrdinaryWait, ready.LastTransitionTime)
	}
	if severity == Warning {
		message += fmt.Sprintf(" (not ready for %s)", duration.HumanDuration(time.Since(ready.LastTransitionTime.Time)))
	}
	d.add(severity, cmp.Or(ready.Reason, "NotReady"), subject, message, remedyFor(ready.Reason))
}

// warnAfter grades a state that is normal at first, and suspicious once it has lasted longer than the limit.
func warnAfter(limit time.Duration, since metav1.Time) Severity {
	if time.Since(since.Time) > limit {
		return Warning
	}
	return Info
}

func remedyFor(reason string) string {
	return cmp.Or(reasons.Remedy(reason), "Follow the message, and read the object's events")
}
