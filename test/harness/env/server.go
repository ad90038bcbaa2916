package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest"
)

// Server is a kube-apiserver with RBAC and an etcd of its own. It has no
// controllers: nothing collects garbage, empties namespaces or aggregates roles.
type Server struct {
	// User is an administrator, whose Config and Kubeconfig outlive restarts.
	User
	// Client is the administrator's, and reads no cache. It knows the built-in
	// kinds and CRDs; add others to Client.Scheme() before using it.
	Client client.WithWatch
	// Clientset is the administrator's too.
	Clientset kubernetes.Interface
	// Authority signs the server's certificate and those of its users.
	Authority *Authority
	// Dir is a temporary folder that is removed with the server.
	Dir string
	// Log is the output of kube-apiserver.
	Log Log

	kit       *gatetest.Kit
	address   Address
	flags     []string
	etcd      *Process
	apiServer *Process
}

// Start starts a server and waits until it is ready. The flags are passed to
// kube-apiserver, as in "--feature-gates=WatchList=false". The server runs
// until Stop, whatever becomes of ctx.
func Start(ctx context.Context, flags ...string) (*Server, error) {
	address, err := FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	// No controller creates the default service account that this plugin asks of pods.
	return StartAt(ctx, address, append([]string{"--disable-admission-plugins=ServiceAccount"}, flags...)...)
}

// StartAt is Start at a given address, for a caller that goes on to run Kubernetes' controllers.
func StartAt(ctx context.Context, address Address, flags ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "capaz-env-")
	if err != nil {
		return nil, err
	}
	s := &Server{Dir: dir, address: address}
	if err := s.start(ctx, flags); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the API server: %w", err), s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, extraFlags []string) error {
	etcdURL, err := s.startEtcd(ctx)
	if err != nil {
		return err
	}
	s.Authority, err = newAuthority()
	if err != nil {
		return err
	}
	serving, err := s.Authority.Issue("kube-apiserver")
	if err != nil {
		return err
	}
	authorityDir := s.AuthorityDir()
	if err := errors.Join(serving.WriteTo(s.Dir), s.Authority.WriteTo(authorityDir), s.connect()); err != nil {
		return err
	}
	s.flags = append([]string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + Host,
		"--advertise-address=" + Host,
		"--secure-port=" + strconv.Itoa(s.address.Port),
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + filepath.Join(s.Dir, "tls.crt"),
		"--tls-private-key-file=" + filepath.Join(s.Dir, "tls.key"),
		"--client-ca-file=" + filepath.Join(authorityDir, "tls.crt"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + s.Config.Host,
		"--service-account-key-file=" + filepath.Join(authorityDir, "tls.crt"),
		"--service-account-signing-key-file=" + filepath.Join(authorityDir, "tls.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--enable-priority-and-fairness=false",
	}, extraFlags...)
	return s.Resume(ctx)
}

// AuthorityDir is the folder with the Authority's files. Its key also signs service accounts' tokens.
func (s *Server) AuthorityDir() string { return filepath.Join(s.Dir, "authority") }

func (s *Server) startEtcd(ctx context.Context) (url string, err error) {
	path, err := Asset("etcd")
	if err != nil {
		return "", err
	}
	clients, err := FreeAddress(ctx)
	if err != nil {
		return "", err
	}
	url = "http://" + clients.String()
	s.etcd, err = StartProcess(new(Log), path, []string{
		"--data-dir=" + filepath.Join(s.Dir, "etcd"),
		"--listen-client-urls=" + url,
		"--advertise-client-urls=" + url,
		"--listen-peer-urls=http://" + Address{}.String(),
		"--unsafe-no-fsync",
	}, []string{CollectLess, OneThread})
	if err != nil {
		return "", err
	}
	return url, s.etcd.WaitUntil(ctx, Answers(url+"/health"))
}

func (s *Server) connect() (err error) {
	s.User, err = s.newUser("admin", "system:masters")
	if err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)); err != nil {
		return err
	}
	s.Client, err = client.NewWithWatch(s.Config, client.Options{Scheme: scheme, Log: klog.Background()})
	if err != nil {
		return err
	}
	s.kit, err = gatetest.New(s.Config)
	if err != nil {
		return err
	}
	s.Clientset, err = kubernetes.NewForConfig(s.Config)
	return err
}

// Halt kills kube-apiserver and keeps its data, address and users for Resume.
func (s *Server) Halt() {
	if s.apiServer != nil {
		s.apiServer.Kill()
		s.apiServer = nil
	}
}

// Resume starts a halted kube-apiserver and waits until it is ready.
func (s *Server) Resume(ctx context.Context) error {
	if s.apiServer != nil {
		return nil
	}
	path, err := Asset("kube-apiserver")
	if err != nil {
		return err
	}
	s.apiServer, err = StartProcess(&s.Log, path, s.flags, []string{CollectLess})
	if err != nil {
		return err
	}
	return s.apiServer.WaitUntil(ctx, func(ctx context.Context) error {
		if err := s.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		_, err := s.Clientset.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// Restart is Halt followed by Resume.
func (s *Server) Restart(ctx context.Context) error {
	s.Halt()
	return s.Resume(ctx)
}

// Stop ends the server and removes its data.
func (s *Server) Stop() error {
	s.Halt()
	if s.etcd != nil {
		s.etcd.Kill()
	}
	return os.RemoveAll(s.Dir)
}

// NewNamespace creates a namespace whose name starts with prefix, and returns the name.
func (s *Server) NewNamespace(ctx context.Context, prefix string) (string, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}
	err := s.Client.Create(ctx, namespace)
	return namespace.Name, err
}
