// Package migrate has what takeover and handback share: steps that can be listed before they are taken, waits,
// pausing and a backup.
//
// A step derives what is left to do from the cluster, so running it again carries on where it ended.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// Session is one run of a command.
type Session struct {
	Client client.Client
	// Command is the name under which Clusters are marked as paused.
	Command string
	// Apply takes the actions, rather than only listing them.
	Apply bool
	// Timeout bounds each wait.
	Timeout time.Duration
	// Progress is told of each action before it is taken.
	Progress io.Writer
}

// Step is a part of a migration.
type Step struct {
	// Name is for scripts, and Title for people.
	Name, Title string
	// Plan lists what is left to do, and writes nothing. It may return both actions and Stops.
	Plan func(context.Context) ([]Action, error)
}

// Action is one change or one wait.
type Action struct {
	// What is an imperative, such as "pause Cluster default/demo".
	What string
	Do   func(context.Context) error
}

// Stop is a reason not to go on, which a person must remove.
type Stop struct {
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// Stops end a run without failing it.
type Stops []Stop //nolint:errname // nothing has gone wrong

func (s Stops) Error() string {
	problems := make([]string, len(s))
	for i, stop := range s {
		problems[i] = stop.Problem
	}
	return strings.Join(problems, "; ")
}

// Err returns nil if there are no stops.
func (s Stops) Err() error {
	if len(s) == 0 {
		return nil
	}
	return s
}

// Run takes the steps in order until one stops or fails. Without Apply it plans them all, each as
// if it came next. Stops are in the report, and are no error.
func (s *Session) Run(ctx context.Context, steps []Step) (Report, error) {
	report := Report{Applied: s.Apply, Steps: make([]StepReport, len(steps))}
	for i, step := range steps {
		report.Steps[i] = StepReport{Name: step.Name, Title: step.Title, State: Pending}
	}
	for i, step := range steps {
		if s.Apply {
			fmt.Fprintf(s.Progress, "[%d/%d] %s\n", i+1, len(steps), step.Title)
		}
		result := &report.Steps[i]
		err := s.take(ctx, step, result)
		if stops, stopped := errors.AsType[Stops](err); stopped {
			result.State = Stopped
			result.Stops = stops
		} else if err != nil {
			result.State = Failed
			return report, fmt.Errorf("step %d (%s): %w", i+1, step.Name, err)
		}
		if s.Apply && result.State == Stopped {
			break
		}
	}
	return report, nil
}

func (s *Session) take(ctx context.Context, step Step, result *StepReport) error {
	actions, err := step.Plan(ctx)
	if err != nil && s.Apply {
		return err
	}
	for _, action := range actions {
		if s.Apply {
			fmt.Fprintln(s.Progress, " ", action.What)
			if err := action.Do(ctx); err != nil {
				return fmt.Errorf("cannot %s: %w", action.What, err)
			}
		}
		result.Actions = append(result.Actions, action.What)
	}
	if s.Apply || len(actions) == 0 {
		result.State = Done
	}
	return err
}

// Await returns the action that waits until pending names nothing. If time runs out, it stops the run with what was
// still pending, and the remedy. The condition continues the words "wait until".
func (s *Session) Await(condition, remedy string, pending func(context.Context) ([]string, error)) Action {
	const (
		firstDelay       = 20 * time.Millisecond
		longestDelay     = 2 * time.Second
		progressInterval = 15 * time.Second
	)
	return Action{What: "wait until " + condition, Do: func(ctx context.Context) error {
		began := time.Now()
		lastProgress := began
		for delay := firstDelay; ; delay = min(2*delay, longestDelay) {
			left, err := pending(ctx)
			switch {
			case err != nil || len(left) == 0:
				return err
			case time.Since(began) >= s.Timeout:
				problem := fmt.Sprintf("waited %s until %s; left: %s", s.Timeout, condition, text.Several(left))
				return Stops{{Problem: problem, Remedy: remedy}}
			case time.Since(lastProgress) >= progressInterval:
				lastProgress = time.Now()
				waited := time.Since(began).Round(time.Second)
				fmt.Fprintf(s.Progress, "    after %s, left: %s\n", waited, text.Printable(text.Several(left)))
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(delay):
			}
		}
	}}
}
