//go:build linux

package main

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func TestBench(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Benchmark")
}

var _ = Describe("The benchmark", func() {
	It("can still add machines and watch them at rest", Label("full"), func() {
		const machines = 3
		ctx := context.Background()
		s, err := startSuite(ctx, "")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(s.Stop)
		s.Azure.Configure(func(o *azuresim.Options) {
			o.RetryAfterScale = 0.1
			o.SKUPadding = 0
		})

		f, err := s.scaleUp(ctx, "machines", machines)
		Expect(err).NotTo(HaveOccurred())
		Expect(f.requests.Matching(azuresim.Match{Writes: true})).To(HaveLen(2 * machines))
		Expect([]float64{f.peak, f.code, f.cpu.Seconds()}).To(HaveEach(BeNumerically(">", 0)))

		r, err := s.watchRest(ctx, machines, time.Second, 2)
		Expect(err).NotTo(HaveOccurred())
		Expect(r.azureWrites).To(BeZero())
		Expect(r.readsPerReconcile).To(BeNumerically(">", 0))
	})

	It("chains a write to what it lies in and refers to, and to nothing else", func() {
		group := azuresim.GroupID(azuresim.SubscriptionID, "demo")
		network := group + "/net"
		ip := group + "/ip"
		gateway := group + "/ip-gateway"
		c := &chains{ends: map[string]time.Duration{}}
		c.add(azuresim.Request{ID: group}, 1*time.Second)
		c.add(azuresim.Request{ID: network}, 10*time.Second)
		c.add(azuresim.Request{ID: ip}, 20*time.Second)
		c.add(azuresim.Request{ID: gateway, Body: azuresim.Resource{"id": group + "/IP"}}, 5*time.Second)
		c.add(azuresim.Request{ID: network + "/subnet", Body: azuresim.Resource{"gateway": gateway}}, 2*time.Second)
		c.add(azuresim.Request{ID: network + "/other"}, 3*time.Second)
		Expect(c.longest()).To(Equal(28 * time.Second))
	})

	It("says which targets are met", func() {
		var t table
		t.atMost("at the limit", 45, 45, " MiB", "")
		t.under("also at the limit", 1, 1, "%", "1 of 100")
		t.times("over it", 1.5, 16, 10, " s")
		var text strings.Builder
		t.print(&text)
		Expect(strings.Join(strings.Fields(text.String()), " ")).To(HaveSuffix(
			"| at the limit | 45 MiB | 45 MiB | yes | " +
				"| also at the limit | under 1% | 1% (1 of 100) | no | " +
				"| over it | 1.5× | 1.6× (16 against 10 s) | no |"))
	})
})
