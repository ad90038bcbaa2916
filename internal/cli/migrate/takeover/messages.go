package takeover

import (
	"fmt"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// stop returns one reason not to go on.
func stop(remedy, format string, args ...any) migrate.Stops {
	return migrate.Stops{{Problem: fmt.Sprintf(format, args...), Remedy: remedy}}
}

// stopUnlessConfirmed returns a stop that the user can lift by naming the object in --confirm. The advice is the start
// of the remedy, up to the words "add --confirm".
func (t *takeover) stopUnlessConfirmed(obj *object, advice, format string, args ...any) migrate.Stops {
	if t.confirmed(obj) {
		return nil
	}
	return stop(advice+" add --confirm "+migrate.Quote(confirmation(obj)), format, args...)
}

func (t *takeover) confirmed(obj *object) bool {
	return slices.Contains(t.Confirmed, confirmation(obj))
}

// confirmation is the value of --confirm that names an object.
func confirmation(obj *object) string {
	return obj.GetKind() + "/" + obj.GetNamespace() + "/" + obj.GetName()
}

// listOf names several ASO objects in a message.
func listOf(objects []asoObject) string {
	labels := make([]string, len(objects))
	for i, o := range objects {
		labels[i] = migrate.Label(o)
	}
	return text.Several(labels)
}
