package env

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Run returns a program's output, or an error with what it wrote to stderr. Of the developer's environment, the
// program sees only PATH, TMPDIR and what environ has.
func Run(ctx context.Context, environ []string, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, environ...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %v: %w\n%s", filepath.Base(program), args, err, &stderr)
	}
	return stdout.String(), nil
}
