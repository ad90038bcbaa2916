package handback

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// unfinished has a stop for all work that is under way.
func (h *handback) unfinished(remedy string) (stops migrate.Stops) {
	add := func(obj *migrate.Object, work string) {
		if work != "" && !h.IgnoreUnfinished {
			stops = append(stops, migrate.Stop{
				Problem: migrate.Label(obj) + " " + work,
				Remedy:  remedy + ", or add --ignore-unfinished to leave that to CAPZ",
			})
		}
	}
	for _, cluster := range h.state.clusters {
		if cluster.GetDeletionTimestamp() != nil {
			add(cluster, "is being deleted")
		}
	}
	for _, p := range h.state.plans {
		add(p.stored, p.workInProgress())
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

// workInProgress says what capaz is in the middle of, or returns "". An object that is merely broken has none, because
// that is no reason to stay with capaz.
func (p *objectPlan) workInProgress() string {
	obj, _ := manifest.As[progress](p.stored)
	kind := p.stored.GetKind()
	switch {
	case p.stored.GetDeletionTimestamp() != nil:
		return "is being deleted"
	case isTemplate(kind), kind == infrav1.AzureClusterIdentityKind:
		return ""
	case capi.Annotated(p.stored, capi.ManagedByAnnotation):
		return ""
	case !obj.Status.Ready && !p.record.Provisioned():
		return "is not provisioned yet"
	}
	for _, entry := range p.record.Entries() {
		if entry.Pending {
			return "is creating " + entry.ID.Label()
		}
	}
	for _, c := range obj.Status.Conditions {
		waiting := c.Status == metav1.ConditionFalse && c.Severity == infrav1.ConditionSeverityInfo &&
			c.Reason != infrav1.PausedReason
		if c.Type == infrav1.ReadyCondition && waiting {
			return "is busy: " + c.Message
		}
	}
	return ""
}

// warnOfUnappliedSpec passes on where capaz has left Azure different from the spec. ASO writes the whole spec at once.
func (p *objectPlan) warnOfUnappliedSpec() {
	obj, _ := manifest.As[progress](p.stored)
	for _, c := range obj.Status.Conditions {
		if c.Type == infrav1.SpecAppliedCondition && c.Status == metav1.ConditionFalse {
			p.warn("has a spec that capaz has not wholly applied, and that CAPZ may apply: %s", c.Message)
		}
	}
}
