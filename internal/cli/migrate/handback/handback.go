// Package handback readies a management cluster for CAPZ to run it again. It needs no access to Azure:
// what CAPZ must be told is in the specs and in their records.
package handback

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// Options are the command's flags.
type Options struct {
	// BackupFile is the file to save.
	BackupFile string
	// IgnoreUnfinished leaves creations, updates and deletions that are under way for CAPZ to finish.
	IgnoreUnfinished bool
}

type handback struct {
	*migrate.Session
	Options
	// fleet is the latest reading, and managers the Deployments that were found.
	fleet    *fleet
	managers []installation.Manager
}

// Run takes the steps, or lists them.
func Run(ctx context.Context, session *migrate.Session, options Options) (migrate.Report, error) {
	h := &handback{Session: session, Options: options}
	report, err := session.Run(ctx, []migrate.Step{
		{Name: "check", Title: "Check that CAPZ can run every cluster", Plan: h.check},
		{Name: "backup", Title: "Save the objects and their Secrets", Plan: h.backup},
		{Name: "pause", Title: "Pause the clusters", Plan: h.pause},
		{Name: "stop-manager", Title: "Stop capaz", Plan: h.stopManagers},
		{Name: "store-defaults", Title: "Store the defaults in the specs", Plan: h.storeDefaults},
		{Name: "clean-objects", Title: "Remove capaz's records, finalizers and conditions", Plan: h.cleanObjects},
		{Name: "clean-install", Title: "Remove capaz's admission policies and contract labels", Plan: h.cleanInstall},
	})
	if err == nil {
		report.Notes = h.fleet.warnings()
		if !report.Stopped() {
			report.Notes = append(report.Notes, h.whatNext()...)
		}
	}
	return report, err
}

func (h *handback) check(ctx context.Context) (_ []migrate.Action, err error) {
	if err := h.findManagers(ctx); err != nil {
		return nil, err
	}
	if h.fleet, err = h.survey(ctx); err != nil {
		return nil, err
	}
	if stops := h.checkManagers(); stops != nil {
		return nil, stops
	}
	refused, err := h.rehearse(ctx)
	if err != nil {
		return nil, err
	}
	return nil, slices.Concat(h.unfinished("wait until it is"), h.fleet.stops(), refused).Err()
}

func (h *handback) backup(context.Context) ([]migrate.Action, error) {
	if !slices.ContainsFunc(h.fleet.items, func(i *item) bool { return i.changed() || marked(i.stored) }) {
		return nil, nil
	}
	return []migrate.Action{h.Backup(h.BackupFile, h.managers)}, nil
}

func (h *handback) pause(context.Context) ([]migrate.Action, error) {
	return h.Pause(h.fleet.clusters...), nil
}

// storeDefaults looks again, since capaz may have begun something before it stopped.
func (h *handback) storeDefaults(ctx context.Context) (actions []migrate.Action, err error) {
	if h.Apply {
		if h.fleet, err = h.survey(ctx); err != nil {
			return nil, err
		}
		if stops := slices.Concat(h.unfinished("scale capaz up again, unpause its Cluster and wait until it is"), h.fleet.stops()); stops != nil {
			return nil, stops
		}
	}
	for _, i := range h.fleet.items {
		if i.changed() {
			actions = append(actions, h.Edit("complete "+migrate.Label(i.stored), i.stored, func(obj *migrate.Object) error {
				again, err := h.fleet.examine(obj)
				if err == nil {
					obj.Object = again.wanted.Object
				}
				return err
			}))
		}
	}
	return actions, nil
}
