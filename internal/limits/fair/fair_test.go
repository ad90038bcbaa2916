package fair_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

func TestFair(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(time.Millisecond)
	klog.SetLogger(GinkgoLogr)
	RunSpecs(t, "Fair scheduling")
}

const workers = 2

// object is something to reconcile. Its reconcile takes a turn, waits for an answer if it has a channel for one, and
// then does what is left.
type object struct {
	namespace string
	asked     fair.TurnRequest
	second    *fair.TurnRequest
	server    stall.Server
	answer    chan struct{}
	then      func() (reconcile.Result, error)

	request              reconcile.Request
	began, ended, silent atomic.Int32
	postponed            atomic.Pointer[fair.PostponedError]
}

var (
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	objects sync.Map
	names   int
	// waiting counts the reconciles that wait for an answer, and logged the errors that the controller has logged.
	waiting, logged *atomic.Int32
	stop            context.CancelFunc
	scheduler       *fair.Scheduler
	running         *sync.WaitGroup
)

var _ = BeforeEach(func() {
	inFlight := new(atomic.Int32)
	errorLines := new(atomic.Int32)
	waiting = inFlight
	logged = errorLines
	scheduler = fair.New(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		stored, _ := objects.Load(req)
		o, _ := stored.(*object)
		return o.reconcile(ctx, inFlight)
	}), fair.Options{Workers: workers, Patience: time.Millisecond, Silence: 20 * time.Millisecond})
	c, err := controller.NewUnmanaged("fair", controller.Options{
		Reconciler: scheduler, MaxConcurrentReconciles: workers, SkipNameValidation: new(true),
		ReconciliationTimeout: time.Hour,
		Logger:                funcr.New(func(_, _ string) { errorLines.Add(1) }, funcr.Options{Verbosity: -1}),
	})
	Expect(err).NotTo(HaveOccurred())
	started := make(chan struct{})
	Expect(c.Watch(scheduler)).To(Succeed())
	Expect(
		c.Watch(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue = q
			close(started)
			return nil
		}))).To(Succeed())

	var ctx context.Context
	running = new(sync.WaitGroup)
	ctx, stop = context.WithCancel(context.Background())
	running.Go(func() { _ = c.Start(ctx) })
	DeferCleanup(running.Wait)
	DeferCleanup(stop)
	<-started
})

func (o *object) reconcile(ctx context.Context, inFlight *atomic.Int32) (reconcile.Result, error) {
	fair.OnSilence(ctx, func() error { o.silent.Add(1); return nil })
	if postponed := fair.AsPostponed(fair.TakeTurn(ctx, o.asked)); postponed != nil {
		o.postponed.Store(postponed)
		return reconcile.Result{}, nil
	}
	if o.second != nil {
		if err := fair.TakeTurn(ctx, *o.second); err != nil {
			return reconcile.Result{}, err
		}
	}
	o.began.Add(1)
	defer o.ended.Add(1)
	if o.answer != nil {
		defer stall.Begin(ctx, o.server)()
		inFlight.Add(1)
		defer inFlight.Add(-1)
		select {
		case <-o.answer:
		case <-ctx.Done():
			return reconcile.Result{}, ctx.Err()
		}
	}
	if o.then != nil {
		return o.then()
	}
	return reconcile.Result{}, nil
}

func add(o *object) *object {
	names++
	o.request.Namespace = o.namespace
	o.request.Name = fmt.Sprint("object-", names)
	objects.Store(o.request, o)
	queue.Add(o.request)
	return o
}

func using(namespace, login, subscription string) *object {
	return &object{namespace: namespace, asked: fair.TurnRequest{Login: login, Subscription: subscription}}
}

func (o *object) until(answer chan struct{}) *object {
	o.answer = answer
	return o
}

func (o *object) andThen(login, subscription string) *object {
	o.second = &fair.TurnRequest{Login: login, Subscription: subscription}
	return o
}

// occupy takes all turns of login a in subscription s, until the answers come.
func occupy() (answers []chan struct{}) {
	GinkgoHelper()
	for range workers {
		answers = append(answers, add(using("a", "a", "s").until(make(chan struct{}))).answer)
	}
	Eventually(waiting.Load).Should(BeEquivalentTo(workers))
	return answers
}

