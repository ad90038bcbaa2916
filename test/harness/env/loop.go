package env

import (
	"context"
	"fmt"
	"time"
)

// Loop repeats a step in the background, which is all that a stand-in for a controller needs.
type Loop struct {
	// Log holds the step's errors. A step that fails is simply run again.
	Log Log

	cancel context.CancelFunc
	done   chan struct{}
}

// StartLoop runs step until Stop, with a pause after each run. The step's context ends at Stop.
func StartLoop(pause time.Duration, step func(context.Context) error) *Loop {
	ctx, cancel := context.WithCancel(context.Background())
	l := &Loop{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for ctx.Err() == nil {
			if err := step(ctx); err != nil && ctx.Err() == nil {
				fmt.Fprintln(&l.Log, err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}()
	return l
}

// Stop ends the loop and waits for it.
func (l *Loop) Stop() {
	l.cancel()
	<-l.done
}
