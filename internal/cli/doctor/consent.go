package doctor

import (
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// checkConsents applies the rules itself and does not rely on the objects' status, so that it can tell before an
// upgrade which clusters would wait.
func (d *doctor) checkConsents(ctx context.Context) error {
	installed, _ := d.installed() // The check of managers reports the error. Without them, the defaults are assumed.
	var managers []installation.Manager
	for _, m := range installed {
		managers = append(managers, m.deployment)
	}
	pending, err := installation.PendingConsents(ctx, d.client, managers, d.namespace)
	for _, p := range pending {
		subject := Object{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name}
		severity := Warning
		state := "it will wait once this release manages it"
		if d.reportsWaiting(subject) {
			severity = Error
			state = "it waits"
		}
		d.add(severity, infrav1.WaitingForConsentReason, subject,
			fmt.Sprintf("%s, for %s: %s", state, p.Credential, p.Consent.Cause),
			"If it should have that credential, run: "+p.Consent.Command())
	}
	return err
}

// reportsWaiting reports whether an object's status says that it waits for a consent.
func (d *doctor) reportsWaiting(subject Object) bool {
	objects, _ := d.objects[subject.Kind]() // The check of readiness reports the error.
	for _, o := range objects {
		if objectOf(subject.Kind, &o) == subject {
			return readyOf(o.Status.Conditions).Reason == infrav1.WaitingForConsentReason
		}
	}
	return false
}
