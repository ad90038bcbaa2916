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

// pool is a simulated pool in which things take time and go wrong.
type pool struct {
	*rand.Rand
	instances []rollout.Instance
	made      int

	replicas int
	strategy rollout.Strategy
	// surge and unavailable are in percent if percent is set.
	surge, unavailable int
	percent            bool
}

func newPool(seed uint64) *pool {
	p := &pool{Rand: rand.New(rand.NewPCG(seed, 0))}
	p.replicas = p.IntN(25)
	p.surge = p.IntN(4)
	p.unavailable = p.IntN(4)
	p.percent = p.IntN(2) == 0
	unit := ""
	if p.percent {
		unit = "%"
		p.surge *= p.IntN(40)
		p.unavailable *= p.IntN(40)
	}
	var err error
	p.strategy, err = strategyOf(fmt.Sprintf("maxSurge: %d%s, maxUnavailable: %d%[2]s, deletePolicy: %[4]s",
		p.surge, unit, p.unavailable, []string{"Oldest", "Newest", "Random"}[p.IntN(3)]))
	Expect(err).NotTo(HaveOccurred())
	p.add(p.replicas)
	for i := range p.instances {
		p.instances[i].Health = rollout.Healthy
		p.instances[i].Outdated = true
	}
	return p
}

func (p *pool) limits() (ceiling, floor int) {
	surge := p.surge
	unavailable := p.unavailable
	if p.percent {
		surge = (surge*p.replicas + 99) / 100
		unavailable = unavailable * p.replicas / 100
	}
	if surge+unavailable == 0 {
		unavailable = 1
	}
	return p.replicas + surge, p.replicas - unavailable
}

func (p *pool) add(count int) {
	for range count {
		p.made++
		p.instances = append(p.instances,
			rollout.Instance{Name: fmt.Sprint(p.made), Created: time.Unix(int64(p.made), 0)})
	}
}

func (p *pool) oneIn(n int) bool { return p.IntN(n) == 0 }

// trouble is what Azure, the nodes and the user do between two steps.
func (p *pool) trouble() {
	changed := p.oneIn(25)
	outage := p.oneIn(30)
	for i := range p.instances {
		instance := &p.instances[i]
		instance.Outdated = instance.Outdated || changed
		switch {
		case outage, p.oneIn(40):
			instance.Health = []rollout.Health{rollout.Unknown, rollout.Unhealthy}[p.IntN(2)]
		case p.oneIn(50):
			instance.Broken = true // it never joined, or was evicted and deallocated
			instance.Health = rollout.Unhealthy
		case p.oneIn(49):
			instance.Failed = true
			instance.Health = rollout.Unhealthy
		case p.oneIn(200):
			instance.Marked = true
		case p.oneIn(199):
			instance.Leaving = true
		}
	}
	evictedAndDeleted := func(rollout.Instance) bool { return p.oneIn(80) }
	p.instances = slices.DeleteFunc(p.instances, evictedAndDeleted)
	if p.oneIn(30) {
		p.replicas = p.IntN(25)
	}
}

// progress lets some nodes report and some deletions end.
func (p *pool) progress() {
	for i := range p.instances {
		switch instance := &p.instances[i]; {
		case p.oneIn(2):
		case instance.Broken, instance.Failed:
			instance.Health = rollout.Unhealthy
		default:
			instance.Health = rollout.Healthy
		}
	}
	p.instances = slices.DeleteFunc(p.instances, func(i rollout.Instance) bool { return i.Leaving && p.oneIn(2) })
}

// step takes the next one, and returns the promise that it broke, if any.
func (p *pool) step() (broken string) {
	ceiling, floor := p.limits()
	step := rollout.Next(slices.Clone(p.instances), p.replicas, p.strategy)
	tookHealthy := false
	for _, removal := range step.Remove {
		at := slices.IndexFunc(p.instances, func(i rollout.Instance) bool { return i.Name == removal.Name })
		instance := &p.instances[at]
		if instance.Leaving || instance.Health == rollout.Unknown {
			return fmt.Sprintf("removed %+v", *instance)
		}
		instance.Leaving = true
		tookHealthy = tookHealthy || instance.Health == rollout.Healthy && !instance.Marked
	}
	unavailable := func(i rollout.Instance) bool { return i.Leaving || i.Health != rollout.Healthy }
	healthy := len(slices.DeleteFunc(slices.Clone(p.instances), unavailable))
	if tookHealthy && healthy < floor {
		return fmt.Sprintf("left %d healthy, below %d", healthy, floor)
	}
	p.add(step.Add)
	if step.Add > 0 && len(p.instances) > ceiling {
		return fmt.Sprintf("made %d instances, above %d", len(p.instances), ceiling)
	}
	return ""
}

func (p *pool) done() bool {
	return len(p.instances) == p.replicas && !slices.ContainsFunc(p.instances, func(i rollout.Instance) bool {
		return i != rollout.Instance{Name: i.Name, Created: i.Created, Health: rollout.Healthy}
	})
}

// finish runs without trouble until the pool is as it should be.
func (p *pool) finish(seed uint64) {
	GinkgoHelper()
	for round := 0; !p.done(); round++ {
		broken := p.step()
		if broken != "" || round > 1000 {
			Fail(fmt.Sprintf("seed %d, round %d of the recovery: %s\n%+v", seed, round, broken, p))
		}
		p.progress()
	}
	Expect(rollout.Next(p.instances, p.replicas, p.strategy)).To(BeZero(), "seed %d", seed)
}

var _ = Describe("A rolling update", func() {
	It("ends, within the surge and above the floor, while instances fail and are evicted", func() {
		for seed := range uint64(1500) {
			p := newPool(seed)
			for round := range p.IntN(80) {
				p.trouble()
				broken := p.step()
				if broken != "" {
					Fail(fmt.Sprintf("seed %d, round %d: %s\n%+v", seed, round, broken, p))
				}
				p.progress()
			}
			p.finish(seed)
		}
	})

	It("replaces each instance once when nothing goes wrong", func() {
		for seed := range uint64(500) {
			p := newPool(seed)
			p.finish(seed)
			Expect(p.made).To(Equal(2*p.replicas), "seed %d", seed)
		}
	})
})
