package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// hostname has a capital letter, as that of a scale set's instance may.
const hostname = "pool00000A"

var (
	cloudInitLibrary = repo.Path("bin", "cloud-init", "usr", "lib", "python3", "dist-packages")
	kubeadm          = repo.Path("bin", "k8s", "conda", "bin", "kubeadm")
)

// debianPython is the interpreter that the packages in bin/cloud-init were built for.
const debianPython = "/usr/bin/python3"

func skipWithoutValidators() {
	for path, remedy := range map[string]string{
		debianPython:     "cloud-init needs the python3 of Debian or Ubuntu",
		cloudInitLibrary: "`make bin/cloud-init` gets it on Debian or Ubuntu",
		kubeadm:          "`make assets` gets it on Linux, if micromamba is on PATH",
	} {
		if _, err := os.Stat(path); err != nil {
			Skip(path + " is missing: " + remedy)
		}
	}
}

// cloudConfig is the part of a node's rendered user data that specs look at.
type cloudConfig struct {
	Files       []struct{ Path, Content string } `json:"write_files"`
	Commands    []string                         `json:"runcmd"`
	Filesystems []struct{ Label, Device string } `json:"fs_setup"`
	Mounts      [][]string                       `json:"mounts"`
}

// file returns the content of the first file whose path has the prefix.
func (c cloudConfig) file(prefix string) string {
	GinkgoHelper()
	for _, file := range c.Files {
		if strings.HasPrefix(file.Path, prefix) {
			return file.Content
		}
	}
	Fail("the node gets no file " + prefix)
	return ""
}

// validate has cloud-init render and check bootstrap data, and kubeadm check the configuration in it.
func validate(ctx context.Context, data string) (cloudConfig, error) {
	GinkgoHelper()
	rendered, err := pipe(ctx, data, []string{"PYTHONPATH=" + cloudInitLibrary},
		debianPython, filepath.Join("testdata", "cloudinit_check.py"), hostname)
	if err != nil {
		return cloudConfig{}, err
	}
	var config cloudConfig
	Expect(yaml.Unmarshal([]byte(rendered), &config)).To(Succeed())
	_, err = pipe(ctx, config.file("/run/kubeadm/"), nil, kubeadm, "config", "validate", "--config=/dev/stdin")
	if err != nil {
		return cloudConfig{}, err
	}
	return config, nil
}
