package env

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Asset returns the path of kube-apiserver, etcd or kubectl: in
// KUBEBUILDER_ASSETS if that is set, else where `make assets` puts them.
func Asset(name string) (string, error) {
	return built(filepath.Join(cmp.Or(os.Getenv("KUBEBUILDER_ASSETS"), repo.Path("bin", "k8s")), name), "assets")
}

// Tool returns the path of a program that the Makefile builds into bin/tools.
func Tool(name string) (string, error) {
	return built(repo.Path("bin", "tools", name), "bin/tools/"+name)
}

func built(path, target string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run `make %s`", err, target)
	}
	return path, nil
}

// ClusterAPISource returns the folder of the Cluster API release that hack/capi
// pins, and downloads it if need be.
func ClusterAPISource() (string, error) { return clusterAPISource() }

var clusterAPISource = sync.OnceValues(func() (string, error) {
	download := exec.CommandContext(context.Background(), "go", "mod", "download", "-json", "sigs.k8s.io/cluster-api")
	download.Dir = repo.Path("hack", "capi")
	download.Env = append(os.Environ(), "GOWORK=off") // That module is not part of the workspace.
	download.Stderr = os.Stderr
	out, err := download.Output()
	if err != nil {
		return "", fmt.Errorf("downloading Cluster API: %w\n%s", err, out)
	}
	var module struct {
		Dir string `json:"Dir"`
	}
	err = json.Unmarshal(out, &module)
	return module.Dir, err
})
