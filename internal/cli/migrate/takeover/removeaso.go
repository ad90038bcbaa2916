package takeover

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// removeASO uninstalls the ASO that came with CAPZ, unless someone else has a use for it.
func (t *takeover) removeASO(ctx context.Context, s *state) (actions []migrate.Action, _ error) {
	switch {
	case s.usersOwnASO:
		t.note("ASO stays, because it did not come with CAPZ")
		return nil, nil
	case s.keepsASO() && s.operator == nil:
		t.note("ASO's CRDs stay, but ASO is gone. "+
			"Install it by itself for these objects, which are not CAPZ's: %s", listOf(s.ofUser))
		return nil, nil
	case s.keepsASO():
		t.note("ASO stays, for objects that are not CAPZ's: %s. "+
			"It has the provider's label, so a clusterctl upgrade would remove it", listOf(s.ofUser))
		return nil, nil
	case !s.removesASO():
		return nil, nil
	}
	users, err := installation.ListASOManaged(ctx, t.Client, "")
	if err != nil {
		return nil, err
	}
	// ASO is deleted before its CRDs. Otherwise it would install them again, and it would delete the Azure resource of
	// any object that was created at the last moment.
	for _, l := range s.leftoversOf(installation.ASO) {
		isSecret := l.Kind == aso.SecretKind
		switch {
		case isSecret && l.Name == installation.ASOSettings && len(users) > 0:
			actions = append(actions, t.keepSettings(l))
		case isSecret && users.SignsInWith(l):
		default:
			actions = append(actions, t.Delete(l.PartialObjectMetadata))
		}
	}
	for _, crd := range s.asoCRDs {
		if crd.DeletionTimestamp == nil {
			actions = append(actions, t.deleteIfEmpty(crd))
		}
	}
	return actions, nil
}

// keepSettings protects ASO's settings from the next clusterctl upgrade. They name the cloud and the default credential
// of inline manifests.
func (t *takeover) keepSettings(settings installation.Leftover) migrate.Action {
	what := "keep " + migrate.Label(settings) + " for the inline manifests, without the provider's labels"
	return t.Edit(what, migrate.Reference(installation.SecretKind, settings), func(obj *object) error {
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", installation.ProviderLabel)
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", clusterctlLabel)
		return nil
	})
}

func (t *takeover) deleteIfEmpty(crd crd) migrate.Action {
	deletion := t.Delete(crd.PartialObjectMetadata)
	return migrate.Action{What: deletion.What, Do: func(ctx context.Context) error {
		objects, err := t.listStored(ctx, crd)
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			return stop("run the command again, which leaves ASO's CRDs to it",
				"%s has just been created", migrate.Label(objects[0]))
		}
		return deletion.Do(ctx)
	}}
}
