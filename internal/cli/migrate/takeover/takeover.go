// Package takeover replaces a running CAPZ and its Azure Service Operator (ASO) with capaz, and clears away what a
// plain clusterctl upgrade leaves of them. It talks only to Kubernetes.
//
// ASO deletes an Azure resource along with the object that stands for it. So a takeover deletes nothing that could
// take such an object along until CAPZ has stopped, and all those objects are under the reconcile policy skip.
//
// Run lists the steps, and each has a file of its name. The state files read the cluster for them, and the findings
// files work out what only ASO's objects know. TurnBack undoes the steps that come before capaz is installed.
package takeover

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// Options are the user's choices.
type Options struct {
	// BackupFile is where to save the backup.
	BackupFile string
	// Manifest is what installs capaz. Without one, the run stops at the step that needs it.
	Manifest *Manifest
	// First is the namespace and name of the Cluster to try capaz on, or empty to choose one.
	First string
	// Confirmed names the objects whose stops the user has looked into, each as KIND/NAMESPACE/NAME.
	Confirmed []string
}

type object = migrate.Object

// takeover is one run of the command.
type takeover struct {
	*migrate.Session
	Options
	crds *crds
	// latest is the state that was last read. It is nil once an action may have made that out of date.
	latest *state
	notes  []string
}

// Run takes the steps that are left, or only lists them.
func Run(ctx context.Context, session *migrate.Session, options Options) (migrate.Report, error) {
	t := &takeover{Session: session, Options: options}
	report, err := t.Run(ctx, []migrate.Step{
		t.step("check", "Check that it is safe", t.check),
		t.step("backup", "Save a backup", t.backUp),
		t.step("pause", "Pause the Clusters", t.pause),
		t.step("record", "Record what only ASO's objects know, and which credentials are in use", t.record),
		t.step("stop", "Stop CAPZ", t.stopCAPZ),
		t.step("detach", "Detach ASO's objects from Azure", t.detach),
		t.step("delete", "Delete ASO's objects, and release those that stay", t.deleteASOObjects),
		t.step("remove-aso", "Remove ASO", t.removeASO),
		t.step("remove-webhooks", "Remove CAPZ's webhooks", t.removeWebhooks),
		t.step("install", "Install capaz", t.install),
		t.step("unpause", "Unpause one Cluster, and then the rest", t.unpause),
	})
	report.Notes = t.notes
	return report, err
}

// step gives a plan the state of the cluster, which it reads again if an earlier step has changed anything.
func (t *takeover) step(name, title string, plan func(context.Context, *state) ([]migrate.Action, error)) migrate.Step {
	return migrate.Step{Name: name, Title: title, Plan: func(ctx context.Context) ([]migrate.Action, error) {
		if t.latest == nil {
			s, err := t.readState(ctx)
			if err != nil {
				return nil, err
			}
			t.latest = s
		}
		actions, err := plan(ctx, t.latest)
		if t.Apply && len(actions) > 0 {
			t.latest = nil
		}
		return actions, err
	}}
}

func (t *takeover) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}
