package env

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// Process is a child process whose output is kept. On Linux it dies with its
// parent, however that ends.
type Process struct {
	cmd    *exec.Cmd
	output *Log
	exited chan struct{}
}

// These go into the environment of a Go program that is not under test, to save processor time.
const (
	// CollectLess trades memory for fewer garbage collections.
	CollectLess = "GOGC=400"
	// OneThread suits a program that mostly waits, whose other threads would spin at each wake-up.
	OneThread = "GOMAXPROCS=1"
)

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
