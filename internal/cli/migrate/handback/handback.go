// Package handback readies a management cluster for CAPZ to run it again. It needs no access to Azure, because what
// CAPZ must be told is in the specs and in their records.
//
// Run lists the steps. Each kind has a completer, which stores the defaults that CAPZ expects and finds what CAPZ
// would refuse or get wrong.
package handback

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Options are the command's flags.
type Options struct {
	// BackupFile is the file to save.
	BackupFile string
	// IgnoreUnfinished leaves creations, updates and deletions that are under way for CAPZ to finish.
	IgnoreUnfinished bool
}

// handback is one run of the command.
type handback struct {
	*migrate.Session
	Options
	// state is the one that was last read.
	state    *state
	managers []installation.Manager
	settings settings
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
		{Name: "clean-objects", Title: "Shorten the records, and remove what only capaz knows", Plan: h.cleanObjects},
		{Name: "clean-install", Title: "Remove capaz's admission policies and contract labels", Plan: h.cleanInstall},
		{Name: "keep-settings", Title: "Keep the installation's Secrets and service accounts", Plan: h.keepSettings},
	})
	if err != nil {
		return report, err
	}
	report.Notes = h.state.warnings()
	if !report.Stopped() {
		report.Notes = append(report.Notes, h.instructions()...)
	}
	return report, nil
}

// check finds everything that would stop a later step, before anything is changed.
func (h *handback) check(ctx context.Context) (_ []migrate.Action, err error) {
	h.managers, err = h.findManagers(ctx)
	if err != nil {
		return nil, err
	}
	h.state, err = h.readState(ctx)
	if err != nil {
		return nil, err
	}
	if stops := append(h.checkManagers(), h.checkContract()...); stops != nil {
		return nil, stops
	}
	h.settings, err = h.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	withoutConsent, err := h.checkConsents(ctx)
	if err != nil {
		return nil, err
	}
	refused, err := h.dryRunEdits(ctx)
	if err != nil {
		return nil, err
	}
	unfinished := h.unfinished("wait until it is finished")
	return nil, slices.Concat(unfinished, h.state.stops(), h.checkClouds(), withoutConsent, refused).Err()
}

// checkContract stops if the installed Cluster API could not work with CAPZ.
func (h *handback) checkContract() migrate.Stops {
	understood := installation.MappedContracts(h.Client.RESTMapper())
	if len(understood) == 0 || slices.Contains(understood, capi.V1Beta1) {
		return nil
	}
	return migrate.Stops{{
		Problem: "the installed Cluster API lacks the v1beta1 contract, and CAPZ " + newestCAPZ + " has no other",
		Remedy:  "move the clusters to a management cluster whose Cluster API serves v1beta1, and hand them back there",
	}}
}

// dryRunEdits has the API server validate each edit, so that none is refused once capaz has stopped.
func (h *handback) dryRunEdits(ctx context.Context) (migrate.Stops, error) {
	var stops migrate.Stops
	for _, p := range h.state.plans {
		if !p.changed() {
			continue
		}
		err := h.Client.Patch(ctx, p.wanted.DeepCopy(), client.MergeFrom(p.stored), client.DryRunAll)
		switch {
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err):
			stops = append(stops, migrate.Stop{
				Problem: p.sentence("cannot take its defaults: %v", err),
				Remedy:  "correct what the API server names",
			})
		case client.IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("trying out the edit of %s: %w", migrate.Label(p.stored), err)
		}
	}
	return stops, nil
}

func (h *handback) backup(context.Context) ([]migrate.Action, error) {
	willChange := func(p *objectPlan) bool { return p.changed() || needsRelease(p.stored, p.shortRecord()) }
	if !slices.ContainsFunc(h.state.plans, willChange) {
		return nil, nil
	}
	return []migrate.Action{h.Backup(h.BackupFile, h.managers)}, nil
}

func (h *handback) pause(context.Context) ([]migrate.Action, error) {
	return h.Pause(h.state.clusters...), nil
}

// storeDefaults reads and checks the state again, because capaz may have begun something before it stopped.
func (h *handback) storeDefaults(ctx context.Context) (actions []migrate.Action, err error) {
	if h.Apply {
		h.state, err = h.readState(ctx)
		if err != nil {
			return nil, err
		}
		unfinished := h.unfinished("scale capaz up again, unpause its Cluster and wait until it is finished")
		if err := slices.Concat(unfinished, h.state.stops()).Err(); err != nil {
			return nil, err
		}
	}
	complete := func(obj *migrate.Object) error {
		current, err := h.state.planObject(obj)
		if err != nil {
			return err
		}
		obj.Object = current.wanted.Object
		return nil
	}
	for _, p := range h.state.plans {
		if p.changed() {
			actions = append(actions, h.Edit("complete "+migrate.Label(p.stored), p.stored, complete))
		}
	}
	return actions, nil
}
