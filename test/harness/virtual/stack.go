// Package virtual runs capaz's real controllers against the simulator on a virtual clock, with no API server and no
// sockets. An hour of their time takes milliseconds, and a test can kill them at any write.
//
//	s := virtual.New(azuresim.Options{OperationDuration: 3 * time.Second}, manager.Options{})
//	defer s.Stop()
//	err := s.Client.Create(ctx, obj)
//	s.RunFor(time.Hour)
//
// Nothing happens between calls of Step and the Run methods. They run one reconcile at a time, in a repeatable order,
// and a reconcile takes no time. Only the requests that one reconcile sends in parallel can arrive in any order.
//
// Kubernetes is an in-memory store with resource versions, generations, the status subresource, finalizers, the
// defaults of capaz's CRDs and background garbage collection. It does not validate specs, delete the contents of a
// namespace or enforce roles. Its CRDs never go, and its caches never lag. Tests of those need an API server.
package virtual

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clocks "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// DefaultSyncPeriod applies unless the manager's options have another.
const DefaultSyncPeriod = 10 * time.Minute

// restartDelay is how long the controllers stay down after a crash.
const restartDelay = time.Second

// Stack is a management cluster, its Azure and the controllers.
type Stack struct {
	// Client is the test's own. No hook sees its writes.
	Client client.WithWatch
	// Azure knows azuresim.ClientID, which signs in with stack.ClientSecret.
	Azure *azuresim.Simulator
	Clock *clocks.FakeClock
	// Options apply from the next Start.
	Options manager.Options
	Hooks

	store  *store
	output output
	// process is nil while the controllers are stopped.
	process *process
	// timers are the test's, and outlive a process.
	timers []*timer
}

// Hooks let a test watch and disturb the controllers. Each may be nil. Azure has hooks of its own.
type Hooks struct {
	// BeforeWrite is called for each write to Kubernetes, except for events. An error refuses the write.
	BeforeWrite func(Write) error
	// AfterWrite is called when a write has taken effect. An error takes the place of the answer.
	AfterWrite func(Write) error
	// AfterReconcile is called with the object, unless that is gone, and with the result. It must not
	// change the object.
	AfterReconcile func(*unstructured.Unstructured, reconcile.Result)
	// BeforeRestart is called between a crash and the next start.
	BeforeRestart func()
}

// timer is work that is repeated.
type timer struct {
	every time.Duration
	due   time.Time
	run   func()
}

// New starts the controllers on an empty cluster. It sets the clock of the simulator, and the transport of the manager.
func New(azure azuresim.Options, options manager.Options) *Stack {
	s := &Stack{Clock: clocks.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), Options: options}
	s.store = newStore(s.Clock)
	s.Client = newClient(s.store)
	azure.Clock = s.Clock
	s.Azure = azuresim.New(azure)
	s.Azure.SetPrincipal(azuresim.Principal{ClientID: azuresim.ClientID, Secrets: []string{stack.ClientSecret}})
	s.Start()
	return s
}

// Start builds new controllers, which remember nothing. It stops those that are running.
func (s *Stack) Start() {
	s.Stop()
	s.deliverChanges() // the new controllers begin with a list
	s.process = startProcess(s)
}

// Stop ends the controllers until the next Start.
func (s *Stack) Stop() {
	s.Crash()
	s.process = nil
}

// Crash kills the controllers, and may be called from a hook. The request in progress gets no answer, and no later
// one reaches Azure or Kubernetes. New controllers start a second later.
func (s *Stack) Crash() {
	if s.process != nil {
		s.process.kill()
	}
}

// Resync queues every object, as the sync period does.
func (s *Stack) Resync() {
	if s.process != nil {
		s.process.resync()
	}
}

// Every has run called at an interval from now on. It is how a test plays the part of another controller.
func (s *Stack) Every(interval time.Duration, run func()) {
	s.timers = append(s.timers, s.newTimer(interval, run))
}

func (s *Stack) newTimer(interval time.Duration, run func()) *timer {
	return &timer{every: interval, due: s.Clock.Now().Add(interval), run: run}
}

// Objects returns every object but events, ordered by kind, namespace and name. Callers must not change them.
func (s *Stack) Objects() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, r := range s.store.all() {
		objects = append(objects, r.Unstructured)
	}
	return objects
}

// RunFor lets time pass.
func (s *Stack) RunFor(d time.Duration) { s.RunUntil(d, func() bool { return false }) }

// RunUntil lets time pass until done returns true, and reports whether that took no longer than limit.
func (s *Stack) RunUntil(limit time.Duration, done func() bool) bool {
	end := s.Clock.Now().Add(limit)
	s.catchUp()
	for !done() {
		if !s.stepBy(end) {
			s.advanceTo(end)
			return false
		}
	}
	return true
}

// Step moves the clock to the next reconcile or timer, and runs that.
func (s *Stack) Step() {
	s.catchUp()
	s.stepBy(s.Clock.Now().Add(cmp.Or(s.Options.SyncPeriod, DefaultSyncPeriod)))
}

// Idle reports whether no object is queued, other than those that asked for a longer delay than d.
func (s *Stack) Idle(d time.Duration) bool {
	s.catchUp()
	return s.process == nil || !s.process.schedule.hasDelayUpTo(d)
}

// stepBy reports whether anything was due by the end. A reconcile goes before a timer of the same moment.
func (s *Stack) stepBy(end time.Time) bool {
	defer s.catchUp()
	next := s.nextTimerBy(end)
	if next != nil {
		end = next.due
	}
	if s.process != nil {
		if it, found := s.process.schedule.takeDueBy(end); found {
			s.advanceTo(it.due)
			s.process.reconcile(it)
			return true
		}
	}
	if next == nil {
		return false
	}
	s.advanceTo(next.due)
	next.due = s.Clock.Now().Add(next.every)
	next.run()
	return true
}

func (s *Stack) nextTimerBy(end time.Time) (next *timer) {
	timers := s.timers
	if s.process != nil {
		timers = slices.Concat(timers, s.process.timers)
	}
	for _, t := range timers {
		if !t.due.After(end) && (next == nil || t.due.Before(next.due)) {
			next = t
		}
	}
	return next
}

func (s *Stack) advanceTo(t time.Time) {
	if t.After(s.Clock.Now()) {
		s.Clock.SetTime(t)
	}
}

// catchUp replaces controllers that have crashed, and tells them of what has changed.
func (s *Stack) catchUp() {
	if s.process != nil && s.process.dead() {
		s.Clock.Step(restartDelay)
		if s.BeforeRestart != nil {
			s.BeforeRestart()
		}
		s.Start()
	}
	s.deliverChanges()
}

func (s *Stack) deliverChanges() {
	for changes := s.store.takeChanges(); len(changes) > 0; changes = s.store.takeChanges() {
		if s.process != nil {
			for _, c := range changes {
				s.process.deliver(c)
			}
		}
		if slices.ContainsFunc(changes, func(c change) bool { return c.before == nil || c.after == nil }) {
			s.output.noteError(s.collectGarbage())
		}
	}
}

// steppingClock is the controllers' clock. Nothing else runs while a reconcile waits, so a wait moves the clock itself.
type steppingClock struct{ *clocks.FakeClock }

func (c steppingClock) After(d time.Duration) <-chan time.Time {
	elapsed := c.FakeClock.After(d)
	c.Step(d)
	return elapsed
}
