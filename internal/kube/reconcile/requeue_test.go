package reconcile

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func TestReconcile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reconcile")
}

var _ = Describe("The next reconcile", func() {
	var (
		now        *clocktesting.FakeClock
		newRequest func() *Request
	)
	BeforeEach(func(ctx context.Context) {
		now = clocktesting.NewFakeClock(time.Now())
		kube := &Kube{Clock: now, Pace: backoff.DefaultPace}
		m := &memory{}
		newRequest = func() *Request { return kube.newRequest(ctx, kinds.AzureCluster, &infrav1.AzureCluster{}, m) }
	})
	blocked := outcome.Block(infrav1.NotAuthorizedReason, "grant a role")
	conflict := apierrors.NewConflict(schema.GroupResource{}, "demo", errors.New("changed"))

	DescribeTable("comes", func(ctx context.Context, ending error, asked, after time.Duration) {
		r := newRequest()
		r.RequeueWithin(asked)
		Expect(r.result(ctx, ending)).To(Equal(ctrl.Result{RequeueAfter: after}))
	},
		Entry("only with an event for an object that is done", nil, time.Duration(0), time.Duration(0)),
		Entry("when it was asked for", nil, time.Minute, time.Minute),
		Entry("when Azure says", outcome.Wait("Busy", 40*time.Second, ""), time.Minute, 40*time.Second),
		Entry("soon for a wait with no time", outcome.Wait("Busy", 0, ""), time.Duration(0), 5*time.Second),
		Entry("after the pace for a block", blocked, time.Duration(0), 15*time.Second),
		Entry("sooner for a block if that was asked for", blocked, time.Second, time.Second),
		Entry("at once after a conflict", conflict, time.Minute, time.Second),
		Entry("never for an object that has gone", errGone, time.Minute, time.Duration(0)),
		Entry("when it was asked for after a postponement", ErrPostponed, time.Minute, time.Minute),
		Entry("when the gate can answer", &gate.TooSoonError{Wait: 2 * time.Second}, time.Duration(0), 2*time.Second),
	)

	It("is left to the controller's back-off after a failure", func(ctx context.Context) {
		failure := errors.New("unexpected")
		Expect(newRequest().result(ctx, failure)).Error().To(MatchError(failure))
	})

	It("is later for an old problem, also across a postponement, until the reason changes", func(ctx context.Context) {
		Expect(newRequest().result(ctx, blocked)).To(HaveField("RequeueAfter", 15*time.Second))
		now.Step(8 * time.Minute)
		Expect(newRequest().result(ctx, ErrPostponed)).To(BeZero())
		Expect(newRequest().result(ctx, blocked)).To(HaveField("RequeueAfter", 2*time.Minute))
		other := outcome.Block(infrav1.LockedReason, "remove the lock")
		Expect(newRequest().result(ctx, other)).To(HaveField("RequeueAfter", 15*time.Second))
	})
})
