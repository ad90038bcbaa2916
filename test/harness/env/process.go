package env

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Timeout bounds every wait of the harness. It is long because tests share
// small machines, and it only runs out when something is broken.
const Timeout = 3 * time.Minute

// Process is a child process whose output is kept. On Linux it dies with its
// parent, however that ends.
type Process struct {
	cmd    *exec.Cmd
	output *Log
	exited chan struct{}
}

// CollectLess trades memory for processor time, in the environment of a Go program that is not under test.
const CollectLess = "GOGC=400"

// OneThread is for such a program that mostly waits. With more it would spin at each wake-up.
const OneThread = "GOMAXPROCS=1"

// StartProcess starts a program. Of this process's environment it inherits
// only what locates files, so a developer's credentials, kubeconfig and proxy
// never reach it; environ adds NAME=value pairs. Its output is appended to log.
func StartProcess(log *Log, path string, args, environ []string) (*Process, error) {
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, environ...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()

	p := &Process{cmd: cmd, output: log, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The child is signalled when the thread that started it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ExitCode reports it.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for the process to end. It returns -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once, as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Terminate asks the process to end, as a kubelet would. It kills one that
// outlasts grace, and returns an error unless the process exited with 0.
func (p *Process) Terminate(grace time.Duration) error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
		if p.ExitCode() != 0 {
			return p.failure(fmt.Errorf("ended with %s", p.cmd.ProcessState))
		}
		return nil
	case <-time.After(grace):
		p.Kill()
		return p.failure(fmt.Errorf("still ran %s after SIGTERM", grace))
	}
}

// WaitUntil waits for ready to succeed, and gives up at once if the process ends.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.exited:
			cancel(fmt.Errorf("ended with %s", p.cmd.ProcessState))
		case <-ctx.Done():
		}
	}()
	if err := Poll(ctx, ready); err != nil {
		return p.failure(err)
	}
	return nil
}

func (p *Process) failure(err error) error {
	return fmt.Errorf("%s: %w; its last output:\n%s", filepath.Base(p.cmd.Path), err, p.output.Tail(20))
}

// Poll calls try until it succeeds, ctx ends or Timeout runs out.
func Poll(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last try: %w)", context.Cause(ctx), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Log collects the output of a process. The zero value is ready for use.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

// String returns all output so far.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Lines returns all output so far, line by line.
func (l *Log) Lines() []string {
	return strings.FieldsFunc(l.String(), func(r rune) bool { return r == '\n' })
}

// Tail returns the last n lines.
func (l *Log) Tail(n int) string {
	lines := l.Lines()
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
