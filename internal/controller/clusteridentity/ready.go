package clusteridentity

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// report sets Ready. The note is its message when there is no problem.
func (p *pass) report(ctx context.Context, problem error, note string) error {
	halt := lifecycle.HaltOf(problem)
	if halt != nil && halt.State == outcome.Failed {
		return problem // a failed read says nothing about the credential
	}
	dryrun.Halting(ctx, problem, halt)
	ready := infrav1.Condition{Type: infrav1.ReadyCondition, Status: metav1.ConditionTrue, Reason: infrav1.CredentialLoadedReason, Message: note}
	if halt != nil {
		ready = lifecycle.ConditionFor(infrav1.ReadyCondition, halt)
	}

	before := p.identity.DeepCopy()
	p.env.SetCondition(p.identity, ready)
	p.identity.SetObservedGeneration(p.identity.Generation)
	written, err := p.env.PatchStatus(ctx, kinds.AzureClusterIdentity, before, p.identity)
	if err != nil {
		return err
	}
	p.memory.written = written

	was, is := lifecycle.ConditionOf(before, infrav1.ReadyCondition), lifecycle.ConditionOf(p.identity, infrav1.ReadyCondition)
	newProblem := is.Severity == infrav1.ConditionSeverityWarning && was.Message != is.Message
	if newProblem {
		p.env.Events.Event(p.identity, corev1.EventTypeWarning, is.Reason, is.Message)
	}
	if newProblem || was.Reason != is.Reason {
		log.FromContext(ctx).Info("Condition changed", "type", is.Type, "status", is.Status, "reason", is.Reason, "message", is.Message)
	}
	if halt != nil {
		p.lookAgainIn(p.env.Pace.Backoff(p.env.Clock.Since(is.LastTransitionTime.Time)))
	}
	return nil
}
