// Package clusterctl sets up the real clusterctl with a home of its own and local repositories only.
package clusterctl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Configure writes a configuration under home that takes the provider azure from a release's folder. It returns the
// environment for clusterctl.
func Configure(home, release string) ([]string, error) {
	source, err := env.ClusterAPISource()
	if err != nil {
		return nil, err
	}
	metadata, err := os.ReadFile(filepath.Join(source, "metadata.yaml"))
	if err != nil {
		return nil, err
	}
	_, coreVersion, _ := strings.Cut(filepath.Base(source), "@")

	var errs []error
	write := func(path, content string) string {
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	// The harness installs and runs Cluster API's managers, so their components need only enter the inventory.
	standIn := func(label, namespace string) string {
		folder := filepath.Join(home, label, coreVersion)
		write(filepath.Join(folder, "metadata.yaml"), string(metadata))
		return write(filepath.Join(folder, "components.yaml"),
			"apiVersion: v1\nkind: Namespace\nmetadata: {name: "+namespace+"}\n")
	}
	config := filepath.Join(home, "config")
	write(filepath.Join(config, "cluster-api", "clusterctl.yaml"), fmt.Sprintf(`
providers:
- {name: azure, type: InfrastructureProvider, url: %q}
- {name: cluster-api, type: CoreProvider, url: %q}
- {name: kubeadm, type: BootstrapProvider, url: %q}
- {name: kubeadm, type: ControlPlaneProvider, url: %q}
cert-manager: {url: %q, timeout: 1m}
`,
		filepath.Join(release, "infrastructure-components.yaml"),
		standIn("cluster-api", "capi-system"),
		standIn("bootstrap-kubeadm", "capi-kubeadm-bootstrap-system"),
		standIn("control-plane-kubeadm", "capi-kubeadm-control-plane-system"),
		standIn("cert-manager", "cert-manager"),
	))
	return []string{
		"HOME=" + home,
		"XDG_CONFIG_HOME=" + config,
		"CLUSTERCTL_DISABLE_VERSIONCHECK=true",
		"GOPROXY=off",
		env.CollectLess,
	}, errors.Join(errs...)
}

// CertManager returns the CRDs from which clusterctl concludes that cert-manager is installed.
func CertManager() env.CRDs {
	const group = "cert-manager.io"
	return slices.Concat(env.SchemalessCRD(group, "Issuer", "v1"), env.SchemalessCRD(group, "Certificate", "v1"))
}
