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
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// healthWarmUp is how long Resource Health takes to form an opinion of a new cluster.
const healthWarmUp = time.Hour

type verdict struct{ AvailabilityState, ReasonType, Summary string }

// reportHealth passes on what Azure Resource Health says. Only a cluster that it calls unavailable is a halt.
func (s steps) reportHealth(ctx context.Context, v *visit, azure *arm.Client, live aks.Cluster) error {
	if !s.Features.AKSResourceHealth {
		lifecycle.RemoveCondition(v.Object, infrav1.AzureResourceAvailableCondition)
		return nil
	}
	health, err := healthOf(ctx, azure, live.ID)
	condition := lifecycle.ConditionFor(infrav1.AzureResourceAvailableCondition, nil)
	halt := outcome.Block(cmp.Or(camelCase(health.ReasonType), camelCase(health.AvailabilityState)),
		"Azure Resource Health calls the cluster %s: %s See Resource health in the Azure portal.", strings.ToLower(health.AvailabilityState), health.Summary)

	var unavailable error
	switch {
	case err != nil:
		halt = outcome.Of(err)
		condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, halt.Reason, halt.Message
	case strings.EqualFold(health.AvailabilityState, "Available"):
	case strings.EqualFold(health.AvailabilityState, "Unavailable"):
		condition, unavailable = lifecycle.ConditionFor(condition.Type, halt), halt
		condition.Severity = infrav1.ConditionSeverityError
	case s.Clock.Since(v.Object.CreationTimestamp.Time) >= healthWarmUp:
		condition = lifecycle.ConditionFor(condition.Type, halt)
	}
	s.SetCondition(v.Object, condition)
	return unavailable
}

func healthOf(ctx context.Context, azure *arm.Client, cluster arm.ID) (verdict, error) {
	live, err := azure.Get(ctx, cluster.Child(arm.AvailabilityStatuses, "current"))
	if err != nil {
		return verdict{}, err
	}
	status, err := arm.Decode[struct{ Properties verdict }](live)
	status.Properties.AvailabilityState = cmp.Or(status.Properties.AvailabilityState, "Unknown")
	return status.Properties, err
}

// camelCase makes a reason of words such as "Platform Initiated".
func camelCase(text string) (reason string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		reason += strings.ToUpper(word[:1]) + word[1:]
	}
	return reason[:min(len(reason), 64)]
}
