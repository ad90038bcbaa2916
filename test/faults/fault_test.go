package faults_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func seeds() (all []uint64) {
	if one, err := strconv.ParseUint(os.Getenv("CAPAZ_SEED"), 10, 64); err == nil {
		return []uint64{one}
	}
	count, err := strconv.ParseUint(os.Getenv("CAPAZ_SEEDS"), 10, 64)
	if err != nil {
		count = 4 * uint64(len(scenarios))
	}
	for seed := range count {
		all = append(all, seed)
	}
	return all
}

// awkward is an Azure that lags, and takes either side wherever its behaviour is not known for sure.
func awkward(random *rand.Rand) azuresim.Options {
	options := azuresim.Options{
		OperationDuration: time.Duration(1+random.IntN(40)) * time.Second,
		ReadLag:           time.Duration(random.IntN(3)*random.IntN(10)) * time.Second,
		NICHold:           azuresim.AzureNICHold, PageSize: 1 + random.IntN(200), EmptyPages: random.IntN(2) == 0,
	}
	for _, variant := range reflect.ValueOf(&options.Variants).Elem().Fields() {
		if variant.Kind() == reflect.Bool {
			variant.SetBool(random.IntN(3) == 0)
		}
	}
	return options
}

// disturb injects every sort of fault. Whether one strikes depends only on the seed and the
// request, not on the order in which parallel requests arrive.
func (w *world) disturb(seed uint64) {
	sometimes := func(fault string, percent uint64, m azuresim.Match) azuresim.Match {
		m.Scope = subscription
		m.If = func(r azuresim.Request) bool {
			h := fnv.New64a()
			fmt.Fprint(h, fault, r.Method, r.ID, r.Poll, r.Time.UnixNano())
			return rand.New(rand.NewPCG(seed, h.Sum64())).Uint64N(100) < percent
		}
		return m
	}
	all, writes := azuresim.Match{}, azuresim.Match{Writes: true}
	w.azure.Refuse(sometimes("throttle", 1, all), azuresim.Throttled(20*time.Second))
	w.azure.Refuse(sometimes("outage", 1, all), azuresim.HTMLError())
	w.azure.DropRequests(sometimes("timeout", 1, all))
	w.azure.Refuse(sometimes("busy", 4, writes), azuresim.Busy(11*time.Second))
	w.azure.Refuse(sometimes("role", 2, writes), azuresim.MissingRole())
	w.azure.LoseReplies(sometimes("lost", 6, writes))
	w.azure.ReplaceReplies(sometimes("gateway", 4, writes), azuresim.GatewayTimeout())
	w.azure.FailOperations(sometimes("failed", 8, writes), azuresim.Error{Code: "InternalServerError", Message: "An error occurred."})
	w.azure.ExpirePolls(sometimes("expired", 5, all))
	w.azure.After(sometimes("crash", 3, writes), func(azuresim.Request) { w.kill() })
	w.azure.Before(sometimes("etag", 15, azuresim.Match{Method: http.MethodPut}), func(r azuresim.Request) {
		if r.IfMatch != "" {
			_ = w.azure.Update(r.ID, func(azuresim.Resource) {}) // it may have gone since
		}
	})
}

var _ = Describe("Faults at random", func() {
	for _, seed := range seeds() {
		s := scenarios[seed%uint64(len(scenarios))]
		It(fmt.Sprintf("leave %s as its objects say, with seed %d", s.name, seed), func() {
			random := rand.New(rand.NewPCG(seed, 0))
			options := awkward(random)
			moment := func() time.Duration { return time.Duration(random.IntN(400)) * time.Second }

			w, edits := s.stage(options)
			before := w.azure.Snapshot("")
			order := random.Perm(len(edits))[:random.IntN(len(edits)+1)]
			w.disturb(seed)
			for _, i := range order {
				w.runFor(moment())
				edits[i](w)
				w.wake()
			}
			w.runFor(moment())

			// One run in three is deleted wherever it stands.
			if random.IntN(3) > 0 {
				w.azure.LiftFaults("")
				w.wake()
				w.settle()
				w.runFor(pace.Lag())
				w.expectSameAs(s.undisturbed(options, order))
				w.expectRest()
				w.disturb(seed)
			}
			w.expectTracelessDeletion(before)
			w.expectUnwritten(before)
		})
	}
})

// undisturbed is what Azure holds when the edits come first and nothing goes wrong.
func (s scenario) undisturbed(options azuresim.Options, order []int) azuresim.Snapshot {
	GinkgoHelper()
	w, edits := s.stage(options)
	for _, i := range order {
		edits[i](w)
	}
	w.settle()
	return w.essence()
}
