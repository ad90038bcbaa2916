package crds_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("CRDs that are removed, installed and broken in random order", Label("full"), func() {
	seeds, _ := strconv.ParseUint(os.Getenv("CAPAZ_SEEDS"), 10, 64)
	for seed := range max(seeds, 1) {
		It(fmt.Sprintf("leave every object ready, Azure whole and no goroutine behind, with seed %d", seed+1), func() {
			c := randomRun{
				tenants: tenants{newTenant(shippedRoles), newTenant(oneRole)},
				random:  rand.New(rand.NewPCG(seed+1, 0)),
				faults:  map[string][]*faultproxy.Rule{},
			}
			for _, kind := range allKinds {
				c.each(func(t *tenant) { t.expectState(kind, "Ready") })
			}
			Eventually(c.openWatches).Should(HaveEach(1))
			c.expectQuiet()
			goroutines := controllerGoroutines()
			watches := c.openWatches()

			// The faults begin while the clusters are being built.
			c.each(func(t *tenant) {
				t.Azure.Delay(azuresim.Match{Scope: t.Subscription}, fixture.Pace.Soon())
				t.apply()
			})
			for range 16 {
				time.Sleep(time.Duration(c.random.Int64N(int64(fixture.Pace.Lag()))))
				c.step()
			}

			for _, kind := range allKinds {
				c.repair(kind)
			}
			for len(c.removed) > 0 {
				c.restore(c.removed[0])
			}
			c.each(func(t *tenant) {
				Eventually(t.beingDeleted).Should(BeEmpty())
				t.apply()
			})
			c.each(func(t *tenant) {
				t.ExpectReady(t.cluster, t.machine, t.Identity)
				Expect(t.Azure.Writes(t.Subscription).Matching(azuresim.Match{Method: http.MethodDelete})).To(BeEmpty())
				for id := range t.Azure.Snapshot(t.Subscription) {
					Expect(t.Azure.Created(id)).To(BeNumerically("<=", 1), id)
					Expect(t.Azure.Deleted(id)).To(BeZero(), id)
				}
			})
			c.expectQuiet()
			Eventually(controllerGoroutines).Should(BeNumerically("<=", goroutines))
			Eventually(c.openWatches).Should(Equal(watches))
		})
	}
})

// randomRun is the state of one random run.
type randomRun struct {
	tenants
	random  *rand.Rand
	removed []string
	faults  map[string][]*faultproxy.Rule
}

func (c *randomRun) step() {
	GinkgoHelper()
	kind := allKinds[c.random.IntN(len(allKinds))]
	switch roll := c.random.IntN(4); {
	case slices.Contains(c.removed, kind):
		c.restore(kind)
	case c.faults[kind] != nil:
		c.repair(kind)
	case roll < 2:
		By("removing " + kind)
		startRemoving(kind)
		c.removed = append(c.removed, kind)
	default:
		By("breaking " + kind)
		fault := []faultproxy.Fault{
			forbidden, faultproxy.Status(http.StatusInternalServerError, "conversion webhook for "+kind+" failed"),
		}[roll-2]
		for _, t := range c.tenants {
			c.faults[kind] = append(c.faults[kind], t.fail(kind, fault))
		}
	}
}

func (c *randomRun) repair(kind string) {
	By("repairing " + kind)
	for _, rule := range c.faults[kind] {
		rule.Lift()
	}
	delete(c.faults, kind)
}

// restore installs a CRD again and applies the objects, as a GitOps tool would.
func (c *randomRun) restore(kind string) {
	GinkgoHelper()
	By("restoring " + kind)
	remove(kind)
	// Cluster API's finalizers keep its CRDs until their dependents are marked. No manager sets them here.
	for _, t := range c.tenants {
		Eventually(t.unmarkedOrphans).Should(BeEmpty())
		t.expectState(kind, "Absent")
	}
	c.awaitPolls(kind)
	install(usual.Only(kind))
	c.removed = slices.DeleteFunc(c.removed, func(k string) bool { return k == kind })
	c.each((*tenant).apply)
}

func (t *tenant) beingDeleted() ([]*unstructured.Unstructured, error) {
	objects, err := t.Objects(ctx, t.Namespace)
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetDeletionTimestamp() == nil
	}), err
}

// unmarkedOrphans are the objects that the garbage collector has yet to delete.
func (t *tenant) unmarkedOrphans() (names []string, err error) {
	objects, err := t.Objects(ctx, t.Namespace)
	exists := func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetUID() == owner.UID })
	}
	for _, o := range objects {
		owners := o.GetOwnerReferences()
		if len(owners) > 0 && !slices.ContainsFunc(owners, exists) && o.GetDeletionTimestamp() == nil {
			names = append(names, o.GetName())
		}
	}
	return names, err
}

func (all tenants) openWatches() (open []int) {
	for _, t := range all {
		for _, kind := range allKinds {
			open = append(open, t.Manager.Proxy.Open(watchesOf(kind)))
		}
	}
	return open
}

// controllerGoroutines counts those that run the manager's code, and so none of the harness's.
func controllerGoroutines() (count int) {
	var dump bytes.Buffer
	Expect(pprof.Lookup("goroutine").WriteTo(&dump, 2)).To(Succeed())
	for stack := range strings.SplitSeq(dump.String(), "\n\n") {
		ours := strings.Contains(stack, "capaz-project/capaz/") || strings.Contains(stack, "controller-runtime/pkg/") ||
			strings.Contains(stack, "util/workqueue")
		if ours && !strings.Contains(stack, "capaz/v2/test/") {
			count++
		}
	}
	return count
}
