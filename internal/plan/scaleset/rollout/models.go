package rollout

import (
	"cmp"
	"slices"
)

const (
	// maxModels is how many models Azure lets the instances of a scale set be spread over.
	maxModels = 10
	// manyOrigins is the number of origins among outdated instances from which freeing models outranks deletePolicy.
	manyOrigins = 4
)

// FreeModel is the step for a pool that can add no instance, because Azure's models are used up. Such a pool has no
// surge, so it does without one instance, as it would if maxSurge and maxUnavailable were both zero. The step is empty
// unless the origins prove that this is needed and that it frees a model.
func FreeModel(instances []Instance, replicas int, strategy Strategy) Step {
	counts := countOrigins(instances, func(Instance) bool { return true })
	if len(counts) < maxModels || len(instances) > replicas || slices.ContainsFunc(instances, leaving) {
		return Step{}
	}
	p := newPool(instances, strategy)
	p.remove(Blocking, 1, len(instances)-1, func(i Instance) bool { return i.Outdated && counts[i.Origin] == 1 })
	return Step{Remove: p.removed}
}

// rarestFirst orders outdated instances so that their removal frees a model soonest. It has no preference while they
// have few origins.
func rarestFirst(instances []Instance) func(a, b Instance) int {
	counts := countOrigins(instances, outdated)
	if len(counts) < manyOrigins {
		clear(counts)
	}
	return func(a, b Instance) int { return cmp.Compare(counts[a.Origin], counts[b.Origin]) }
}

func countOrigins(instances []Instance, matches func(Instance) bool) map[string]int {
	counts := map[string]int{}
	for _, instance := range instances {
		if matches(instance) {
			counts[instance.Origin]++
		}
	}
	return counts
}
