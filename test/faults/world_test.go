package faults_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocks "k8s.io/utils/clock/testing"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/claims"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	pace         = outcome.DefaultPace
	subscription = azuresim.SubscriptionID
	syncPeriod   = 10 * time.Minute
	// patience is how much virtual time a world gets to come to rest.
	patience = 6 * time.Hour
)

// subject is an object with Azure resources, as its controller treats it. A new kind joins the
// crash and fault tests by implementing this and appearing in a scenario.
type subject interface {
	// object holds the record.
	object() metav1.Object
	// apply and remove are one visit each. They return nil when they are done.
	apply(context.Context, *converge.Pass) (converge.Result, error)
	remove(context.Context, *converge.Pass) error
	dropStatus()
}

// actor is a subject and what its controller remembers of it.
type actor struct {
	subject
	memory converge.Memory
	// due is when the controller looks next, and last when it did.
	due, last time.Time
	// halt is why the last visit was not done, and notes are what it could not apply.
	halt                    *outcome.Halt
	notes                   []string
	visited, deleting, gone bool
}

// world runs the engine and the plans against the simulator on a virtual clock, one visit at a time.
type world struct {
	clock  *clocks.FakeClock
	azure  *azuresim.Simulator
	client *arm.Client
	actors []*actor
	// key is the cluster's.
	key record.Key

	// ctx ends when the process dies.
	ctx  context.Context
	kill context.CancelFunc
	// onRestart is what else a crash loses.
	onRestart func(*actor)
}

func newWorld(options azuresim.Options) *world {
	w := &world{clock: clocks.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), key: record.Key("key")}
	options.Clock, options.OperationDuration, options.RetryAfterScale = w.clock, cmp.Or(options.OperationDuration, 3*time.Second), 1
	options.Observe = audit.Observe
	w.azure = azuresim.New(options)
	w.start()
	return w
}

// start is a new process: it remembers nothing, and looks at everything.
func (w *world) start() {
	w.ctx, w.kill = context.WithCancel(context.Background())
	w.client = arm.NewConnector(arm.Options{Transport: w.azure, Clock: w.clock}).Client(arm.Public, w.azure.Credential(azuresim.ClientID))
	for _, a := range w.actors {
		a.memory = converge.Memory{}
		if w.onRestart != nil {
			w.onRestart(a)
		}
	}
	w.wake()
}

func (w *world) add(subjects ...subject) {
	for _, s := range subjects {
		w.actors = append(w.actors, &actor{subject: s, due: w.clock.Now()})
	}
}

// wake is what watches do after an edit.
func (w *world) wake() {
	for _, a := range w.actors {
		a.due, a.visited = w.clock.Now(), false
		a.memory.Hurry()
	}
}

// delete marks subjects for deletion, or all if none is given.
func (w *world) delete(subjects ...subject) {
	for _, a := range w.actors {
		a.deleting = a.deleting || len(subjects) == 0 || slices.Contains(subjects, a.subject)
	}
	w.wake()
}

func (w *world) living() []*actor {
	return slices.DeleteFunc(slices.Clone(w.actors), func(a *actor) bool { return a.gone })
}

// runFor lets time pass.
func (w *world) runFor(d time.Duration) {
	end := w.clock.Now().Add(d)
	for w.step(end) {
	}
	w.advanceTo(end)
}

func (w *world) advanceTo(t time.Time) {
	if t.After(w.clock.Now()) {
		w.clock.SetTime(t)
	}
}

// settle runs until every object is ready or gone.
func (w *world) settle() {
	GinkgoHelper()
	end := w.clock.Now().Add(patience)
	for slices.ContainsFunc(w.living(), func(a *actor) bool { return !a.visited || a.halt != nil }) {
		if !w.step(end) {
			Fail("never came to rest:\n" + w.String())
		}
	}
}

// step makes the next visit that is due by end, if there is one.
func (w *world) step(end time.Time) bool {
	living := w.living()
	if len(living) == 0 {
		return false
	}
	a := slices.MinFunc(living, func(a, b *actor) int { return a.due.Compare(b.due) })
	if a.due.After(end) {
		return false
	}
	w.advanceTo(a.due)
	w.visit(a)
	if w.ctx.Err() != nil {
		w.clock.Step(time.Second)
		w.start()
	}
	return true
}

func (w *world) visit(a *actor) {
	obj := a.object()
	r, err := record.Read(obj)
	Expect(err).NotTo(HaveOccurred())
	pass := &converge.Pass{
		Azure: w.client, Record: r, Memory: &a.memory, Clock: w.clock, Pace: pace, Claims: claimsFor{w, a},
		Owner: converge.Owner{Namespace: obj.GetNamespace(), Cluster: clusterName},
		Key:   func(context.Context) (record.Key, error) { return w.key, nil },
		Save:  func(ctx context.Context) error { return writeUnlessDead(ctx, obj, r) },
	}

	if a.visited && a.halt == nil {
		pass.ListedSince = a.last
	}
	a.last = w.clock.Now()

	var result converge.Result
	if a.deleting {
		err = a.remove(w.ctx, pass)
		a.gone = err == nil && w.ctx.Err() == nil
	} else {
		result, err = a.apply(w.ctx, pass)
	}
	a.halt, a.notes, a.visited = outcome.Of(err), result.Notes, true
	a.due = w.clock.Now().Add(cmp.Or(result.Recheck, syncPeriod))
	if a.halt != nil && !errors.Is(err, context.Canceled) {
		Expect(a.halt.State).NotTo(Equal(outcome.Failed), a.halt.Message)
		Expect(a.halt.After).To(BeNumerically("<=", outcome.LongestBackoff), a.halt.Message)
		Expect(stack.Markers(a.halt.Message)).To(BeEmpty())
		a.due = w.clock.Now().Add(cmp.Or(a.halt.After, pace.Soon()))
	}
	Expect(stack.Markers(fmt.Sprint(obj.GetAnnotations(), a.notes))).To(BeEmpty())
}

// claimsFor shows an actor the records of all that have not gone.
type claimsFor struct {
	w     *world
	asker *actor
}

func (c claimsFor) On(ctx context.Context, id arm.ID) ([]record.Claim, error) {
	all, err := c.Within(ctx, id)
	return slices.DeleteFunc(all, func(claim record.Claim) bool { return !claim.ID.Is(id) }), err
}

func (c claimsFor) Within(_ context.Context, id arm.ID) (all []record.Claim, _ error) {
	for _, a := range c.w.living() {
		for _, claim := range claims.Of(fmt.Sprintf("%T", a.subject), a.object(), nil) {
			if claim.ID.Is(id) || claim.ID.Within(id) {
				claim.Own, claim.Leaving = a == c.asker, a.deleting
				all = append(all, claim)
			}
		}
	}
	return all, nil
}

func writeUnlessDead(ctx context.Context, obj metav1.Object, r *record.Record) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return record.Write(obj, r)
}

func (w *world) String() string {
	var text strings.Builder
	for _, a := range w.living() {
		fmt.Fprintf(&text, "%s (deleting: %t): %v %v\n", a.object().GetName(), a.deleting, a.halt, a.notes)
	}
	writes := w.azure.Writes("")
	for _, write := range writes[max(0, len(writes)-25):] {
		fmt.Fprintln(&text, write.Time.Format(time.TimeOnly), write)
	}
	return text.String() + w.azure.Tree("")
}
