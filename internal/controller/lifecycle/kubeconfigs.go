package lifecycle

import (
	"cmp"
	"context"

	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
)

// KeepKubeconfigs keeps the Secrets of an AKS control plane. Call it on every pass, with the problem that the
// pass has met, if any.
func (v *Visit[T]) KeepKubeconfigs(ctx context.Context, k *output.Kubeconfigs, r output.Request, problem error) error {
	var unsaved error
	r.Renew = r.NeedsToken(v.Record.NeedsToken(), HaltOf(problem))
	if r.Renew != v.Record.NeedsToken() {
		v.Record.NoteTokenNeed(r.Renew)
		unsaved = v.save(ctx)
	}
	renewIn, err := k.Keep(ctx, r)
	v.LookAgainWithin(renewIn)
	return cmp.Or(unsaved, err)
}
