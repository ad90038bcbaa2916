package env

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Program returns the path of manager or capaz, which it first brings up to date so that no test runs a
// stale build.
func Program(name string) (string, error) {
	build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return buildProgram(name) }))
	return repo.Path("bin", name), build.(func() error)()
}

var builds sync.Map

// DependOnSources makes `go test` run the calling suite again after a change to the programs' code, or to the other
// given files and folders. It otherwise reuses a result until a file that the test process itself looked at changes.
func DependOnSources(others ...string) error {
	for _, source := range append(others, "api", "cmd", "gate", "internal", "go.mod", "go.work") {
		err := filepath.Walk(repo.Path(source), func(_ string, _ fs.FileInfo, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}

func buildProgram(name string) error {
	if err := DependOnSources(); err != nil {
		return err
	}
	out, err := exec.CommandContext(context.Background(), "make", "-C", repo.Path(), "bin/"+name).CombinedOutput()
	if err != nil {
		return fmt.Errorf("make bin/%s: %w\n%s", name, err, out)
	}
	return nil
}
