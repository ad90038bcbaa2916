package faults_test

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/virtual"
)

var _ = Describe("Faults at random", func() {
	for seed, labels := range seeds {
		s := scenarios[seed%uint64(len(scenarios))]
		It(fmt.Sprintf("leave %s as its objects say, with seed %d", s.name, seed), labels, func() {
			random := rand.New(rand.NewPCG(seed, 0))
			options := awkwardAzure(random)
			aWhile := func() time.Duration { return time.Duration(random.IntN(400)) * time.Second }

			f, edits := s.start(options)
			defer f.virtual.Stop()
			before := f.Azure.Snapshot("")
			order := random.Perm(len(edits))[:random.IntN(len(edits)+1)]
			f.injectFaults(seed)
			for _, i := range order {
				f.runFor(aWhile())
				edits[i]()
			}
			f.runFor(aWhile())

			// One run in three is deleted wherever it stands.
			if random.IntN(3) > 0 {
				f.liftFaults()
				f.settle()
				f.runFor(pace.Lag())
				f.expectAzureToHold(s.undisturbed(options.Variants, order))
				f.expectRest()
				f.injectFaults(seed)
			}
			f.expectTracelessDeletion(anyDeletion(random), before)
			f.expectUnwritten(before)
		})
	}
})

// seeds yields those that the environment asks for. By default each scenario has one, and more under the label full.
func seeds(yield func(uint64, Labels) bool) {
	if one, err := strconv.ParseUint(os.Getenv("CAPAZ_SEED"), 10, 64); err == nil {
		yield(one, nil)
		return
	}
	count, err := strconv.ParseUint(os.Getenv("CAPAZ_SEEDS"), 10, 64)
	quick := count
	if err != nil {
		quick = uint64(len(scenarios))
		count = 10 * quick
	}
	for seed := range count {
		var labels Labels
		if seed >= quick {
			labels = Label("full")
		}
		if !yield(seed, labels) {
			return
		}
	}
}

// undisturbed is what Azure holds when the edits come first and nothing goes wrong.
func (s scenario) undisturbed(variants azuresim.Variants, order []int) azureState {
	GinkgoHelper()
	f, edits := s.start(azuresim.Options{OperationDuration: noWait, Variants: variants})
	defer f.virtual.Stop()
	for _, i := range order {
		edits[i]()
	}
	f.settle()
	return f.azureState()
}

// awkwardAzure lags, and takes either side wherever Azure's behaviour is not known for sure.
func awkwardAzure(random *rand.Rand) azuresim.Options {
	options := azuresim.Options{
		OperationDuration: time.Duration(1+random.IntN(40)) * time.Second,
		ReadLag:           time.Duration(random.IntN(3)*random.IntN(10)) * time.Second,
		NICHold:           azuresim.AzureNICHold,
		PageSize:          1 + random.IntN(200),
		EmptyPages:        random.IntN(2) == 0,
	}
	for _, variant := range reflect.ValueOf(&options.Variants).Elem().Fields() {
		if variant.Kind() == reflect.Bool {
			variant.SetBool(random.IntN(3) == 0)
		}
	}
	return options
}

// injectFaults injects every sort of fault. Whether one strikes depends only on the seed and the request, and not on
// the order in which parallel requests arrive.
func (f *virtualFixture) injectFaults(seed uint64) {
	f.injectAzureFaults(seed)
	f.injectKubernetesFaults(seed)
}

func (f *virtualFixture) liftFaults() {
	f.Azure.LiftFaults("")
	f.virtual.BeforeWrite = nil
	f.virtual.AfterWrite = nil
}

func (f *virtualFixture) injectAzureFaults(seed uint64) {
	sometimes := func(fault string, percent uint64, m azuresim.Match) azuresim.Match {
		m.Scope = subscription
		m.If = func(r azuresim.Request) bool {
			return strikes(percent, seed, fault, r.Method, r.ID, r.Poll, r.Time.UnixNano())
		}
		return m
	}
	all := azuresim.Match{}
	writes := azuresim.Match{Writes: true}
	puts := azuresim.Match{Method: http.MethodPut}
	internalError := azuresim.Error{Code: "InternalServerError", Message: "An error occurred."}

	f.Azure.Refuse(sometimes("throttle", 1, all), azuresim.Throttled(20*time.Second))
	f.Azure.Refuse(sometimes("outage", 1, all), azuresim.HTMLError())
	f.Azure.DropRequests(sometimes("timeout", 1, all))
	f.Azure.Refuse(sometimes("busy", 4, writes), azuresim.Busy(11*time.Second))
	f.Azure.Refuse(sometimes("role", 2, writes), azuresim.MissingRole())
	f.Azure.LoseReplies(sometimes("lost", 6, writes))
	f.Azure.ReplaceReplies(sometimes("gateway", 4, writes), azuresim.GatewayTimeout())
	f.Azure.FailOperations(sometimes("failed", 8, writes), internalError)
	f.Azure.ExpirePolls(sometimes("expired", 5, all))
	f.Azure.After(sometimes("crash", 3, writes), func(azuresim.Request) { f.virtual.Crash() })
	f.Azure.Before(sometimes("etag", 15, puts), func(r azuresim.Request) {
		if r.IfMatch != "" {
			_ = f.Azure.Update(r.ID, func(azuresim.Resource) {}) // it may have gone since
		}
	})
}

var errKubernetesDown = errors.New("the test has cut the connection to the API server")

func (f *virtualFixture) injectKubernetesFaults(seed uint64) {
	// A write that has lost a race is sent again at the same moment, so the count tells the attempts apart.
	attempts := map[virtual.Write]int{}
	sometimes := func(fault string, percent uint64, w virtual.Write) bool {
		return strikes(percent, seed, fault, w, attempts[w])
	}
	f.virtual.BeforeWrite = func(w virtual.Write) error {
		attempts[w]++
		if sometimes("race", 3, w) {
			f.touch(w)
		}
		if sometimes("refused", 1, w) {
			return errKubernetesDown
		}
		return nil
	}
	f.virtual.AfterWrite = func(w virtual.Write) error {
		if sometimes("crash", 1, w) {
			f.virtual.Crash()
		}
		if sometimes("lost", 1, w) {
			return errKubernetesDown
		}
		return nil
	}
}

// touch changes the object of a write, as another controller might, so that the write loses a race.
func (f *virtualFixture) touch(w virtual.Write) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(w.Kind)
	obj.SetNamespace(w.Key.Namespace)
	obj.SetName(w.Key.Name)
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"touched":"%d"}}}`, f.virtual.Clock.Now().UnixNano())
	_ = f.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)) // it may not exist
}

// strikes is true for so many percent of all facts, and always the same for a seed and the same facts.
func strikes(percent, seed uint64, facts ...any) bool {
	return rand.New(rand.NewPCG(seed, hashOf(facts...))).Uint64N(100) < percent
}

func hashOf(facts ...any) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, facts...)
	return hash.Sum64()
}
