package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// LeftInAzureEvent is the reason of the warning that names what a deletion did not remove.
const LeftInAzureEvent = "LeftInAzure"

// reportLeft gives one warning that names all that the object leaves in Azure, and why. The log has it with
// whole IDs, since events expire and a namespace that is being deleted takes none.
func (v *Visit[T]) reportLeft(ctx context.Context) {
	if len(v.Record.Left()) == 0 || slices.Equal(v.Record.Left(), v.memory.reportedLeft) {
		return
	}
	v.memory.reportedLeft = v.Record.Left()

	var causes []string
	labels, ids := map[string][]string{}, map[string][]string{}
	for _, left := range v.Record.Left() {
		if !slices.Contains(causes, left.Why) {
			causes = append(causes, left.Why)
		}
		labels[left.Why] = append(labels[left.Why], left.Label())
		ids[left.Why] = append(ids[left.Why], cmp.Or(left.ID.String(), left.Name))
	}
	var sentences []string
	for _, why := range causes {
		dryrun.Note(ctx, "%s, so this would stay in Azure: %s", why, strings.Join(labels[why], ", "))
		log.FromContext(ctx).Info("Leaving resources in Azure", "cause", why,
			"subscription", v.Record.Place().Subscription, "resourceGroup", v.Record.Place().Group,
			"resources", labels[why], "ids", ids[why])
		sentences = append(sentences, why+", so this stays in Azure: "+text.Many(labels[why]))
	}
	v.env.Events.Event(v.Object, corev1.EventTypeWarning, LeftInAzureEvent, strings.Join(sentences, "; "))
}
