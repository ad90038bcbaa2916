package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func (b *bench) rest(ctx context.Context) error {
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	r, err := b.suite.watchRest(ctx, b.oneHundred.machines, 8*time.Second, 3)
	if err != nil {
		return err
	}
	b.atMost("100 machines at rest: writes to Azure", 0, r.azureWrites, "", "")
	b.atMost("At rest: reads of Azure for each machine and sync period", 0.2, r.readsPerReconcile, "", "")
	b.atMost("At rest: writes and lists towards Kubernetes", 0, r.writesAndLists, "", "")
	b.under("At rest: requests a second towards Kubernetes", 1, r.requestsPerSecond, "", "")
	return nil
}

// requestsAtRest is what a manager asked for while nothing changed.
type requestsAtRest struct{ azureWrites, readsPerReconcile, writesAndLists, requestsPerSecond float64 }

// watchRest starts a manager on machines that exist, and watches it for some periods after its first.
func (s *suite) watchRest(
	ctx context.Context, machines int, period time.Duration, periods int,
) (requestsAtRest, error) {
	proxy, err := faultproxy.Start(s.Account.Config)
	if err != nil {
		return requestsAtRest{}, err
	}
	defer proxy.Close()
	user := env.User{Kubeconfig: filepath.Join(s.Dir, "through-proxy")}
	kubeconfig, err := env.Kubeconfig(proxy.Config)
	if err != nil {
		return requestsAtRest{}, err
	}
	if err := os.WriteFile(user.Kubeconfig, kubeconfig, 0o600); err != nil {
		return requestsAtRest{}, err
	}
	m, err := s.startManager(ctx, "rest", user, false, "--sync-period="+period.String())
	if err != nil {
		return requestsAtRest{}, err
	}

	// Both ends of the measurement lie between two resyncs, so that none is counted in part.
	awaitResync := func(reconciles int) error {
		if err := m.awaitReconciles(ctx, reconciles); err != nil {
			return err
		}
		return sleep(ctx, period/3)
	}
	if err := awaitResync(machines); err != nil {
		return requestsAtRest{}, err
	}
	s.Azure.ForgetRequests(s.subscription)
	began := time.Now()
	earlier := len(proxy.Requests(faultproxy.Everything()))
	before, err := m.reconciles(ctx)
	if err != nil {
		return requestsAtRest{}, err
	}
	if err := awaitResync(int(before) + periods*machines); err != nil {
		return requestsAtRest{}, err
	}
	requests := len(s.Azure.Requests(s.subscription))
	writes := len(s.Azure.Writes(s.subscription))
	asked := proxy.Requests(faultproxy.Everything())[earlier:]

	r := requestsAtRest{
		azureWrites:       float64(writes),
		readsPerReconcile: float64(requests-writes) / float64(periods*machines),
		requestsPerSecond: float64(len(asked)) / time.Since(began).Seconds(),
	}
	for _, request := range asked {
		if !slices.Contains([]string{"get", "watch", "discover"}, request.Verb) {
			r.writesAndLists++
		}
	}
	_, err = m.finish()
	return r, err
}

func (b *bench) heap(ctx context.Context) error {
	const (
		warmUp     = 1000
		reconciles = 10_000
	)
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	m, err := b.suite.startManager(ctx, "heap", b.suite.Account, true, "--sync-period=500ms")
	if err != nil {
		return err
	}
	first, err := m.heapAfter(ctx, warmUp)
	if err == nil && m.profiles != "" {
		err = m.saveProfile(ctx, "heap?gc=1", "heap.first")
	}
	if err != nil {
		return err
	}
	last, err := m.heapAfter(ctx, warmUp+reconciles)
	if err != nil {
		return err
	}
	b.times("10,000 reconciles of 100 machines: live heap at the end, against the start", 1.1, last, first, " MiB")
	_, err = m.finish()
	return err
}

// heapAfter is the least of many samples, since one that falls into a resync includes its work.
func (m *measuredManager) heapAfter(ctx context.Context, reconciles int) (float64, error) {
	if err := m.awaitReconciles(ctx, reconciles); err != nil {
		return 0, err
	}
	least := math.Inf(1)
	for range 30 {
		live, err := m.liveHeap(ctx)
		if err != nil {
			return 0, fmt.Errorf("sampling the heap: %w", err)
		}
		least = min(least, live)
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return 0, err
		}
	}
	return least, nil
}
