package e2e_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

func (f fixture) plainCluster() env.Objects {
	GinkgoHelper()
	return f.parse("%s", stack.PlainCluster(f.subscription))
}

func (f fixture) plainMachine(name, bootstrap string) env.Objects {
	GinkgoHelper()
	return f.parse("%s", stack.PlainMachine(name, bootstrap))
}

// expectProvisioned waits until Cluster API has taken note of the fixture's cluster and of this many VMs.
func (f fixture) expectProvisioned(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, f.states("Cluster")).Should(ConsistOf("Provisioned"))
	if machines > 0 {
		Eventually(ctx, f.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
		Eventually(ctx, f.states("Machine")).Should(And(HaveLen(machines), HaveEach("Provisioned")))
	}
}

// expectAdopted waits until this many objects, whose CRDs have come back, are ready.
func (f fixture) expectAdopted(ctx context.Context, count int, kinds ...string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		// Cluster API can miss such an object, and would own it only at its next resync.
		for _, owner := range must(f.Objects(ctx, f.namespace, "Cluster", "Machine")) {
			g.Expect(clusterapi.Requeue(ctx, f.Server, owner)).To(Succeed())
		}
		g.Expect(f.states(kinds...)(ctx)).To(And(HaveLen(count), HaveEach("Ready")))
	}).WithPolling(time.Second).Should(Succeed())
}
