package argocd_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor/reasons"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

var _ = Describe("The script", func() {
	const (
		deleted  = "deletionTimestamp: '2026-01-01T00:00:00Z'"
		external = "annotations: {cluster.x-k8s.io/managed-by: ''}"

		ready    = "{type: Ready, status: 'True', reason: Provisioned, observedGeneration: 2}"
		wasReady = "{type: Ready, status: 'True', reason: Provisioned, observedGeneration: 1}"
		locked   = "{type: Ready, status: 'False', severity: Warning, reason: Locked, observedGeneration: 2}"
		paused   = "{type: Paused, status: 'True'}"
	)
	with := func(conditions string) string { return "{conditions: [" + conditions + "]}" }
	healthAt := func(kind, metadata, status string) health {
		GinkgoHelper()
		var object any
		text := "{metadata: {generation: 2, " + metadata + "}, status: " + status + "}"
		Expect(yaml.Unmarshal([]byte(text), &object)).To(Succeed())
		return healthOf(kind, object)
	}

	DescribeTable("finds an AzureCluster", func(metadata, status, want string, words ...string) {
		Expect(healthAt("AzureCluster", metadata, status)).To(be(want, words...))
	},
		Entry("with no status", "", "null", progressing, "first report"),
		Entry("with the default status", "", "{observedGeneration: -1}", progressing),
		Entry("that is ready", "", with(ready), healthy, "Provisioned"),
		Entry("that was ready before an edit", "", with(wasReady), progressing, "latest change"),
		Entry("that had a problem before an edit", "",
			with("{type: Ready, status: 'False', severity: Warning, observedGeneration: 1}"), progressing),
		Entry("that has a problem, though it was once provisioned", "",
			"{ready: true, conditions: ["+locked+"]}", degraded, "Locked"),
		Entry("whose Ready is unknown", "", with("{type: Ready, status: Unknown}"), progressing),
		Entry("that works, and differs from its spec", "",
			with(ready+", {type: SpecApplied, status: 'False', severity: Warning, reason: NotApplied, message: a tag}"),
			healthy, "NotApplied: a tag"),
		Entry("on CAPZ's CRD, which prunes the generation", "", with("{type: Ready, status: 'True'}"), healthy),
		Entry("on a CRD that prunes the conditions", "", "{ready: true}", healthy),

		Entry("that is paused", "", with(ready+","+paused), suspended),
		Entry("that was edited in a pause", "", with(wasReady+","+paused), suspended),
		Entry("that is no longer paused", "", with(ready+", {type: Paused, status: 'False'}"), healthy),

		Entry("whose deletion has not been seen yet", deleted, with(ready), progressing, "Deleting"),
		Entry("whose deletion is refused", deleted, with(locked), degraded),

		Entry("that another program builds", external, "{}", progressing, "status.ready"),
		Entry("that another program has built", external, "{ready: true}", healthy),
		Entry("that one has built under v1beta2", external, "{initialization: {provisioned: true}}", healthy),
		Entry("that one has taken from capaz", external, "{ready: true, conditions: ["+locked+","+paused+"]}", healthy),
		Entry("that one is deleting", external+","+deleted, "{ready: true}", progressing, "Deleting"),
	)

	It("does not wait for a template's status", func() {
		Expect(healthAt("AzureMachineTemplate", "", "null")).To(be(healthy))
	})

	It("calls Degraded what the manager warns of, whatever the reason", func() {
		names := []string{"OfALaterRelease"}
		for _, group := range reasons.Groups {
			for _, reason := range group.Reasons {
				names = append(names, reason.Name)
			}
		}
		for _, name := range names {
			for _, state := range []outcome.State{outcome.Waiting, outcome.Blocked, outcome.Failed} {
				machine := &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Generation: 1}}
				halt := &outcome.Halt{State: state, Reason: name, Message: "the cause"}
				condition := conditions.For(infrav1.ReadyCondition, halt)
				conditions.Set(machine, condition, time.Now())

				want := progressing
				if conditions.IsProblem(condition) {
					want = degraded
				}
				Expect(healthOf("AzureMachine", machine)).To(be(want, name+": the cause"))
			}
		}
	})
})
