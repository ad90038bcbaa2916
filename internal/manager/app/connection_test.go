package app

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/internal/manager/lease"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestApp(t *testing.T) {
	// Go reads these once for each process.
	t.Setenv("HTTPS_PROXY", "http://proxy.invalid:3128")
	t.Setenv("NO_PROXY", "other.invalid")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	ctrllog.SetLogger(GinkgoLogr)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	RunSpecs(t, "App")
}

var _ = Describe("With HTTPS_PROXY", func() {
	It("a pod leads, reads and reviews tokens without the proxy", Label("full"), func(ctx SpecContext) {
		server, err := env.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
		metrics, err := env.FreeAddress(ctx)
		Expect(err).NotTo(HaveOccurred())

		// Go never uses a proxy for loopback, so the server gets a name, which only this dialer knows.
		const service = "kubernetes.invalid:443"
		pod := rest.CopyConfig(server.Config)
		pod.Host, pod.ServerName = "https://"+service, "localhost"
		pod.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != service {
				return nil, fmt.Errorf("dialled %s", address)
			}
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(server.Config.Host, "https://"))
		}
		s := &Settings{
			Burst:       1,
			Diagnostics: diagnostics.Options{Address: metrics.String()},
			Election: lease.Election{
				Enabled: true, Namespace: "default", ID: lease.DefaultName,
				LeaseDuration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: time.Second,
			},
		}
		config, err := s.restConfig(func() (*rest.Config, error) { return pod, nil })
		Expect(err).NotTo(HaveOccurred())
		mgr, err := newManager(GinkgoLogr, s, config)
		Expect(err).NotTo(HaveOccurred())
		running, stop := context.WithCancel(ctx)
		stopped := make(chan error, 1)
		go func() { stopped <- mgr.Start(running) }()
		defer func() {
			stop()
			Expect(<-stopped).To(Succeed())
		}()

		Eventually(ctx, mgr.Elected()).Should(BeClosed())
		crds, err := env.OwnCRDs()
		Expect(err).NotTo(HaveOccurred())
		Expect(server.InstallCRDs(ctx, crds.Only("AzureClusterIdentity"))).To(Succeed())
		Eventually(ctx, mgr.Gate.Status).Should(HaveField("Kinds", ContainElement(
			And(HaveField("CRD", HavePrefix("azureclusteridentities.")), HaveField("State", gate.Ready)))))

		// A review that did not reach the API server would give 503.
		request, err := http.NewRequest(http.MethodGet, "https://"+metrics.String()+"/metrics", http.NoBody)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer unknown")
		scraper := &http.Client{Transport: &http.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true,
		}}
		Eventually(ctx, scraper.Do).WithArguments(request).Should(HaveHTTPStatus(http.StatusUnauthorized))
	})

	It("a pod's configuration names no proxy", func() {
		config, err := new(Settings).restConfig(func() (*rest.Config, error) { return &rest.Config{}, nil })
		Expect(err).NotTo(HaveOccurred())
		request, err := http.NewRequest(http.MethodGet, "https://kubernetes.invalid", http.NoBody)
		Expect(err).NotTo(HaveOccurred())

		Expect(http.ProxyFromEnvironment(request)).NotTo(BeNil())
		Expect(config.Proxy(request)).To(BeNil())
	})
})
