package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
)

// subject is a manager that is being measured.
type subject struct {
	*process.Manager
	// profiler is the URL of its pprof listener, if it has one.
	profiler string
	// profiles, unless empty, begins the paths of its profiles.
	profiles string

	stopProfiling func() error
}

// startManager starts one whose profiles, if any are asked for, get the name. A profiler takes
// memory, so it has one only for those or if the case needs it.
func (s *site) startManager(ctx context.Context, name string, user env.User, needsProfiler bool, flags ...string) (*subject, error) {
	m := &subject{stopProfiling: func() error { return nil }}
	if needsProfiler || s.profiles != "" {
		address, err := env.FreeAddress(ctx)
		if err != nil {
			return nil, err
		}
		m.profiler, flags = "http://"+address.String()+"/debug/pprof/", append(flags, "--profiler-address="+address.String())
	}
	var err error
	if m.Manager, err = s.StartManagerAs(ctx, user, nil, flags...); err != nil || s.profiles == "" {
		return m, err
	}
	m.profiles = filepath.Join(s.profiles, name)
	earlier, err := filepath.Glob(m.profiles + ".cpu.*")
	for _, path := range earlier { // they would be added to this run's
		err = cmp.Or(err, os.Remove(path))
	}
	if err = cmp.Or(err, os.MkdirAll(s.profiles, 0o750)); err == nil {
		m.profileCPU(ctx)
	}
	return m, err
}

// profileCPU writes short profiles one after another, since one cannot be ended early. pprof adds them up.
func (m *subject) profileCPU(ctx context.Context) {
	var running sync.WaitGroup
	var err error
	wanted, stop := context.WithCancel(ctx)
	running.Go(func() {
		for i := 0; wanted.Err() == nil && err == nil; i++ {
			err = m.saveProfile(ctx, "profile?seconds=5", fmt.Sprintf("cpu.%03d", i))
		}
	})
	m.stopProfiling = func() error {
		stop()
		running.Wait()
		return cmp.Or(err, m.saveProfile(ctx, "heap?gc=1", "heap"))
	}
}

func (m *subject) saveProfile(ctx context.Context, query, suffix string) error {
	profile, err := env.Get(ctx, m.profiler+query)
	if err != nil {
		return err
	}
	return os.WriteFile(m.profiles+"."+suffix, []byte(profile), 0o600)
}

// finish stops the manager, and returns what it has used.
func (m *subject) finish() (usage, error) {
	used, err := usageOf(m.PID())
	return used, cmp.Or(err, m.stopProfiling(), m.Stop())
}

var machinePasses = regexp.MustCompile(`(?m)^controller_runtime_reconcile_time_seconds_count\{controller="azuremachine"\} (\S+)`)

// passes is how many times a machine has been reconciled.
func (m *subject) passes(ctx context.Context) (float64, error) {
	metrics, err := m.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	return numberIn(metrics, machinePasses)
}

// awaitPasses waits until there have been so many.
func (m *subject) awaitPasses(ctx context.Context, want int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		have, err := m.passes(ctx)
		if err == nil && have >= float64(want) {
			return nil
		}
		if ended := pause(ctx, 500*time.Millisecond); ended != nil { // each scrape costs the manager something
			return fmt.Errorf("%g of %d passes were made: %w", have, want, errors.Join(ended, err))
		}
	}
}

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)`)

// liveHeap is what a collection leaves, in MiB.
func (m *subject) liveHeap(ctx context.Context) (float64, error) {
	profile, err := env.Get(ctx, m.profiler+"heap?gc=1&debug=1")
	if err != nil {
		return 0, err
	}
	bytes, err := numberIn(profile, heapAlloc)
	return bytes / mebibyte, err
}

// usage is what a process has used since it started.
type usage struct {
	// peak is the most memory that was resident, and code what is resident of mapped files, in MiB.
	peak, code float64
	cpu        time.Duration
}

func (u usage) ofWhichCode() string { return fmt.Sprintf("%.3g of it code", u.code) }

var (
	highWaterMark, residentFiles = regexp.MustCompile(`VmHWM:\s*(\d+) kB`), regexp.MustCompile(`RssFile:\s*(\d+) kB`)
	// The times in user and kernel mode are the 12th and 13th fields after the program's name.
	userTicks, kernelTicks = regexp.MustCompile(`\)(?: \S+){11} (\d+)`), regexp.MustCompile(`\)(?: \S+){12} (\d+)`)
)

func usageOf(pid int) (usage, error) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go runs Linux on
	var err error
	read := func(file string, pattern *regexp.Regexp) float64 {
		text, unread := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		n, missing := numberIn(string(text), pattern)
		err = cmp.Or(err, unread, missing)
		return n
	}
	used := usage{
		peak: read("status", highWaterMark) / 1024, code: read("status", residentFiles) / 1024,
		cpu: time.Duration(read("stat", userTicks)+read("stat", kernelTicks)) * tick,
	}
	return used, err
}

func numberIn(text string, pattern *regexp.Regexp) (float64, error) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("found nothing like %s", strings.TrimPrefix(pattern.String(), "(?m)^"))
	}
	return strconv.ParseFloat(match[1], 64)
}
