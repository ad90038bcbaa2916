package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/gate"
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
	return m.URL == "" && !m.deployment.ScaledUp()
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

// checkManagers checks that a manager runs and leads, and that no two would write to the same objects.
func (d *doctor) checkManagers(ctx context.Context) error {
	stuck, namespacesErr := d.checkNamespaces(ctx)
	writes := func(m Manager) bool { return !m.observes() }
	if d.managersErr == nil && !stuck && !slices.ContainsFunc(d.managers, writes) {
		d.add(Error, "NotInstalled", Object{},
			"found no Deployment of a manager, so nothing is reconciled",
			"Install capaz. If it runs outside the cluster, name it with --manager-url")
	}
	for i, m := range d.managers {
		d.checkRunning(ctx, m)
		d.checkPods(m)
		for _, other := range d.managers[:i] {
			if m.competesWith(other) {
				d.add(Error, "CompetingManagers", m.object(),
					fmt.Sprintf("it handles the same objects as %s, and no lease keeps them apart", other.object()),
					"Stop one of them, or give each its own --namespace or --watch-filter")
			}
		}
	}
	if !d.byURL && d.searched().Refusal != nil {
		d.add(Info, "RivalsUnknown", Object{},
			"a manager in another namespace may handle the same objects: "+d.searched().Refusal.Error(),
			"To rule that out, run this as someone who may list Deployments in all namespaces")
	}
	return errors.Join(d.managersErr, namespacesErr)
}

// checkPods reports the faults of a manager's pods, which an older pod that still runs would hide.
func (d *doctor) checkPods(m Manager) {
	for _, f := range m.faults {
		switch status := m.deployment.Status; {
		case m.down:
			d.add(Error, "NotRunning", m.object(), f.cause, f.remedy)
		case status.UpdatedReplicas < status.Replicas:
			d.add(Error, "RolloutStuck", m.object(), "an old pod still runs, because "+f.cause, f.remedy)
		default:
			d.add(Warning, "PodFailing", m.object(), f.cause, f.remedy)
		}
	}
}

func (d *doctor) checkRunning(ctx context.Context, m Manager) {
	isCAPZ := m.Product == installation.CAPZ
	switch {
	case m.down && m.URL != "":
		d.add(Error, "NotRunning", m.object(), m.Problem, "Start the manager, and give --manager-url its --health-addr")
	case isCAPZ && m.scaledToZero():
		d.add(Error, "NotRunning", m.object(), "this is CAPZ, and "+m.Problem,
			"If a takeover was interrupted, run `capaz takeover` again. "+
				"Otherwise start CAPZ, or remove it if capaz has replaced it")
	case m.down && len(m.faults) > 0: // checkPods has the cause.
	case m.down:
		d.add(Error, "NotRunning", m.object(), m.Problem,
			"Scale the Deployment up, or see why its pod does not run with `kubectl describe`")
	case isCAPZ && m.Name == installation.HostedDeployment:
		d.add(Info, "CAPZRunning", m.object(), "this is CAPZ",
			"To replace it with capaz, have HyperShift run capaz's image")
	case isCAPZ:
		d.add(Info, "CAPZRunning", m.object(), "this is CAPZ",
			"To replace it with capaz, start with `capaz takeover`, which prints the steps")
	case m.Status != nil && !m.Status.Leading && m.Problem == "":
		d.addStandby(ctx, m)
	}
}

func (d *doctor) addStandby(ctx context.Context, m Manager) {
	if failure := m.Status.LeaseError; failure != "" {
		d.add(Error, "NotLeading", m.object(), "it cannot take the lease: "+failure,
			"Mend the cause; the manager keeps trying")
		return
	}
	message := "it is on standby"
	if m.URL == "" {
		holder := d.leaseHolder(ctx, m.deployment)
		message = "no replica leads"
		if holder != "" {
			message += "; the lease names " + holder
		}
	}
	d.add(Error, "NotLeading", m.object(), message,
		"A lease changes hands within 15 seconds. If this lasts, stop the program that holds it")
}

// checkControllers finds the controllers that should run and do not.
func (d *doctor) checkControllers(context.Context) error {
	errs := []error{d.managersErr}
	for _, m := range d.managers {
		switch {
		case m.leads():
			for _, c := range m.Status.Controllers {
				d.checkController(m, c)
			}
		case m.Problem != "" && !m.down && m.Product != installation.CAPZ:
			errs = append(errs, fmt.Errorf("%s: %s", m.object(), m.Problem))
		}
	}
	return errors.Join(errs...)
}

func (d *doctor) checkController(m Manager, c gate.ControllerStatus) {
	// A kind that is absent is no fault, and one that is degraded has a finding of its own.
	kindState := m.Status.Kind(c.CRD).State
	if c.State == gate.Running || kindState == gate.Absent || kindState == gate.Degraded {
		return
	}
	message := fmt.Sprintf("controller %s does not run: %s", c.Name, cmp.Or(c.Message, string(c.State)))
	if c.Reason == gate.ReasonStartFailed {
		d.add(Error, c.Reason, m.object(), message, "Mend the cause; the manager keeps trying. Its log has more")
		return
	}
	d.add(Info, c.Reason, m.object(), message, "Wait")
}
