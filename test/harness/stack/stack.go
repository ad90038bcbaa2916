// Package stack puts a management cluster and a simulated Azure together on
// loopback. It starts bare, and the caller adds the parts in any order:
//
//	s, err := stack.Start(ctx, azuresim.Options{})
//	defer s.Stop()
//	m, err := s.StartManager(ctx, "--sync-period=5s")
//	err = s.InstallCapaz(ctx)
//	err = s.InstallClusterAPI(ctx)
//	w, err := s.StartWorkload(ctx, clusterName, subscription)
//
// Every manager that it starts has the simulator as its proxy, so none can reach another host.
package stack

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/azurerole"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/garbage"
	"github.com/capaz-project/capaz/v2/test/harness/process"
)

// Stack is a management cluster and its Azure. Its methods are for one goroutine.
type Stack struct {
	*env.Server
	// Azure knows azuresim.ClientID, which signs in with ClientSecret or with the managers' federated token.
	Azure *azuresim.Simulator
	// Account is the manager's service account, with the roles of config/rbac.
	Account env.User
	// Providers holds the installed Cluster API managers by name.
	Providers map[string]*clusterapi.Manager
	// Logs holds the output of each part by name.
	Logs map[string]*env.Log

	managers []*process.Manager
	// workloadServer holds the Nodes of all workload clusters. It starts with the first.
	workloadServer *env.Server
	stops          []func() error
}

// Start starts an API server with no CRDs, a garbage collector and the simulator.
func Start(ctx context.Context, azure azuresim.Options) (*Stack, error) {
	// OpenShift has this plugin on. It asks more rights of those who set owner references.
	server, err := env.Start(ctx, "--enable-admission-plugins=OwnerReferencesPermissionEnforcement")
	if err != nil {
		return nil, err
	}
	s, err := Around(server, azure)
	if err != nil {
		return nil, err
	}
	if err := s.startStandIns(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Around puts the simulator beside a server, which then stops with the stack. The stack has no garbage collector and
// no Account, so it suits a server that has real controllers and runs the managers as pods.
func Around(server *env.Server, azure azuresim.Options) (*Stack, error) {
	audit := new(azurerole.Audit)
	azure.Observe = audit.Observe
	s := &Stack{
		Server:    server,
		Azure:     azuresim.New(azure),
		Providers: map[string]*clusterapi.Manager{},
		Logs:      map[string]*env.Log{},
		stops:     []func() error{audit.Check, server.Stop},
	}
	if err := s.Azure.StartOn(env.Host); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	s.stops = append(s.stops, s.Azure.Close)
	s.Azure.SetPrincipal(azuresim.Principal{
		ClientID:        azuresim.ClientID,
		Secrets:         []string{ClientSecret},
		FederatedTokens: []string{FederatedToken},
	})
	return s, nil
}

func (s *Stack) startStandIns(ctx context.Context) error {
	if err := os.WriteFile(s.tokenFile(), []byte(FederatedToken), 0o600); err != nil {
		return err
	}

	collector, err := garbage.Collect(s.Server, seed())
	if err != nil {
		return err
	}
	s.addPart("garbage collector", &collector.Log, collector.Stop)

	s.Account, err = s.newAccount(ctx)
	return err
}

// seed is Ginkgo's random seed, or zero outside a suite. It is read from the flag, because importing Ginkgo
// would add its flags to the programs that start a stack.
func seed() (n int64) {
	if f := flag.Lookup("ginkgo.seed"); f != nil {
		n, _ = strconv.ParseInt(f.Value.String(), 10, 64) // The flag holds a number.
	}
	return n
}

func (s *Stack) tokenFile() string { return filepath.Join(s.Dir, "federated-token") }

// addPart keeps a part's log for reports, and stops the part with the stack.
func (s *Stack) addPart(name string, log *env.Log, stop func()) {
	s.Logs[name] = log
	s.stops = append(s.stops, func() error {
		stop()
		return nil
	})
}

// Stop kills every part, the newest first. It fails if capaz made a request that the roles in config/azure
// do not allow.
func (s *Stack) Stop() error {
	var errs []error
	for _, stop := range slices.Backward(s.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

// StartManager starts bin/manager under Account.
func (s *Stack) StartManager(ctx context.Context, flags ...string) (*process.Manager, error) {
	return s.StartManagerAs(ctx, s.Account, nil, flags...)
}

// StartManagerAs starts bin/manager under another user, with more NAME=value pairs in its environment.
func (s *Stack) StartManagerAs(
	ctx context.Context, user env.User, environ []string, flags ...string,
) (*process.Manager, error) {
	environ = slices.Concat([]string{"AZURE_FEDERATED_TOKEN_FILE=" + s.tokenFile()}, environ, s.Azure.Env())
	m, err := process.Start(ctx, user, environ, flags...)
	if err != nil {
		return nil, err
	}
	s.managers = append(s.managers, m)
	// After a restart m holds another process, so this must not bind the present one.
	s.addPart(fmt.Sprintf("manager %d", len(s.managers)), &m.Log, func() { m.Kill() })
	return m, nil
}

// InstallClusterAPI installs and starts the given providers, or all three if none is given.
func (s *Stack) InstallClusterAPI(ctx context.Context, providers ...clusterapi.Provider) error {
	if len(providers) == 0 {
		providers = []clusterapi.Provider{clusterapi.Core, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane}
	}
	for _, provider := range providers {
		m, err := clusterapi.Install(ctx, s.Server, provider, s.Azure.Env())
		if err != nil {
			return err
		}
		s.Providers[m.Name] = m
		s.addPart(m.Name, &m.Log, m.Stop)
		// Only a kubeadm cluster meets the waits that this loop skips.
		if m.Name == clusterapi.KubeadmControlPlane.Name {
			loop := clusterapi.SkipWaits(s.Server)
			s.addPart("skipped waits", &loop.Log, loop.Stop)
		}
	}
	return nil
}
