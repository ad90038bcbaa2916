// Package clusterapi runs the real Cluster API managers, with their admission
// and conversion webhooks, against an env.Server.
package clusterapi

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Provider is one of the managers that Cluster API ships.
type Provider struct {
	// Name is that of its program in bin/tools.
	Name string

	source string
	// contractLabels says whether its CRDs are those of a provider, which name their contracts.
	contractLabels bool
	flags          []string
}

// The providers of a kubeadm cluster. Their limit of one reconcile a second is off, to speed up tests.
var (
	Core = Provider{
		Name:   "capi-core",
		source: "core",
		flags:  []string{"--feature-gates=ClusterTopology=true,ReconcilerRateLimiting=false"},
	}
	KubeadmBootstrap = Provider{
		Name:           "capi-kubeadm-bootstrap",
		source:         "bootstrap/kubeadm",
		contractLabels: true,
		flags:          []string{"--feature-gates=KubeadmBootstrapFormatIgnition=true,ReconcilerRateLimiting=false"},
	}
	KubeadmControlPlane = Provider{
		Name:           "capi-kubeadm-control-plane",
		source:         "controlplane/kubeadm",
		contractLabels: true,
		flags: []string{
			"--feature-gates=ClusterTopology=true,KubeadmBootstrapFormatIgnition=true,ReconcilerRateLimiting=false",
			// A workload cluster has no etcd to reach, and each reconcile would wait 15 s for it.
			"--etcd-dial-timeout-duration=50ms",
			"--etcd-call-timeout-duration=50ms",
		},
	}
)

// config returns the folder of the provider's manifests.
func (p Provider) config() (string, error) {
	source, err := env.ClusterAPISource()
	return filepath.Join(source, p.source, "config"), err
}

// Manager is an installed provider.
type Manager struct {
	Provider
	// CRDs are the provider's, as installed.
	CRDs env.CRDs
	// Log is the output of all its runs.
	Log env.Log

	args, environ []string
	health        env.Address
	process       *env.Process
}

// Install adds a provider's CRDs and webhook configurations to the server, and
// starts its manager with the extra environment. Install Core first.
func Install(ctx context.Context, server *env.Server, provider Provider, environ []string) (*Manager, error) {
	m := &Manager{Provider: provider, environ: environ}
	if err := m.install(ctx, server); err != nil {
		return nil, fmt.Errorf("installing %s: %w", provider.Name, err)
	}
	if err := m.Start(ctx); err != nil {
		m.Stop()
		return nil, err
	}
	return m, nil
}

func (m *Manager) install(ctx context.Context, server *env.Server) (err error) {
	m.health, err = env.FreeAddress(ctx)
	if err != nil {
		return err
	}
	hooks := webhookServer{authority: server.Authority.Cert}
	hooks.address, err = env.FreeAddress(ctx)
	if err != nil {
		return err
	}
	certificate, err := server.Authority.Issue(m.Name)
	if err != nil {
		return err
	}
	certDir := filepath.Join(server.Dir, m.Name)
	if err := certificate.WriteTo(certDir); err != nil {
		return err
	}
	m.args = append([]string{
		"--kubeconfig=" + server.Kubeconfig,
		"--health-addr=" + m.health.String(),
		"--diagnostics-address=0",
		"--webhook-port=" + strconv.Itoa(hooks.address.Port),
		"--webhook-cert-dir=" + certDir,
		"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
	}, m.flags...)

	config, err := m.config()
	if err != nil {
		return err
	}
	m.CRDs, err = env.ReadCRDs(filepath.Join(config, "crd", "bases"))
	if err != nil {
		return err
	}
	m.CRDs = m.CRDs.Edited(hooks.convert).Labelled("clusterctl.cluster.x-k8s.io", "")
	if m.contractLabels {
		m.CRDs = m.CRDs.Labelled("cluster.x-k8s.io/v1beta1", "v1beta1").Labelled("cluster.x-k8s.io/v1beta2", "v1beta2")
	}
	admission, err := hooks.admit(m.Name, filepath.Join(config, "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	if err := server.Apply(ctx, admission...); err != nil {
		return err
	}
	return server.InstallCRDs(ctx, m.CRDs)
}

// Start starts a stopped manager and waits until its webhooks answer.
func (m *Manager) Start(ctx context.Context) error {
	if m.process != nil {
		return nil
	}
	path, err := env.Tool(m.Name)
	if err != nil {
		return err
	}
	m.process, err = env.StartProcess(&m.Log, path, m.args,
		append([]string{env.CollectLess, env.OneThread}, m.environ...))
	if err != nil {
		return err
	}
	return m.process.WaitUntil(ctx, env.Answers("http://"+m.health.String()+"/readyz"))
}

// Stop kills the manager. Its CRDs and webhook configurations stay, so writes
// to its kinds, and reads at an old version, fail until Start.
func (m *Manager) Stop() {
	if m.process != nil {
		m.process.Kill()
		m.process = nil
	}
}
