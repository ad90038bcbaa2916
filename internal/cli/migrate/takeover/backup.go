package takeover

import (
	"context"
	"os"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

// backUp saves a backup, unless nothing will change or this run carries on from one that has saved it.
func (t *takeover) backUp(ctx context.Context, s *state) ([]migrate.Action, error) {
	_, statErr := os.Lstat(t.BackupFile)
	resuming := statErr == nil && slices.ContainsFunc(s.clusters, func(cluster *object) bool {
		return t.PausedHere(cluster) && migrate.Paused(cluster) || onTrial(cluster)
	})
	changes := s.handingOver() || s.changesASOObjects() || len(s.leftoversOf(installation.CAPZ)) > 0 || s.removesASO()
	if resuming {
		return nil, nil
	}
	if !changes {
		if outputs, err := t.takeOutputs(ctx, s); err != nil || len(outputs) == 0 {
			return nil, err
		}
	}
	var objects []*object
	for _, o := range s.allASOObjects() {
		objects = append(objects, o.object)
	}
	return []migrate.Action{t.Backup(t.BackupFile, s.managerList(), objects...)}, nil
}
