// Package tool runs bin/capaz as an operator would.
package tool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Call is a command line. Like every child process, it gets only PATH and TMPDIR of the developer's environment.
type Call struct {
	Args, Environ []string
	Dir           string
	Stdin         io.Reader
}

// Result is how a call ended. Code is -1 if it was killed.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the tool as a user.
func Run(ctx context.Context, user env.User, args ...string) (Result, error) {
	return Call{Args: args, Environ: []string{"KUBECONFIG=" + user.Kubeconfig}}.Run(ctx)
}

// Run waits for the tool to end, and kills it when ctx does.
func (c Call) Run(ctx context.Context) (Result, error) {
	path, err := env.Program("capaz")
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, c.Args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, c.Environ...)
	cmd.Dir = c.Dir
	cmd.Stdin = c.Stdin
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err = cmd.Run()
	if _, ended := errors.AsType[*exec.ExitError](err); ended {
		err = nil
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}, err
}
