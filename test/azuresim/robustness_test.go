package azuresim_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

// pathsIn is the path of every member of every object in a value.
func pathsIn(prefix string, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(append(paths, prefix+name), pathsIn(prefix+name+".", value[name])...)
		}
	case []any:
		for i, element := range value {
			paths = append(paths, pathsIn(fmt.Sprint(prefix, i, "."), element)...)
		}
	}
	return paths
}

var _ = DescribeTable("A body with a member of the wrong type is answered, and what it made can be deleted",
	func(id string, body func() Resource) {
		for _, path := range pathsIn("", map[string]any(body())) {
			for _, wrong := range []any{nil, "text", -1, []any{"text"}} {
				f := withNetwork(Options{})
				f.put(id, with(body(), path, wrong))
				f.put(id, body())
				f.put(id, with(body(), path, wrong))
				Expect(f.delete(group)).To(beAccepted())
				Expect(ids(f.List(""))).To(BeEmpty(), "%s = %v", path, wrong)
			}
		}
	},
	Entry("for a Uniform scale set", scaleSet, func() Resource { return uniformBody(1) }),
	Entry("for a Flexible scale set", scaleSet, func() Resource { return flexibleBody(1) }),
	Entry("for a managed cluster", cluster, func() Resource { return clusterBody("addonProfiles.a.enabled", true) }),
)

var _ = DescribeTable("Whatever is done to a scale set, it ends up with as many instances as its capacity",
	func(body func(int, ...any) Resource) {
		for seed := range uint64(10) {
			random := rand.New(rand.NewPCG(seed, 0))
			f := withNetwork(Options{OperationDuration: 3 * time.Second})
			f.mustPut(scaleSet, body(3))
			for range 40 {
				some := Instance{ID: ScaleSetVMs.ID(scaleSet, "0"), InstanceID: "0"}
				if instances := f.Instances(scaleSet); len(instances) > 0 {
					some = instances[random.IntN(len(instances))]
				}
				steps := []func(){
					func() { f.send(http.MethodPatch, scaleSet, with(Resource{}, "sku.capacity", random.IntN(6))) },
					func() { Expect(f.SetCapacity(scaleSet, random.IntN(6))).To(Succeed()) },
					func() { f.delete(some.ID) },
					func() { f.deleteInstances(some.InstanceID) },
					func() { _ = f.Delete(some.ID) },
					func() { _ = f.Fail(some.ID, AllocationFailed()) },
					func() { f.FailOperations(Match{Times: 1}, AllocationFailed()) },
					func() { f.clock.Step(2 * time.Second) },
				}
				steps[random.IntN(len(steps))]()
			}
			f.clock.Step(time.Minute)
			Expect(f.Running("")).To(BeEmpty())
			Expect(f.capacity()).To(BeEquivalentTo(len(f.Instances(scaleSet))), "seed %d", seed)
		}
	}, Entry("if it is Uniform", uniformBody), Entry("if it is Flexible", flexibleBody))
