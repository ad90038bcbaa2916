// Package takeover replaces a running CAPZ and its Azure Service Operator (ASO) with capaz, and clears
// away what a plain clusterctl upgrade leaves of them. It speaks only to Kubernetes.
//
// ASO deletes an Azure resource along with the object that stands for it. So nothing that could take
// such an object along is deleted until CAPZ has stopped and all of them are under the policy skip.
package takeover

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// Options are the user's choices.
type Options struct {
	// BackupFile is where to save the backup.
	BackupFile string
	// Manifest is what installs capaz. Without one the run stops where it is needed.
	Manifest *Manifest
	// First is the namespace and name of the Cluster to try capaz on, or empty to choose one.
	First string
	// Confirmed names the objects whose doubts the user has looked into, as the stops spell them.
	Confirmed []string
}

type object = migrate.Object

type takeover struct {
	*migrate.Session
	Options
	crds *crds
	// seen is nil once an action may have outdated it.
	seen  *world
	notes []string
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

func (t *takeover) step(name, title string, plan func(context.Context, *world) ([]migrate.Action, error)) migrate.Step {
	return migrate.Step{Name: name, Title: title, Plan: func(ctx context.Context) (actions []migrate.Action, err error) {
		if t.seen == nil {
			if t.seen, err = t.survey(ctx); err != nil {
				return nil, err
			}
		}
		if actions, err = plan(ctx, t.seen); t.Apply && len(actions) > 0 {
			t.seen = nil
		}
		return actions, err
	}}
}

func (t *takeover) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *takeover) backUp(_ context.Context, w *world) ([]migrate.Action, error) {
	_, missing := os.Lstat(t.BackupFile)
	resuming := missing == nil && slices.ContainsFunc(w.clusters, func(c *object) bool { return t.PausedHere(c) && migrate.Paused(c) || onTrial(c) })
	changes := w.handingOver() || w.changesASOObjects() || len(w.leftovers(installation.CAPZ)) > 0 || w.removesASO()
	if resuming || !changes {
		return nil, nil
	}
	var managers []installation.Manager
	if w.manager != nil {
		managers = append(managers, *w.manager)
	}
	var objects []*object
	for _, o := range slices.Concat(w.made, w.foreign) {
		objects = append(objects, o.object)
	}
	return []migrate.Action{t.Backup(t.BackupFile, managers, objects...)}, nil
}

// stop words a reason not to go on.
func stop(remedy, format string, args ...any) migrate.Stops {
	return migrate.Stops{{Problem: fmt.Sprintf(format, args...), Remedy: remedy}}
}

// doubt is a stop that the user can lift by naming the object, once they have followed the advice.
func (t *takeover) doubt(obj *object, advice, format string, args ...any) migrate.Stops {
	if t.confirmed(obj) {
		return nil
	}
	return stop(advice+" add --confirm "+quote(confirmation(obj)), format, args...)
}

func (t *takeover) confirmed(obj *object) bool {
	return slices.Contains(t.Confirmed, confirmation(obj))
}

func confirmation(obj *object) string {
	return obj.GetKind() + "/" + obj.GetNamespace() + "/" + obj.GetName()
}

// kubectl is the start of a command on an object.
func kubectl(verb string, obj *object) string {
	resource := strings.TrimSuffix(strings.ToLower(obj.GetKind())+"."+obj.GroupVersionKind().Group, ".")
	return fmt.Sprintf("kubectl -n %s %s %s %s", quote(obj.GetNamespace()), verb, resource, quote(obj.GetName()))
}

// quote makes one word for a shell.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./="
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
