// Package rollout decides how a pool gets from the instances that it has to those that it should
// have. It is a pure function of the present, so there is no progress to keep or to lose.
package rollout

import (
	"cmp"
	"slices"
	"time"
)

// Health is the state of an instance's node. Less healthy instances are removed first.
type Health int

const (
	// Unknown neither counts as available nor is ever removed.
	Unknown Health = iota
	// Unhealthy has not joined the cluster, or is not ready.
	Unhealthy
	// Healthy is available.
	Healthy
)

// Instance is one member of a pool.
type Instance struct {
	Name    string
	Created time.Time
	Health  Health
	// Outdated was built from an earlier spec.
	Outdated bool
	// Origin is the same for instances that may share one of Azure's models.
	Origin string
	// Broken was evicted, or failed before its node joined, and will not recover by itself.
	Broken bool
	// Failed has that provisioning state in Azure. A failed disk or extension fails the VM too, so its node may work.
	Failed bool
	// Marked was singled out for deletion by a person or an autoscaler.
	Marked bool
	// Leaving is being drained or deleted. It takes up room, and is no longer available.
	Leaving bool
}

// Cause is why an instance is removed.
type Cause string

// The causes read as the end of a sentence about the instance.
const (
	Marked   Cause = "is marked for deletion"
	Broken   Cause = "has failed or was evicted"
	Outdated Cause = "is out of date"
	Surplus  Cause = "is no longer needed"
	Blocking Cause = "is out of date and holds one of the ten models that Azure allows"
)

// Causes are all of them.
var Causes = []Cause{Marked, Broken, Surplus, Outdated, Blocking}

// Removal is an instance to drain and delete.
type Removal struct {
	Name  string
	Cause Cause
}

// Step is what to do now. The zero value is to do nothing.
type Step struct {
	// Add is how many instances to create.
	Add    int
	Remove []Removal
}

// Next is the step that brings the instances closer to replicas of them, all up to date. It never
// takes their number above replicas plus the surge. Unless an instance is marked, it removes no
// healthy one that is needed to keep replicas less the unavailable healthy.
func Next(instances []Instance, replicas int, strategy Strategy) Step {
	surge, unavailable := strategy.limits(replicas)
	p := newPool(instances, strategy)
	step := Step{Add: max(0, min(replicas-p.count(holdsItsPlace), replicas+surge-len(instances)))}

	p.remove(Marked, len(instances), 0, marked)
	// A short outage can make every node look unready, so failed instances are removed a few at a time.
	p.remove(Broken, max(1, unavailable)-p.count(leaving), 0, failed)
	p.remove(Broken, len(instances), 0, broken)
	p.remove(Surplus, p.count(current)-replicas, replicas, current)

	// For the same reason, unhealthy instances are on the same budget as healthy ones. New ones add
	// to it only once they are healthy.
	floor := max(0, replicas-unavailable)
	proven := p.count(func(i Instance) bool { return outdated(i) || available(i) })
	p.remove(Outdated, proven-floor, floor, outdated)

	step.Remove = p.removed
	return step
}

func marked(i Instance) bool    { return i.Marked }
func failed(i Instance) bool    { return i.Failed && i.Health == Unhealthy }
func broken(i Instance) bool    { return i.Broken && i.Health == Unhealthy }
func leaving(i Instance) bool   { return i.Leaving }
func current(i Instance) bool   { return !i.Leaving && !i.Outdated }
func outdated(i Instance) bool  { return !i.Leaving && i.Outdated }
func available(i Instance) bool { return !i.Leaving && i.Health == Healthy }

// holdsItsPlace keeps a marked instance from being replaced until it has gone. An autoscaler marks
// one first, and only then lowers the count.
func holdsItsPlace(i Instance) bool { return current(i) || i.Marked }

// pool is the instances in the order in which they should go.
type pool struct {
	instances []Instance
	removed   []Removal
}

func newPool(instances []Instance, strategy Strategy) *pool {
	toFreeModels := rarestFirst(instances)
	return &pool{instances: slices.SortedFunc(slices.Values(instances), func(a, b Instance) int {
		return cmp.Or(cmp.Compare(a.Health, b.Health), toFreeModels(a, b), strategy.compare(a, b))
	})}
}

func (p *pool) count(matches func(Instance) bool) (n int) {
	for _, instance := range p.instances {
		if matches(instance) {
			n++
		}
	}
	return n
}

// remove takes at most limit of the eligible instances, and leaves at least floor healthy ones.
func (p *pool) remove(cause Cause, limit, floor int, eligible func(Instance) bool) {
	healthy := p.count(available)
	for i, instance := range p.instances {
		if limit <= 0 || instance.Leaving || instance.Health == Unknown || !eligible(instance) {
			continue
		}
		if instance.Health == Healthy {
			if healthy <= floor {
				return
			}
			healthy--
		}
		limit--
		p.instances[i].Leaving = true
		p.removed = append(p.removed, Removal{instance.Name, cause})
	}
}
