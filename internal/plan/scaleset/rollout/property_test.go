package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

// fleet is a pool in which things take time and go wrong.
type fleet struct {
	*rand.Rand
	instances []rollout.Instance
	made      int

	replicas int
	strategy rollout.Strategy
	// surge and unavailable are in percent if percent is set.
	surge, unavailable int
	percent            bool
}

func newFleet(seed uint64) *fleet {
	f := &fleet{Rand: rand.New(rand.NewPCG(seed, 0))}
	f.replicas, f.surge, f.unavailable = f.IntN(25), f.IntN(4), f.IntN(4)
	unit := ""
	if f.percent = f.IntN(2) == 0; f.percent {
		unit, f.surge, f.unavailable = "%", f.surge*f.IntN(40), f.unavailable*f.IntN(40)
	}
	var err error
	f.strategy, err = strategyOf(fmt.Sprintf("maxSurge: %d%s, maxUnavailable: %d%[2]s, deletePolicy: %[4]s",
		f.surge, unit, f.unavailable, []string{"Oldest", "Newest", "Random"}[f.IntN(3)]))
	Expect(err).NotTo(HaveOccurred())
	f.add(f.replicas)
	for i := range f.instances {
		f.instances[i].Health, f.instances[i].Outdated = rollout.Healthy, true
	}
	return f
}

func (f *fleet) limits() (ceiling, floor int) {
	surge, unavailable := f.surge, f.unavailable
	if f.percent {
		surge, unavailable = (surge*f.replicas+99)/100, unavailable*f.replicas/100
	}
	if surge+unavailable == 0 {
		unavailable = 1
	}
	return f.replicas + surge, f.replicas - unavailable
}

func (f *fleet) add(count int) {
	for range count {
		f.made++
		f.instances = append(f.instances, rollout.Instance{Name: fmt.Sprint(f.made), Created: time.Unix(int64(f.made), 0)})
	}
}

func (f *fleet) one(in int) bool { return f.IntN(in) == 0 }

// trouble is what Azure, the nodes and the user do between two steps.
func (f *fleet) trouble() {
	changed, outage := f.one(25), f.one(30)
	for i := range f.instances {
		instance := &f.instances[i]
		instance.Outdated = instance.Outdated || changed
		switch {
		case outage, f.one(40):
			instance.Health = []rollout.Health{rollout.Unknown, rollout.Unhealthy}[f.IntN(2)]
		case f.one(50):
			instance.Broken, instance.Health = true, rollout.Unhealthy // it never joined, or was evicted and deallocated
		case f.one(49):
			instance.Failed, instance.Health = true, rollout.Unhealthy
		case f.one(200):
			instance.Marked = true
		case f.one(199):
			instance.Leaving = true
		}
	}
	f.instances = slices.DeleteFunc(f.instances, func(rollout.Instance) bool { return f.one(80) }) // evicted and deleted
	if f.one(30) {
		f.replicas = f.IntN(25)
	}
}

// progress lets some nodes report and some deletions end.
func (f *fleet) progress() {
	for i := range f.instances {
		switch instance := &f.instances[i]; {
		case f.one(2):
		case instance.Broken, instance.Failed:
			instance.Health = rollout.Unhealthy
		default:
			instance.Health = rollout.Healthy
		}
	}
	f.instances = slices.DeleteFunc(f.instances, func(i rollout.Instance) bool { return i.Leaving && f.one(2) })
}

// step takes the next one, and returns the promise that it broke, if any.
func (f *fleet) step() (broken string) {
	ceiling, floor := f.limits()
	step := rollout.Next(slices.Clone(f.instances), f.replicas, f.strategy)
	tookHealthy := false
	for _, removal := range step.Remove {
		instance := &f.instances[slices.IndexFunc(f.instances, func(i rollout.Instance) bool { return i.Name == removal.Name })]
		if instance.Leaving || instance.Health == rollout.Unknown {
			return fmt.Sprintf("removed %+v", *instance)
		}
		instance.Leaving, tookHealthy = true, tookHealthy || instance.Health == rollout.Healthy && !instance.Marked
	}
	healthy := len(slices.DeleteFunc(slices.Clone(f.instances), func(i rollout.Instance) bool { return i.Leaving || i.Health != rollout.Healthy }))
	if tookHealthy && healthy < floor {
		return fmt.Sprintf("left %d healthy, below %d", healthy, floor)
	}
	if f.add(step.Add); step.Add > 0 && len(f.instances) > ceiling {
		return fmt.Sprintf("made %d instances, above %d", len(f.instances), ceiling)
	}
	return ""
}

func (f *fleet) done() bool {
	return len(f.instances) == f.replicas && !slices.ContainsFunc(f.instances, func(i rollout.Instance) bool {
		return i != rollout.Instance{Name: i.Name, Created: i.Created, Health: rollout.Healthy}
	})
}

// finish runs without trouble until the fleet is as it should be.
func (f *fleet) finish(seed uint64) {
	GinkgoHelper()
	for round := 0; !f.done(); round++ {
		if broken := f.step(); broken != "" || round > 1000 {
			Fail(fmt.Sprintf("seed %d, round %d of the recovery: %s\n%+v", seed, round, broken, f))
		}
		f.progress()
	}
	Expect(rollout.Next(f.instances, f.replicas, f.strategy)).To(BeZero(), "seed %d", seed)
}

var _ = Describe("A rolling update", func() {
	It("ends, within the surge and above the floor, while instances fail and are evicted", func() {
		for seed := range uint64(1500) {
			f := newFleet(seed)
			for round := range f.IntN(80) {
				f.trouble()
				if broken := f.step(); broken != "" {
					Fail(fmt.Sprintf("seed %d, round %d: %s\n%+v", seed, round, broken, f))
				}
				f.progress()
			}
			f.finish(seed)
		}
	})

	It("replaces each instance once when nothing goes wrong", func() {
		for seed := range uint64(500) {
			f := newFleet(seed)
			f.finish(seed)
			Expect(f.made).To(Equal(2*f.replicas), "seed %d", seed)
		}
	})
})
