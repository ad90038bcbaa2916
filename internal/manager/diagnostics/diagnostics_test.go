package diagnostics_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestDiagnostics(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(env.Timeout)
	RunSpecs(t, "Diagnostics")
}

var (
	server *env.Server
	// reviewer may review tokens and access, as the installed manager may.
	reviewer env.User
	logged   env.Log
)

var _ = BeforeSuite(func(ctx SpecContext) {
	everything := funcr.New(func(_, line string) { fmt.Fprintln(&logged, line) }, funcr.Options{Verbosity: 10})
	ctrllog.SetLogger(everything)

	var err error
	server, err = env.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
	reviewer, err = server.NewUser(ctx, "reviewer", env.Role{Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"authentication.k8s.io", "authorization.k8s.io"},
		Resources: []string{"tokenreviews", "subjectaccessreviews"},
		Verbs:     []string{"create"},
	}}})
	Expect(err).NotTo(HaveOccurred())
})

// serve runs the endpoint as the given user until the spec ends, and returns its address.
func serve(ctx context.Context, user env.User, options diagnostics.Options) string {
	GinkgoHelper()
	address, err := env.FreeAddress(ctx)
	Expect(err).NotTo(HaveOccurred())
	options.Address = address.String()
	client, err := rest.HTTPClientFor(user.Config)
	Expect(err).NotTo(HaveOccurred())
	endpoint, err := metricsserver.NewServer(options.Server(), user.Config, client)
	Expect(err).NotTo(HaveOccurred())

	running, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- endpoint.Start(running) }()
	DeferCleanup(func() error { stop(); return <-stopped })
	Eventually(func() error {
		_, err := call(http.MethodGet, "http://"+options.Address+"/metrics", "", "")
		return err
	}).Should(Succeed())
	return options.Address
}

// tokenFor returns the token of a new service account that may use the verb on the paths.
func tokenFor(ctx context.Context, verb string, paths ...string) string {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "scraper-"}}
	Expect(server.Client.Create(ctx, account)).To(Succeed())
	_, err := server.Grant(ctx, "system:serviceaccount:default:"+account.Name, env.Role{
		Rules: []rbacv1.PolicyRule{{NonResourceURLs: paths, Verbs: []string{verb}}},
	})
	Expect(err).NotTo(HaveOccurred())
	request := new(authenticationv1.TokenRequest)
	Expect(server.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
	return request.Status.Token
}

type reply struct {
	Status int
	Body   string
}

func call(method, url, token, body string) (reply, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// The endpoint signs its own certificate.
	client := http.Client{
		Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}},
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, string(text)}, err
}

func get(url, token string) (reply, error) { return call(http.MethodGet, url, token, "") }

func haveStatus(status int) OmegaMatcher { return HaveField("Status", status) }

