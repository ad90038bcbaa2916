package main

import (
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

// measuredManager is a manager that is being measured.
type measuredManager struct {
	*process.Manager
	// profiler is the URL of its pprof listener, if it has one.
	profiler string
	// profiles, unless empty, begins the paths of its profiles.
	profiles string

	stopProfiling func() error
}

// startManager starts a manager whose profiles, if any are asked for, get the given name. A profiler takes memory, so
// the manager has one only for those profiles, or if the case needs it.
func (s *suite) startManager(
	ctx context.Context, name string, user env.User, needsProfiler bool, flags ...string,
) (*measuredManager, error) {
	m := &measuredManager{stopProfiling: func() error { return nil }}
	if needsProfiler || s.profiles != "" {
		address, err := env.FreeAddress(ctx)
		if err != nil {
			return nil, err
		}
		m.profiler = "http://" + address.String() + "/debug/pprof/"
		flags = append(flags, "--profiler-address="+address.String())
	}
	var err error
	m.Manager, err = s.StartManagerAs(ctx, user, nil, flags...)
	if err != nil {
		return nil, err
	}
	if s.profiles == "" {
		return m, nil
	}
	m.profiles = filepath.Join(s.profiles, name)
	if err := m.clearProfiles(); err != nil {
		return nil, err
	}
	m.profileCPU(ctx)
	return m, nil
}

// clearProfiles makes the folder for the profiles. It removes the CPU profiles of an earlier run, which pprof would add
// to those of this one.
func (m *measuredManager) clearProfiles() error {
	earlier, err := filepath.Glob(m.profiles + ".cpu.*")
	if err != nil {
		return err
	}
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Dir(m.profiles), 0o750)
}

// profileCPU writes short profiles one after another, since one cannot be ended early. pprof adds them up.
func (m *measuredManager) profileCPU(ctx context.Context) {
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
		return errors.Join(err, m.saveProfile(ctx, "heap?gc=1", "heap"))
	}
}

func (m *measuredManager) saveProfile(ctx context.Context, query, suffix string) error {
	profile, err := env.Get(ctx, m.profiler+query)
	if err != nil {
		return err
	}
	return os.WriteFile(m.profiles+"."+suffix, []byte(profile), 0o600)
}

// finish stops the manager, and returns what it has used.
func (m *measuredManager) finish() (usage, error) {
	used, err := usageOf(m.PID())
	return used, errors.Join(err, m.stopProfiling(), m.Stop())
}

var machineReconciles = regexp.MustCompile(
	`(?m)^controller_runtime_reconcile_time_seconds_count\{controller="azuremachine"\} (\S+)`)

// reconciles is how many times a machine has been reconciled.
func (m *measuredManager) reconciles(ctx context.Context) (float64, error) {
	metrics, err := m.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	return numberIn(metrics, machineReconciles)
}

// awaitReconciles waits until there have been so many.
func (m *measuredManager) awaitReconciles(ctx context.Context, want int) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		have, err := m.reconciles(ctx)
		if err == nil && have >= float64(want) {
			return nil
		}
		// Each scrape costs the manager processor time, so they are far apart.
		if ended := sleep(ctx, 500*time.Millisecond); ended != nil {
			return fmt.Errorf("%g of %d reconciles were made: %w", have, want, errors.Join(ended, err))
		}
	}
}

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)`)

// liveHeap is what a collection leaves, in MiB.
func (m *measuredManager) liveHeap(ctx context.Context) (float64, error) {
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
	highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	residentFiles = regexp.MustCompile(`RssFile:\s*(\d+) kB`)
	// The times in user and kernel mode are the 12th and 13th fields after the program's name.
	userTicks   = regexp.MustCompile(`\)(?: \S+){11} (\d+)`)
	kernelTicks = regexp.MustCompile(`\)(?: \S+){12} (\d+)`)
)

func usageOf(pid int) (usage, error) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go runs Linux on
	var err error
	read := func(file string, pattern *regexp.Regexp) float64 {
		text, unread := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		n, missing := numberIn(string(text), pattern)
		err = errors.Join(err, unread, missing)
		return n
	}
	used := usage{
		peak: read("status", highWaterMark) / 1024,
		code: read("status", residentFiles) / 1024,
		cpu:  time.Duration(read("stat", userTicks)+read("stat", kernelTicks)) * tick,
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
