package metawatch_test

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/gate/internal/testserver"
	"github.com/capaz-project/capaz/gate/metawatch"
)

var server *testserver.Server

func TestMain(m *testing.M) { testserver.Main(m, &server) }

func TestMetawatch(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Metadata watch")
}

var _ = Describe("A metadata watch", func() {
	var (
		namespace   string
		proxy       *faultproxy.Proxy
		watcher     *metawatch.Watch
		events      chan string
		gaps, lines atomic.Int32
	)
	secrets := faultproxy.Resource("secrets")
	secret := func(namespace, name string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	}

	BeforeEach(func(ctx SpecContext) {
		var err error
		namespace, err = server.NewNamespace(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(server.Client.Create(ctx, secret(namespace, "old"))).To(Succeed())
		proxy, err = faultproxy.Start(server.Config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(proxy.Close)

		events = make(chan string, 10)
		gaps.Store(0)
		lines.Store(0)
		watcher = &metawatch.Watch{
			Client:    metadata.NewForConfigOrDie(proxy.Config),
			Resource:  corev1.SchemeGroupVersion.WithResource("secrets"),
			Namespace: namespace,
			OnEvent: func(what watch.EventType, o *metav1.PartialObjectMetadata) {
				events <- string(what) + " " + o.Name
			},
			OnGap:          func() { gaps.Add(1) },
			ForbiddenRetry: 20 * time.Millisecond,
		}
	})
	run := func() {
		log := funcr.New(func(string, string) { lines.Add(1) }, funcr.Options{})
		ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), log))
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			watcher.Run(ctx)
		}()
		DeferCleanup(func() {
			cancel()
			Eventually(ended).Should(BeClosed())
			Expect(watcher.Connected()).To(BeFalse())
		})
	}
	expectEvents := func(want ...string) {
		GinkgoHelper()
		for _, event := range want {
			var got string
			Eventually(events).Should(Receive(&got))
			Expect(got).To(Equal(event))
		}
	}

	It("reports changes in its namespace, and replays nothing", func(ctx SpecContext) {
		run()
		Eventually(gaps.Load).Should(BeEquivalentTo(1))
		Expect(watcher.Connected()).To(BeTrue())

		Expect(server.Client.Create(ctx, secret(metav1.NamespaceDefault, namespace))).To(Succeed())
		added := secret(namespace, "new")
		Expect(server.Client.Create(ctx, added)).To(Succeed())
		added.StringData = map[string]string{"key": "value"}
		Expect(server.Client.Update(ctx, added)).To(Succeed())
		Expect(server.Client.Delete(ctx, secret(namespace, "old"))).To(Succeed())
		expectEvents("ADDED new", "MODIFIED new", "DELETED old")
	})

	It("resumes after an outage with nothing missed", func(ctx SpecContext) {
		run()
		Eventually(watcher.Connected).Should(BeTrue())
		outage := proxy.Inject(secrets, faultproxy.Status(http.StatusServiceUnavailable, "later"))
		proxy.Cut(secrets)
		Eventually(watcher.Connected).Should(BeFalse())
		Expect(server.Client.Create(ctx, secret(namespace, "new"))).To(Succeed())
		outage.Lift()
		expectEvents("ADDED new")
		Expect(gaps.Load()).To(BeEquivalentTo(1))
		Expect(lines.Load()).To(BeZero())
	})

	It("says that events may have been missed when it cannot resume", func(ctx SpecContext) {
		run()
		Eventually(gaps.Load).Should(BeEquivalentTo(1))
		proxy.InjectTimes(1, secrets, faultproxy.Answer(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w,
				`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status",`+
					`"status":"Failure","reason":"Expired","code":410}}`)
		}))
		proxy.Cut(secrets)
		Eventually(gaps.Load).Should(BeEquivalentTo(2))
		Expect(server.Client.Create(ctx, secret(namespace, "new"))).To(Succeed())
		expectEvents("ADDED new")
	})

	It("logs a refusal once, and connects when it is allowed to", func() {
		refusal := proxy.Inject(secrets, faultproxy.Status(http.StatusForbidden, "no"))
		run()
		Eventually(refusal.Hits).Should(BeNumerically(">", 3))
		Expect(lines.Load()).To(BeEquivalentTo(1))
		Expect(watcher.Connected()).To(BeFalse())
		refusal.Lift()
		Eventually(gaps.Load).Should(BeEquivalentTo(1))
	})
})
