package aso

import (
	"context"
	"fmt"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// sharedKeys fetches the keys that a workspace's manifest asks for, if they are due. The map is never nil.
func (m *manifests) sharedKeys(
	ctx context.Context, workspace *aso.Resource, result converge.Result,
) (map[aso.Source]string, error) {
	keys := map[aso.Source]string{}
	due, err := m.sharedKeysAreDue(ctx, workspace, result)
	if !due {
		return keys, err
	}
	receipt, err := m.clients.route(workspace.ID).Post(ctx, workspace.ID, "sharedKeys", nil)
	if err != nil {
		return keys, fmt.Errorf("fetching the keys of %s: %w", workspace.ID.Label(), err)
	}
	answer, _ := jsondoc.Decode(receipt.Body) // the parser's error could quote a key, and a missing key is reported
	for _, o := range workspace.Outputs {
		keys[o.Source] = jsondoc.String(answer, string(o.Source))
	}
	return keys, nil
}

// sharedKeysAreDue is true if a Secret lacks its key, or if the object is at rest, so that a regenerated key arrives
// within a sync period. Each fetch is an entry in Azure's activity log, and a busy object is reconciled often.
func (m *manifests) sharedKeysAreDue(
	ctx context.Context, workspace *aso.Resource, result converge.Result,
) (bool, error) {
	if m.env.Kube.DryRun() {
		return false, nil // fetching a key takes more than the right to read
	}
	for _, o := range workspace.Outputs {
		if !o.IsSharedKey() {
			continue
		}
		secret, err := m.writer().ReadSecret(ctx, o.Store.Name)
		if err != nil {
			return false, err
		}
		if atRest := result.Err == nil; atRest || len(secret.Data[o.Key]) == 0 {
			return true, nil
		}
	}
	return false, nil
}
