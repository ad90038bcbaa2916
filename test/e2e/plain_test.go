package e2e_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// newSiteAt returns an empty site in a stack of the spec's own.
func newSiteAt(ctx context.Context, s *stack.Stack) site {
	GinkgoHelper()
	return siteAt(s, must(s.NewNamespace(ctx, "e2e")), string(uuid.NewUUID()))
}

// parse reads a manifest into the site's namespace. The arguments are those of fmt.Sprintf.
func (s site) parse(format string, args ...any) env.Objects {
	GinkgoHelper()
	return must(env.ParseObjects(fmt.Appendf(nil, format, args...))).In(s.namespace)
}

func (s site) plainCluster() env.Objects {
	GinkgoHelper()
	return s.parse("%s", stack.PlainCluster(s.subscription))
}

func (s site) plainMachine(name, bootstrap string) env.Objects {
	GinkgoHelper()
	return s.parse("%s", stack.PlainMachine(name, bootstrap))
}

// expectProvisioned waits until Cluster API has taken note of the site's cluster and of this many VMs.
func (s site) expectProvisioned(ctx context.Context, machines int) {
	GinkgoHelper()
	Eventually(ctx, s.states("Cluster")).Should(ConsistOf("Provisioned"))
	if machines > 0 {
		Eventually(ctx, s.states("AzureMachine")).Should(And(HaveLen(machines), HaveEach("Ready")))
		Eventually(ctx, s.states("Machine")).Should(And(HaveLen(machines), HaveEach("Provisioned")))
	}
}

// expectAdopted waits until this many objects, whose CRDs have come back, are ready.
func (s site) expectAdopted(ctx context.Context, count int, kinds ...string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		// Cluster API can miss such an object, and would own it only at its next resync.
		for _, owner := range must(s.Objects(ctx, s.namespace, "Cluster", "Machine")) {
			g.Expect(clusterapi.Requeue(ctx, s.Server, owner)).To(Succeed())
		}
		g.Expect(s.states(kinds...)(ctx)).To(And(HaveLen(count), HaveEach("Ready")))
	}).WithPolling(time.Second).Should(Succeed())
}
