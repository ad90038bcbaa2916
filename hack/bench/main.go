// Command bench measures the manager as a process, against a real API server and the simulator,
// and prints one table. docs/performance.md has the method. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// benchCase adds its rows to the table.
type benchCase struct {
	name string
	run  func(*bench, context.Context) error
}

// Consecutive cases share a suite, so the order is fixed.
var cases = []benchCase{
	{"binary", (*bench).binary},
	{"small", (*bench).small},
	{"crowd", (*bench).crowd},
	{"100", (*bench).hundred},
	{"rest", (*bench).rest},
	{"heap", (*bench).heap},
	{"1000", (*bench).thousand},
	{"limits", (*bench).limits},
	{"hang", (*bench).hang},
}

// bench is one run.
type bench struct {
	table
	// profiles, unless empty, is the folder that they are written to.
	profiles string
	// suite is the one that is running, if any.
	suite *suite

	// These are measured once, for all the cases that need them.
	one        *oneMachine
	oneHundred *scaleUp
}

func main() {
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
	}
	picked := flag.String("cases", "",
		"the cases to run, with commas between them; empty means all of "+strings.Join(names, ","))
	profiles := flag.String("profiles", "", "a folder for the manager's CPU and heap profiles")
	flag.Parse()

	wanted := strings.FieldsFunc(*picked, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "There is no case %q; choose from %s.\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	b := &bench{profiles: *profiles}
	err := errors.Join(b.run(ctx, wanted), b.stopSuite())
	stop()
	b.print(os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe benchmark failed:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, wanted []string) error {
	for _, c := range cases {
		if len(wanted) > 0 && !slices.Contains(wanted, c.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "Measuring", c.name)
		if err := c.run(b, ctx); err != nil {
			return fmt.Errorf("case %s: %w", c.name, err)
		}
	}
	return nil
}

// newSuite replaces the suite, so that no case sees another's objects or shares its processor.
func (b *bench) newSuite(ctx context.Context) error {
	if err := b.stopSuite(); err != nil {
		return err
	}
	started, err := startSuite(ctx, b.profiles)
	b.suite = started
	return err
}

func (b *bench) stopSuite() error {
	if b.suite == nil {
		return nil
	}
	defer func() { b.suite = nil }()
	return b.suite.Stop()
}
