package doctor

import (
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// checkConsents does not go by the objects' status, so that it can tell before an upgrade which clusters would wait.
func (e *exam) checkConsents(ctx context.Context) error {
	installed, _ := e.installed() // the check of managers reports this, and the defaults are the best guess
	var managers []installation.Manager
	for _, m := range installed {
		managers = append(managers, m.deployment)
	}
	waiters, err := installation.Waiters(ctx, e.client, managers, e.namespace)
	for _, w := range waiters {
		subject := Object{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
		severity, state := Warning, "it will wait once this release manages it"
		if e.saysItWaits(subject) {
			severity, state = Error, "it waits"
		}
		e.found(severity, infrav1.WaitingForConsentReason, subject,
			fmt.Sprintf("%s, for %s: %s", state, w.Credential, w.Consent.Cause),
			"If it should have that credential, run: "+w.Consent.Command())
	}
	return err
}

func (e *exam) saysItWaits(subject Object) bool {
	objects, _ := e.objects[subject.Kind]() // the check of readiness reports this
	for _, o := range objects {
		if objectOf(subject.Kind, &o) == subject {
			return readyOf(o.Status.Conditions).Reason == infrav1.WaitingForConsentReason
		}
	}
	return false
}
