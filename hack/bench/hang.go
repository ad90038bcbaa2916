package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

const (
	stuckClusters = 200
	// unansweredClientID is an application to which Entra gives no answer.
	unansweredClientID = "99999999-9999-9999-9999-999999999999"
)

// stuckClusterAdder adds clusters, and the fault that makes their requests hang.
type stuckClusterAdder func(*suite, context.Context) (*azuresim.Fault, error)

func (b *bench) hang(ctx context.Context) error {
	alone, err := b.timeBeside(ctx, "alone", nil)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name, what string
		addStuck   stuckClusterAdder
	}{
		{"hang-azure", "Azure hangs for a subscription with 200 clusters", (*suite).hangSubscription},
		{"hang-entra", "Entra hangs for 200 namespaces, each with its own identity", (*suite).hangIdentities},
	} {
		took, err := b.timeBeside(ctx, c.name, c.addStuck)
		if err != nil {
			return err
		}
		b.times(c.what+": time for another cluster, against alone", 3, took.Seconds(), alone.Seconds(), " s")
	}
	return nil
}

// timeBeside times a default cluster that is created as the first request of the stuck ones hangs. They are all
// there when the manager starts, so they are all ahead of it in the queue.
func (b *bench) timeBeside(ctx context.Context, name string, addStuck stuckClusterAdder) (time.Duration, error) {
	if err := b.newSuite(ctx); err != nil {
		return 0, err
	}
	s := b.suite
	s.Azure.Configure(func(o *azuresim.Options) { o.OperationDuration = operationTime })
	begun := func(context.Context) error { return nil }
	if addStuck != nil {
		hang, err := addStuck(s, ctx)
		if err != nil {
			return 0, err
		}
		defer hang.Lift()
		begun = func(context.Context) error {
			if hang.Hits() == 0 {
				return errors.New("no request hangs yet")
			}
			return nil
		}
	}
	m, err := s.startManager(ctx, name, s.Account, false)
	if err != nil {
		return 0, err
	}
	if err := m.WaitUntil(ctx, begun); err != nil {
		return 0, err
	}
	if err := s.addCluster(ctx); err != nil {
		return 0, err
	}
	started := time.Now()
	if err := s.awaitReady(ctx, &infrav1.AzureClusterList{}, 1); err != nil {
		return 0, err
	}
	took := time.Since(started)
	_, err = m.finish()
	return took, err
}

func (s *suite) hangSubscription(ctx context.Context) (*azuresim.Fault, error) {
	if err := s.addTenant(ctx, azuresim.ClientID); err != nil {
		return nil, err
	}
	hang := s.Azure.Hang(azuresim.Match{Scope: s.subscription})
	return hang, inParallel(ctx, stuckClusters, func(ctx context.Context, i int) error {
		return s.addClusterNamed(ctx, fmt.Sprint("stuck-", i))
	})
}

func (s *suite) hangIdentities(ctx context.Context) (*azuresim.Fault, error) {
	for range stuckClusters {
		if err := s.addTenant(ctx, unansweredClientID); err != nil {
			return nil, err
		}
		if err := s.addClusterNamed(ctx, clusterName); err != nil {
			return nil, err
		}
	}
	return s.Azure.Hang(azuresim.Match{Type: azuresim.Tokens, ClientID: unansweredClientID}), nil
}
