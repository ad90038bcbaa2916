package handback

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// unfinished lists the work that is under way. The remedy goes before the word "finished".
func (h *handback) unfinished(remedy string) (stops migrate.Stops) {
	add := func(obj *migrate.Object, state string) {
		if state != "" && !h.IgnoreUnfinished {
			stops = append(stops, migrate.Stop{
				Problem: migrate.Label(obj) + " " + state, Remedy: remedy + " finished, or add --ignore-unfinished to leave that to CAPZ",
			})
		}
	}
	for _, cluster := range h.fleet.clusters {
		if cluster.GetDeletionTimestamp() != nil {
			add(cluster, "is being deleted")
		}
	}
	for _, i := range h.fleet.items {
		add(i.stored, i.work())
	}
	return stops
}

// progress is what every kind's status has.
type progress struct {
	Status struct {
		Ready      bool                `json:"ready"`
		Conditions []infrav1.Condition `json:"conditions"`
	} `json:"status"`
}

// work says what capaz is in the middle of. An object that is merely broken is no reason to stay with capaz.
func (i *item) work() string {
	obj, _ := manifest.As[progress](i.stored)
	kind := i.stored.GetKind()
	switch {
	case i.stored.GetDeletionTimestamp() != nil:
		return "is being deleted"
	case strings.HasSuffix(kind, "Template"), kind == infrav1.AzureClusterIdentityKind, capi.Annotated(i.stored, capi.ManagedByAnnotation):
		return ""
	case !obj.Status.Ready && !i.record.Provisioned():
		return "is not provisioned yet"
	}
	for _, entry := range i.record.Entries() {
		if entry.Pending {
			return "is creating " + entry.ID.Label()
		}
	}
	for _, c := range obj.Status.Conditions {
		waiting := c.Status == metav1.ConditionFalse && c.Severity == infrav1.ConditionSeverityInfo && c.Reason != infrav1.PausedReason
		if c.Type == infrav1.ReadyCondition && waiting {
			return "is busy: " + c.Message
		}
	}
	return ""
}
