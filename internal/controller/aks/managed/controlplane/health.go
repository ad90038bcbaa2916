package controlplane

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// healthWarmUp is how long Resource Health takes to form an opinion of a new cluster.
const healthWarmUp = time.Hour

// health is the properties of an availability status.
type health struct{ AvailabilityState, ReasonType, Summary string }

// reportHealth passes on what Azure Resource Health says. It halts only for a cluster that is unavailable.
func (s steps) reportHealth(ctx context.Context, r *lifecycle.Request, c *controlPlane, id arm.ID) error {
	const conditionType = infrav1.AzureResourceAvailableCondition
	if !s.env.Features.AKSResourceHealth {
		conditions.Remove(c, conditionType)
		return nil
	}
	found, err := healthOf(ctx, r.Login().Azure, id)
	if err != nil {
		unread := outcome.Of(err)
		r.Kube.SetCondition(infrav1.Condition{
			Type:    conditionType,
			Status:  metav1.ConditionUnknown,
			Reason:  unread.Reason,
			Message: unread.Message,
		})
		return nil
	}

	state := strings.ToLower(found.AvailabilityState)
	halt := outcome.Block(cmp.Or(camelCase(found.ReasonType), camelCase(found.AvailabilityState)),
		"Azure Resource Health calls the cluster %s: %s See Resource health in the Azure portal.", state, found.Summary)
	switch {
	case state == "unavailable":
		condition := conditions.For(conditionType, halt)
		condition.Severity = infrav1.ConditionSeverityError
		r.Kube.SetCondition(condition)
		return halt
	case state == "available", s.env.Kube.Clock.Since(c.CreationTimestamp.Time) < healthWarmUp:
		r.Kube.SetCondition(conditions.For(conditionType, nil))
	default:
		r.Kube.SetCondition(conditions.For(conditionType, halt))
	}
	return nil
}

func healthOf(ctx context.Context, azure *arm.Client, cluster arm.ID) (health, error) {
	live, err := azure.Get(ctx, cluster.Child(arm.AvailabilityStatuses, "current"))
	if err != nil {
		return health{}, err
	}
	status, err := arm.Decode[struct{ Properties health }](live)
	status.Properties.AvailabilityState = cmp.Or(status.Properties.AvailabilityState, "Unknown")
	return status.Properties, err
}

// camelCase makes a condition's reason of words such as "Platform Initiated".
func camelCase(words string) string {
	const longest = 64
	separates := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(words, separates) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()[:min(reason.Len(), longest)]
}
