package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// LeftInAzureEvent is the reason of the warning that names what a deletion did not remove.
const LeftInAzureEvent = "LeftInAzure"

// reportLeft gives one warning that names all that the object leaves in Azure, and why. The log has the same with whole
// IDs, because events expire and a namespace that is being deleted takes none.
func (r *Request) reportLeft(ctx context.Context) {
	all := r.Record.Left()
	if len(all) == 0 || slices.Equal(all, r.memory.reportedLeft) {
		return
	}
	r.memory.reportedLeft = all

	var causes []string
	labels := map[string][]string{}
	ids := map[string][]string{}
	for _, left := range all {
		if !slices.Contains(causes, left.Why) {
			causes = append(causes, left.Why)
		}
		labels[left.Why] = append(labels[left.Why], left.Label())
		ids[left.Why] = append(ids[left.Why], cmp.Or(left.ID.String(), left.Name))
	}
	var sentences []string
	for _, why := range causes {
		r.Kube.Note("%s, so this would stay in Azure: %s", why, strings.Join(labels[why], ", "))
		log.FromContext(ctx).Info("Leaving resources in Azure", "cause", why,
			"subscription", r.Record.Place().Subscription, "resourceGroup", r.Record.Place().Group,
			"resources", labels[why], "ids", ids[why])
		sentences = append(sentences, why+", so this stays in Azure: "+text.Many(labels[why]))
	}
	r.env.Kube.Events.Event(r.object, corev1.EventTypeWarning, LeftInAzureEvent, strings.Join(sentences, "; "))
}
