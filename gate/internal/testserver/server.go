// Package testserver runs envtest's API server for this module's tests.
package testserver

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capaz-project/capaz/gate/gatetest"
)

// timeout is long because tests share small machines. It runs out only when something is broken.
const timeout = 3 * time.Minute

// Server is a kube-apiserver with RBAC, and no controllers.
type Server struct {
	// Config and Client are an administrator's. Client reads no cache.
	Config *rest.Config
	Client client.Client
	CRDs   *gatetest.Kit
	// Kubeconfig is a file with the content of Config.
	Kubeconfig string

	environment *envtest.Environment
	dir         string
}

// Main is a TestMain that runs a package's tests with a server. It stops the server also if an example panics.
func Main(m *testing.M, server **Server) {
	s, err := Start(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() {
		if err := s.Stop(); err != nil {
			log.Fatal(err)
		}
	}()
	*server = s
	m.Run()
}

// Start starts a server with more flags. Its programs are in KUBEBUILDER_ASSETS, or else where `make assets` puts them.
func Start(flags map[string]string) (*Server, error) {
	dir, err := os.MkdirTemp("", "gate-test-")
	if err != nil {
		return nil, err
	}
	_, thisFile, _, _ := runtime.Caller(0)
	s := &Server{dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig"), environment: &envtest.Environment{
		BinaryAssetsDirectory:    filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "bin", "k8s"),
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: timeout,
		ControlPlaneStopTimeout:  timeout,
	}}
	apiServer := s.environment.ControlPlane.GetAPIServer()
	apiServer.CertDir = dir // envtest would remove its own at Halt.
	arguments := apiServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").
		Set("shutdown-watch-termination-grace-period", "1s")
	for name, value := range flags {
		arguments.Set(name, value)
	}
	if _, err := s.environment.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("%w: run `make assets`, or set KUBEBUILDER_ASSETS", err), os.RemoveAll(dir))
	}
	if err := s.connect(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) connect() (err error) {
	s.Config = quiet(s.environment.Config)
	scheme := apiruntime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)); err != nil {
		return err
	}
	s.Client, err = client.New(s.Config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	s.CRDs, err = gatetest.New(s.Config)
	if err != nil {
		return err
	}
	return os.WriteFile(s.Kubeconfig, s.environment.KubeConfig, 0o600)
}

// quiet returns a configuration that has no rate limit and logs no warnings.
func quiet(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return config
}

// Halt stops kube-apiserver, and keeps its data, address and users for Resume.
func (s *Server) Halt() error { return s.environment.ControlPlane.APIServer.Stop() }

// Resume starts a halted kube-apiserver.
func (s *Server) Resume() error { return s.environment.ControlPlane.APIServer.Start() }

// Stop ends the server and removes its data.
func (s *Server) Stop() error { return errors.Join(s.environment.Stop(), os.RemoveAll(s.dir)) }

// NewNamespace creates a namespace and returns its name.
func (s *Server) NewNamespace(ctx context.Context) (string, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "gate-"}}
	err := s.Client.Create(ctx, namespace)
	return namespace.Name, err
}
