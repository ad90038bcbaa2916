package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

const vmTime = 10 * time.Second

func (b *bench) hundred(ctx context.Context) error {
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	f := b.oneHundred
	b.atMost("100 machines, a VM takes 10 s: time", 18, f.took.Seconds(), " s", "")
	b.atMost("100 machines: requests for each", 8, f.requestsEach(), "", fmt.Sprintf("%d writes and %d polls among %d",
		len(f.requests.Matching(azuresim.Match{Writes: true})), len(f.requests.Matching(azuresim.Match{OnlyPolls: true})), len(f.requests)))
	b.atMost("100 machines: CPU", 4, f.cpu.Seconds(), " s", "")
	b.atMost("100 machines: peak memory", 55, f.peak, " MiB", f.ofWhichCode())
	return nil
}

func (b *bench) thousand(ctx context.Context) error {
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	f, err := b.newFleet(ctx, "1000", 1000, false)
	if err != nil {
		return err
	}
	b.atMost("1,000 machines: peak memory", 100, f.peak, " MiB", f.ofWhichCode())
	b.times("1,000 machines: CPU for each, against 100", 1.2, f.millisecondsEach(), b.oneHundred.millisecondsEach(), " ms")
	b.times("1,000 machines: requests for each, against 100", 1.2, f.requestsEach(), b.oneHundred.requestsEach(), "")
	return nil
}

func (b *bench) limits(ctx context.Context) error {
	f, err := b.newFleet(ctx, "limits", 500, true)
	if err != nil {
		return err
	}
	throttled := len(slices.DeleteFunc(slices.Clone(f.requests), func(r azuresim.Request) bool { return r.Status != http.StatusTooManyRequests }))
	b.under("500 machines under Azure's limits: requests throttled", 1, 100*float64(throttled)/float64(len(f.requests)), "%",
		fmt.Sprintf("%d of %d, in %.0f s", throttled, len(f.requests), f.took.Seconds()))
	return nil
}

// fleet is what it took to add machines to a cluster. Its usage is that of the manager's whole life.
type fleet struct {
	usage
	machines int
	took     time.Duration
	requests azuresim.Log
	// cpuBefore had been used before the first machine.
	cpuBefore time.Duration
}

func (f *fleet) requestsEach() float64 { return float64(len(f.requests)) / float64(f.machines) }

func (f *fleet) millisecondsEach() float64 {
	return float64((f.cpu - f.cpuBefore).Milliseconds()) / float64(f.machines)
}

func (b *bench) needHundred(ctx context.Context) (err error) {
	if b.oneHundred == nil {
		b.oneHundred, err = b.newFleet(ctx, "100", 100, false)
	}
	return err
}

func (b *bench) newFleet(ctx context.Context, name string, machines int, limited bool) (*fleet, error) {
	if err := b.newSite(ctx); err != nil {
		return nil, err
	}
	b.site.Azure.Configure(func(o *azuresim.Options) {
		o.Durations, o.RateLimits = map[azuresim.Type]time.Duration{azuresim.VirtualMachines: vmTime}, limited
	})
	return b.site.buildFleet(ctx, name, machines)
}

func (s *site) buildFleet(ctx context.Context, name string, machines int) (*fleet, error) {
	if err := s.addCluster(ctx); err != nil {
		return nil, err
	}
	m, err := s.startManager(ctx, name, s.Account, false)
	if err != nil {
		return nil, err
	}
	if err := s.awaitReady(ctx, &infrav1.AzureClusterList{}, 1); err != nil {
		return nil, err
	}
	before, err := usageOf(m.PID())
	if err != nil {
		return nil, err
	}
	s.Azure.ForgetRequests(s.subscription)

	started := time.Now()
	if err := s.addMachines(ctx, machines); err != nil {
		return nil, err
	}
	f := &fleet{machines: machines, took: time.Since(started), cpuBefore: before.cpu}
	if err := pause(ctx, time.Second); err != nil { // what follows readiness counts too
		return nil, err
	}
	f.usage, err = m.finish()
	f.requests = s.Azure.Requests(s.subscription)
	return f, err
}
