package converge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var deleteRoutes = graph.Action{
	On:       routes,
	Verb:     "deleting",
	Object:   "the routes",
	Reason:   infrav1.UpdatingReason,
	Send:     graph.DeleteAll{IDs: []arm.ID{routes}},
	Defaults: map[string]string{"deleted": "1"},
}

var _ = Describe("An action", func() {
	var f *fixture
	BeforeEach(func() {
		f = newFixture()
		f.build(groupWith(""), routeTable())
	})

	It("is sent once, and is not repeated while reads may lag behind it", func() {
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(MatchError("waiting for Azure: deleting the routes"))
		Expect(f.options.Record.Defaults()).To(Equal(deleteRoutes.Defaults))
		Expect(f.engine().ActionInProgress()).To(HaveOccurred())
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(HaveField("Reason", infrav1.UpdatingReason))

		f.clock.Step(time.Minute)
		engine := f.engine()
		Expect(engine.PollAction(ctx)).To(Succeed())
		Expect(engine.ActionInProgress()).NotTo(HaveOccurred())
		Expect(engine.RunAction(ctx, deleteRoutes)).To(HaveField("Reason", infrav1.UpdatingReason))
		Expect(f.written()).To(ConsistOf(routes))
	})

	It("backs off after a refusal, which is still reported during the next try", func() {
		refusal := f.azure.Refuse(writesTo(routes), azuresim.Locked())
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(HaveField("Reason", infrav1.LockedReason))
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(HaveField("Reason", infrav1.LockedReason))
		Expect(f.written()).To(HaveLen(1))

		refusal.Lift()
		f.clock.Step(time.Duration(backoff.DefaultPace))
		Expect(f.engine().RunAction(ctx, deleteRoutes)).To(HaveField("Reason", infrav1.LockedReason))
		Expect(f.written()).To(HaveLen(2))
	})
})