var _ = Describe("The diagnostics endpoint", func() {
	It("serves each path to those whom RBAC allows it", func(ctx SpecContext) {
		url := "https://" + serve(ctx, reviewer, diagnostics.Options{})
		scraper := tokenFor(ctx, "get", "/metrics")
		debugger := tokenFor(ctx, "get", "/debug/pprof/*")

		Expect(get(url+"/metrics", scraper)).To(HaveField("Body", ContainSubstring("# TYPE")))
		Expect(get(url+"/debug/pprof/goroutine?debug=1", debugger)).
			To(HaveField("Body", HavePrefix("goroutine profile")))

		Expect(get(url+"/metrics", debugger)).To(haveStatus(http.StatusForbidden))
		Expect(get(url+"/debug/pprof/goroutine", scraper)).To(haveStatus(http.StatusForbidden))
		Expect(get(url+"/metrics", "")).To(haveStatus(http.StatusUnauthorized))
		Expect(get(url+"/metrics", "made-up")).To(haveStatus(http.StatusUnauthorized))
		Expect(logged.String()).NotTo(ContainSubstring(scraper))
	})

	It("limits the reviews of unknown tokens, and goes on serving a known scraper", func(ctx SpecContext) {
		url := "https://" + serve(ctx, reviewer, diagnostics.Options{}) + "/metrics"
		scraper := tokenFor(ctx, "get", "/metrics")
		Expect(get(url, scraper)).To(haveStatus(http.StatusOK))

		// On a busy machine, one caller alone may never exceed the rate limit.
		replies := make([]reply, 100)
		var callers sync.WaitGroup
		for i := range replies {
			callers.Go(func() { replies[i], _ = get(url, "made-up") })
		}
		callers.Wait()
		Expect(replies).To(ContainElement(haveStatus(http.StatusTooManyRequests)))

		Expect(get(url, scraper)).To(haveStatus(http.StatusOK))
	})

	It("refuses everyone, and logs the remedy, when it may not review tokens", func(ctx SpecContext) {
		powerless, err := server.NewUser(ctx, "powerless")
		Expect(err).NotTo(HaveOccurred())
		url := "https://" + serve(ctx, powerless, diagnostics.Options{})

		Expect(get(url+"/metrics", tokenFor(ctx, "get", "/metrics"))).To(haveStatus(http.StatusServiceUnavailable))
		Expect(logged.Tail(1)).To(And(ContainSubstring("--insecure-diagnostics"), ContainSubstring("forbidden")))
	})

	It("changes the log level", func(ctx SpecContext) {
		url := "https://" + serve(ctx, reviewer, diagnostics.Options{}) + "/debug/flags/v"
		token := tokenFor(ctx, "*", "/debug/flags/v")

		Expect(call(http.MethodPut, url, token, "3\n")).To(haveStatus(http.StatusOK))
		Expect(klog.V(3).Enabled()).To(BeTrue())
		Expect(call(http.MethodPut, url, token, "0")).To(haveStatus(http.StatusOK))
		Expect(klog.V(1).Enabled()).To(BeFalse())

		Expect(call(http.MethodPut, url, token, "loud")).To(haveStatus(http.StatusBadRequest))
		Expect(call(http.MethodPut, url, token, "-1")).To(haveStatus(http.StatusBadRequest))
		Expect(call(http.MethodPut, url, token, "8")).To(haveStatus(http.StatusBadRequest))
		Expect(get(url, token)).To(haveStatus(http.StatusMethodNotAllowed))
	})

	It("serves metrics, and nothing else, to anyone when it is insecure", func(ctx SpecContext) {
		url := "http://" + serve(ctx, reviewer, diagnostics.Options{Insecure: true})

		Expect(get(url+"/metrics", "")).To(haveStatus(http.StatusOK))
		Expect(get(url+"/debug/pprof/", "")).To(haveStatus(http.StatusNotFound))
		Expect(call(http.MethodPut, url+"/debug/flags/v", "", "9")).To(haveStatus(http.StatusNotFound))
	})

	It("keeps to the TLS settings", func(ctx SpecContext) {
		var options diagnostics.Options
		Expect(options.MinVersion.Set("VersionTLS12")).To(Succeed())
		Expect(options.CipherSuites.Set("TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305,TLS_AES_128_GCM_SHA256")).To(Succeed())
		Expect(options.Curves.Set("24")).To(Succeed())
		address := serve(ctx, reviewer, options)
		handshake := func(address string, maxVersion uint16) (tls.ConnectionState, error) {
			connection, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true, MaxVersion: maxVersion})
			if err != nil {
				return tls.ConnectionState{}, err
			}
			defer connection.Close()
			return connection.ConnectionState(), nil
		}

		Expect(handshake(address, tls.VersionTLS12)).To(And(
			HaveField("CipherSuite", tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256),
			HaveField("CurveID", tls.CurveP384),
		))

		Expect(options.MinVersion.Set("VersionTLS13")).To(Succeed())
		Expect(handshake(serve(ctx, reviewer, options), tls.VersionTLS12)).Error().
			To(MatchError(ContainSubstring("protocol version")))
	})
})