var _ = Describe("While 200 objects get no answer", func() {
	DescribeTable("another is reconciled, and they all are once it comes",
		func(stuck func(n string) *object, inFlight int, other *object) {
			answer := make(chan struct{})
			var all []*object
			for i := range 200 {
				all = append(all, add(stuck(fmt.Sprint(i)).until(answer)))
			}
			Eventually(add(other).ended.Load).Should(BeEquivalentTo(1))
			Eventually(waiting.Load).Should(BeEquivalentTo(inFlight))
			Consistently(waiting.Load).WithTimeout(30 * time.Millisecond).Should(BeEquivalentTo(inFlight))

			close(answer)
			for _, o := range all {
				Eventually(o.ended.Load).ShouldNot(BeZero())
			}
		},
		Entry("in one subscription, and the other is in their namespace",
			func(string) *object { return using("a", "a", "s") }, workers, using("a", "a", "other")),
		Entry("in one subscription and many namespaces",
			func(n string) *object { return using(n, "a", "S") }, workers, using("b", "a", "other")),
		Entry("with a credential that names the other's subscription",
			func(string) *object { return using("a", "a", "s") }, workers, using("b", "b", "s")),
		Entry("with one credential in many subscriptions",
			func(n string) *object { return using("a", "a", n) }, 2*workers, using("a", "b", "other")),
		Entry("in made-up subscriptions, with the other's credential",
			func(n string) *object { return using("a", "a", n) }, 2*workers, using("b", "a", "other")),
		Entry("with made-up subscriptions and credentials",
			func(n string) *object { return using("a", n, n) }, 3*workers, using("b", "b", "other")),
		Entry("and have nothing in common",
			func(n string) *object { return using(n, n, n) }, 200, using("b", "b", "other")),
		Entry("with a second credential, after the other's",
			func(string) *object { return using("a", "a", "s").andThen("b", "s") }, 3*workers, using("b", "a", "s")),
		Entry("in a second subscription, after the other's",
			func(string) *object { return using("a", "a", "s").andThen("a", "t") }, 3*workers, using("b", "a", "s")),
		Entry("and ask twice for the same turn",
			func(string) *object { return using("a", "a", "s").andThen("a", "S") }, workers, using("b", "b", "s")),
		Entry("from their own API servers, in the other's subscription", func(string) *object {
			o := using("a", "a", "s")
			o.server = stall.Workload
			return o
		}, 3*workers, using("b", "a", "s")),
	)
})

var _ = Describe("An object that is postponed", func() {
	It("goes before those that came later, and before routine ones", func() {
		answers := occupy()
		never := make(chan struct{})
		routine := using("a", "a", "s")
		first := using("b", "a", "s")
		second := using("a", "a", "s")
		routine.asked.Routine = true
		for _, o := range []*object{routine, first, second} {
			Eventually(add(o.until(never)).postponed.Load).Should(HaveOccurred())
		}
		close(answers[0])
		Eventually(first.began.Load).Should(BeEquivalentTo(1))
		close(answers[1])
		Eventually(second.began.Load).Should(BeEquivalentTo(1))
		Expect(routine.began.Load()).To(BeZero())
	})

	It("learns that the reconciles ahead of it hang", func() {
		occupy()
		o := add(using("a", "a", "s"))
		Eventually(func() *fair.PostponedError {
			queue.Add(o.request)
			return o.postponed.Load()
		}).Should(And(Not(BeNil()), HaveField("Hanging", true), HaveField("InNamespace", false)))
	})
})

var _ = Describe("A reconcile that has left its worker", func() {
	var o *object
	BeforeEach(func() { o = using("a", "a", "s").until(make(chan struct{})) })
	hang := func() { Eventually(add(o).silent.Load).Should(BeEquivalentTo(1)) }

	It("is the object's only one, and a change meanwhile gets another", func() {
		hang()
		queue.Add(o.request)
		Consistently(o.began.Load).Should(BeEquivalentTo(1))
		close(o.answer)
		Eventually(o.ended.Load).Should(BeEquivalentTo(2))
	})

	DescribeTable("is followed by another",
		func(first func() (reconcile.Result, error), errorsLogged int) {
			o.then = func() (reconcile.Result, error) {
				if o.began.Load() == 1 {
					return first()
				}
				return reconcile.Result{}, nil
			}
			hang()
			close(o.answer)
			Eventually(o.ended.Load).Should(BeEquivalentTo(2))
			Expect(logged.Load()).To(BeEquivalentTo(errorsLogged))
		},
		Entry("if it asks for one", func() (reconcile.Result, error) {
			return reconcile.Result{RequeueAfter: time.Millisecond}, nil
		}, 0),
		Entry("if it fails", func() (reconcile.Result, error) { return reconcile.Result{}, errors.New("no") }, 1),
		Entry("if it panics", func() (reconcile.Result, error) { panic("a bug") }, 1),
	)

	It("ends with the controller", func() {
		hang()
		stop()
		Eventually(o.ended.Load).Should(BeEquivalentTo(1))
	})

	It("is waited for once the controller has stopped", func() {
		answered := make(chan struct{})
		finish := make(chan struct{})
		drained := make(chan struct{})
		o.then = func() (reconcile.Result, error) {
			close(answered)
			<-finish
			return reconcile.Result{}, nil
		}
		hang()
		close(o.answer)
		Eventually(answered).Should(BeClosed())
		stop()
		running.Wait()
		go func() {
			scheduler.Drain()
			close(drained)
		}()
		Consistently(drained).ShouldNot(BeClosed())
		close(finish)
		Eventually(drained).Should(BeClosed())
	})

	It("is not cancelled by the late start of a run that has ended", func() {
		ended, end := context.WithCancel(context.Background())
		end()
		Expect(scheduler.Start(ended, queue)).To(Succeed())
		hang()
		Expect(o.ended.Load()).To(BeZero())
	})
})
