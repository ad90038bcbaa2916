package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

const vmTime = 10 * time.Second

func (b *bench) hundred(ctx context.Context) error {
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	up := b.oneHundred
	b.atMost("100 machines, a VM takes 10 s: time", 18, up.took.Seconds(), " s", "")
	writes := up.requests.Matching(azuresim.Match{Writes: true})
	polls := up.requests.Matching(azuresim.Match{OnlyPolls: true})
	b.atMost("100 machines: requests for each", 8, up.requestsEach(), "",
		fmt.Sprintf("%d writes and %d polls among %d", len(writes), len(polls), len(up.requests)))
	b.atMost("100 machines: CPU", 4, up.cpu.Seconds(), " s", "")
	b.atMost("100 machines: peak memory", 55, up.peak, " MiB", up.ofWhichCode())
	return nil
}

func (b *bench) thousand(ctx context.Context) error {
	if err := b.needHundred(ctx); err != nil {
		return err
	}
	up, err := b.newScaleUp(ctx, "1000", 1000, false)
	if err != nil {
		return err
	}
	b.atMost("1,000 machines: peak memory", 100, up.peak, " MiB", up.ofWhichCode())
	b.times("1,000 machines: CPU for each, against 100", 1.2, up.millisecondsEach(),
		b.oneHundred.millisecondsEach(), " ms")
	b.times("1,000 machines: requests for each, against 100", 1.2, up.requestsEach(), b.oneHundred.requestsEach(), "")
	return nil
}

func (b *bench) limits(ctx context.Context) error {
	up, err := b.newScaleUp(ctx, "limits", 500, true)
	if err != nil {
		return err
	}
	throttled := 0
	for _, request := range up.requests {
		if request.Status == http.StatusTooManyRequests {
			throttled++
		}
	}
	percent := 100 * float64(throttled) / float64(len(up.requests))
	b.under("500 machines under Azure's limits: requests throttled", 1, percent, "%",
		fmt.Sprintf("%d of %d, in %.0f s", throttled, len(up.requests), up.took.Seconds()))
	return nil
}

// scaleUp is what it took to add machines to a cluster. Its usage is that of the manager's whole life.
type scaleUp struct {
	usage
	machines int
	took     time.Duration
	requests azuresim.Log
	// cpuBefore had been used before the first machine.
	cpuBefore time.Duration
}

func (up *scaleUp) requestsEach() float64 { return float64(len(up.requests)) / float64(up.machines) }

func (up *scaleUp) millisecondsEach() float64 {
	return float64((up.cpu - up.cpuBefore).Milliseconds()) / float64(up.machines)
}

func (b *bench) needHundred(ctx context.Context) (err error) {
	if b.oneHundred == nil {
		b.oneHundred, err = b.newScaleUp(ctx, "100", 100, false)
	}
	return err
}

func (b *bench) newScaleUp(ctx context.Context, name string, machines int, limited bool) (*scaleUp, error) {
	if err := b.newSuite(ctx); err != nil {
		return nil, err
	}
	b.suite.Azure.Configure(func(o *azuresim.Options) {
		o.Durations = map[azuresim.Type]time.Duration{azuresim.VirtualMachines: vmTime}
		o.RateLimits = limited
	})
	return b.suite.scaleUp(ctx, name, machines)
}

func (s *suite) scaleUp(ctx context.Context, name string, machines int) (*scaleUp, error) {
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
	up := &scaleUp{machines: machines, took: time.Since(started), cpuBefore: before.cpu}
	// The requests that follow readiness count too.
	if err := sleep(ctx, time.Second); err != nil {
		return nil, err
	}
	up.usage, err = m.finish()
	up.requests = s.Azure.Requests(s.subscription)
	return up, err
}
