package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

func (m Manager) object() Object {
	if m.URL != "" {
		return Object{Kind: "Manager", Name: m.URL}
	}
	return Object{Kind: "Deployment", Namespace: m.Namespace, Name: m.Name}
}

func (m Manager) leads() bool    { return m.Status != nil && m.Status.Leading }
func (m Manager) observes() bool { return m.URL == "" && m.deployment.Observes() }

func (m Manager) scaledToZero() bool {
	return m.URL == "" && ptr.Deref(m.deployment.Spec.Replicas, 1) == 0
}

// competesWith reports whether both would write to the same objects at once.
func (m Manager) competesWith(other Manager) bool {
	if m.down || other.down || m.observes() || other.observes() {
		return false
	}
	a, b := m.deployment, other.deployment
	overlap := func(flag string) bool {
		return a.Flag(flag) == b.Flag(flag) || a.Flag(flag) == "" || b.Flag(flag) == ""
	}
	leaseA, electsA := a.Lease()
	leaseB, electsB := b.Lease()
	return overlap("namespace") && overlap("watch-filter") && (leaseA != leaseB || !electsA || !electsB)
}

func (e *exam) checkManagers(ctx context.Context) error {
	if e.managersErr == nil && !slices.ContainsFunc(e.managers, func(m Manager) bool { return !m.observes() }) {
		e.found(Error, "NotInstalled", Object{}, "found no Deployment of a manager, so nothing is reconciled",
			"Install capaz. If it runs outside the cluster, name it with --manager-url")
	}
	for i, m := range e.managers {
		switch {
		case m.down && m.URL != "":
			e.found(Error, "NotRunning", m.object(), m.Problem, "Start the manager, and give --manager-url its --health-addr")
		case m.scaledToZero() && m.Product == installation.CAPZ:
			e.found(Error, "NotRunning", m.object(), "this is CAPZ, and "+m.Problem,
				"If a takeover was interrupted, run `capaz takeover` again. Otherwise start CAPZ, or remove it if capaz has replaced it")
		case m.down:
			e.found(Error, "NotRunning", m.object(), m.Problem, "Scale the Deployment up, or see why its pod does not run with `kubectl describe`")
		case m.Product == installation.CAPZ && m.Name == installation.HostedDeployment:
			e.found(Info, "CAPZRunning", m.object(), "this is CAPZ", "To replace it with capaz, have HyperShift run capaz's image")
		case m.Product == installation.CAPZ:
			e.found(Info, "CAPZRunning", m.object(), "this is CAPZ", "To replace it with capaz, start with `capaz takeover`, which prints the steps")
		case m.Status != nil && !m.Status.Leading && m.Problem == "":
			e.foundStandby(ctx, m)
		}
		for _, other := range e.managers[:i] {
			if m.competesWith(other) {
				e.found(Error, "CompetingManagers", m.object(), fmt.Sprintf("it handles the same objects as %s, and no lease keeps them apart", other.object()),
					"Stop one of them, or give each its own --namespace or --watch-filter")
			}
		}
	}
	return e.managersErr
}

func (e *exam) foundStandby(ctx context.Context, m Manager) {
	message := "it is on standby"
	if m.URL == "" {
		holder := e.leaseHolder(ctx, m.deployment)
		message = "no replica leads"
		if holder != "" {
			message += "; the lease names " + holder
		}
	}
	e.found(Error, "NotLeading", m.object(), message,
		"A lease changes hands within 15 seconds. If this lasts, stop the program that holds it, or let the manager get, create and update it")
}

func (e *exam) checkControllers(context.Context) error {
	unknown := e.managersErr
	for _, m := range e.managers {
		if !m.leads() {
			if m.Problem != "" && !m.down && m.Product != installation.CAPZ {
				unknown = errors.Join(unknown, fmt.Errorf("%s: %s", m.object(), m.Problem))
			}
			continue
		}
		for _, c := range m.Status.Controllers {
			// A kind that is absent is no fault, and one that is degraded has a finding of its own.
			if state := m.Status.Kind(c.CRD).State; c.State == gate.Running || state == gate.Absent || state == gate.Degraded {
				continue
			}
			severity, remedy := Info, "Wait"
			if c.Reason == gate.ReasonStartFailed {
				severity, remedy = Error, "Mend the cause; the manager keeps trying. Its log has more"
			}
			e.found(severity, c.Reason, m.object(), fmt.Sprintf("controller %s does not run: %s", c.Name, cmp.Or(c.Message, string(c.State))), remedy)
		}
	}
	return unknown
}
