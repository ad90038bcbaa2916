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

// Program returns the path of manager or capaz, which it first brings up to date so that no test
// runs yesterday's code.
func Program(name string) (string, error) {
	build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return buildProgram(name) }))
	return repo.Path("bin", name), build.(func() error)()
}

var builds sync.Map

func buildProgram(name string) error {
	// `go test` reuses a result unless something that the test looked at has changed, so look at the sources.
	for _, source := range []string{"api", "cmd", "gate", "internal", "go.mod"} {
		if err := filepath.Walk(repo.Path(source), func(string, fs.FileInfo, error) error { return nil }); err != nil {
			return err
		}
	}
	if out, err := exec.CommandContext(context.Background(), "make", "-C", repo.Path(), "bin/"+name).CombinedOutput(); err != nil {
		return fmt.Errorf("make bin/%s: %w\n%s", name, err, out)
	}
	return nil
}
