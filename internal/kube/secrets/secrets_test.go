package secrets_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func TestSecrets(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Secrets")
}

var server *env.Server

var _ = BeforeSuite(func(ctx SpecContext) {
	log.SetLogger(logr.Discard())
	var err error
	server, err = env.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
})

// transport stands between a Store and the API server.
type transport struct {
	next http.RoundTripper
	// reads counts requests for the content of Secrets.
	reads atomic.Int64
	// delay, if set, runs once, after a read was answered and before the Store learns the answer.
	delay atomic.Pointer[func()]
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if strings.Contains(r.URL.Path, "/secrets") && !strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
		t.reads.Add(1)
		if delay := t.delay.Swap(nil); delay != nil {
			(*delay)()
		}
	}
	return resp, err
}

func startStore(user env.User, namespace string) (*secrets.Store, *transport) {
	GinkgoHelper()
	t := &transport{}
	config := rest.CopyConfig(user.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		t.next = next
		return t
	})
	mgr, err := manager.New(config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	Expect(err).NotTo(HaveOccurred())
	store, err := secrets.New(mgr, namespace)
	Expect(err).NotTo(HaveOccurred())

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	DeferCleanup(func() {
		cancel()
		Expect(<-stopped).To(Succeed())
	})
	return store, t
}

// activation is a controller's queue, from which it takes the names of the users.
type activation struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	end context.CancelFunc
}

func activate(feed *secrets.Feed) activation {
	GinkgoHelper()
	ctx, cancel := context.WithCancel(context.Background())
	a := activation{
		workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]()), cancel,
	}
	Expect(feed.Start(ctx, a)).To(Succeed())
	DeferCleanup(cancel)
	DeferCleanup(a.ShutDown)
	return a
}

func (a activation) take() (users []string) {
	for a.Len() > 0 {
		request, _ := a.Get()
		a.Done(request)
		users = append(users, request.Name)
	}
	return users
}

var _ = Describe("A feed", func() {
	var (
		ctx       = context.Background()
		namespace string
		store     *secrets.Store
		traffic   *transport
		feed      *secrets.Feed
		queue     activation
	)
	key := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: namespace, Name: name} }
	object := func(name, value string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			StringData: map[string]string{"value": value},
		}
	}
	write := func(name, value string) {
		GinkgoHelper()
		err := server.Client.Update(ctx, object(name, value))
		if apierrors.IsNotFound(err) {
			err = server.Client.Create(ctx, object(name, value))
		}
		Expect(err).To(Succeed())
	}
	value := func(name, user string) (string, error) {
		secret, err := feed.Get(ctx, key(name), key(user))
		if err != nil {
			return "", err
		}
		return string(secret.Data["value"]), nil
	}
	readsOf := func(name, user string) int64 {
		GinkgoHelper()
		before := traffic.reads.Load()
		Expect(value(name, user)).Error().To(Succeed())
		return traffic.reads.Load() - before
	}
	// settle returns the users that were queued by everything written so far.
	marks := 0
	settle := func() (users []string) {
		GinkgoHelper()
		marks++
		mark := "mark-" + strconv.Itoa(marks)
		Expect(value(mark, mark)).Error().To(MatchError(apierrors.IsNotFound, "not found"))
		write(mark, "")
		Eventually(func() []string {
			users = append(users, queue.take()...)
			return users
		}).Should(ContainElement(mark))
		feed.Forget(key(mark))
		return users[:len(users)-1]
	}

	BeforeEach(func() {
		var err error
		namespace, err = server.NewNamespace(ctx, "secrets")
		Expect(err).NotTo(HaveOccurred())
	})

	Context("under a watch", func() {
		BeforeEach(func() {
			store, traffic = startStore(server.User, "")
			feed = store.Subscribe()
			queue = activate(feed)
			write("probe", "")
			Eventually(readsOf).WithArguments("probe", "probe").Should(BeZero())
			feed.Forget(key("probe"))
			write("a", "first")
			settle()
		})

		It("queues a user when its Secret is created, changed and deleted, and nobody else", func() {
			Expect(value("a", "bystander")).To(Equal("first"))
			Expect(value("late", "user")).Error().To(MatchError(apierrors.IsNotFound, "not found"))

			for _, content := range []string{"created", "changed"} {
				write("late", content)
				Expect(settle()).To(ConsistOf("user"))
				Expect(value("late", "user")).To(Equal(content))
			}
			Expect(server.Client.Delete(ctx, object("late", ""))).To(Succeed())
			Expect(settle()).To(ConsistOf("user"))
			Expect(value("late", "user")).Error().To(MatchError(apierrors.IsNotFound, "not found"))
		})

		It("reads a Secret once for all users of all controllers, and gives each a copy", func() {
			secret, err := store.Subscribe().Get(ctx, key("a"), key("other"))
			Expect(err).NotTo(HaveOccurred())
			Expect(secret.ManagedFields).To(BeEmpty())
			secret.Data["value"][0] = 'X'

			Expect(readsOf("a", "user")).To(BeZero())
			Expect(value("a", "user")).To(Equal("first"))
		})

		It("does not keep a read that a change overtook", func() {
			traffic.delay.Store(new(func() {
				write("a", "second")
				Eventually(queue.take).Should(ConsistOf("user"))
			}))
			Expect(value("a", "user")).To(Equal("first"))
			Expect(value("a", "user")).To(Equal("second"))
		})

		It("ends on the last of many changes that race with reads", func() {
			var readers sync.WaitGroup
			var done atomic.Bool
			for i := range 4 {
				readers.Go(func() {
					for user := "user-" + strconv.Itoa(i); !done.Load(); time.Sleep(time.Millisecond) {
						_, _ = value("a", user)
						if i%2 == 0 {
							feed.Forget(key(user))
						}
					}
				})
			}
			for i := range 30 {
				write("a", strconv.Itoa(i))
			}
			done.Store(true)
			readers.Wait()
			settle()
			Expect(value("a", "user-1")).To(Equal("29"))
		})

		It("reads afresh after Invalidate", func() {
			Expect(readsOf("a", "user")).To(BeEquivalentTo(1))
			feed.Invalidate(key("a"))
			Expect(readsOf("a", "user")).To(BeEquivalentTo(1))
		})

		DescribeTable("neither holds a Secret nor queues its user", func(release func()) {
			Expect(value("a", "user")).To(Equal("first"))
			release()
			Expect(readsOf("a", "next")).To(BeEquivalentTo(1))
			write("a", "second")
			Expect(settle()).To(ConsistOf("next"))
		},
			Entry("after Release", func() { feed.Release(key("a"), key("user")) }),
			Entry("after Forget", func() { feed.Forget(key("user")) }),
			Entry("after the controller has started again", func() {
				former := queue
				queue = activate(feed)
				former.end()
			}),
		)

		It("releases the Secret that had a role when another takes it", func() {
			Expect(feed.GetAs(ctx, "credential", key("a"), key("user"))).NotTo(BeNil())
			Expect(feed.GetAs(ctx, "credential", key("b"), key("user"))).Error().To(HaveOccurred())
			write("a", "second")
			Expect(settle()).To(BeEmpty())
			write("b", "first")
			Expect(settle()).To(ConsistOf("user"))
		})
	})

	It("reads live without a manager, and queues users only on Announce", func() {
		feed = secrets.NewUnwatched(server.Client).Subscribe()
		queue = activate(feed)
		for _, content := range []string{"first", "second"} {
			write("a", content)
			Expect(value("a", "user")).To(Equal(content))
		}
		Expect(queue.take()).To(BeEmpty())
		feed.Announce(key("a"))
		Expect(queue.take()).To(ConsistOf("user"))
	})

	It("reads live, and still queues users, where no watch reaches", func() {
		reader, err := server.NewUser(ctx, "reader", env.Role{Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}},
		}})
		Expect(err).NotTo(HaveOccurred())
		write("a", "first")

		var queues []activation
		for _, setup := range []struct {
			user    env.User
			watched string
		}{{reader, ""}, {server.User, "default"}} {
			store, traffic = startStore(setup.user, setup.watched)
			feed = store.Subscribe()
			queues = append(queues, activate(feed))
			Expect([]int64{readsOf("a", "user"), readsOf("a", "user")}).To(HaveEach(BeEquivalentTo(1)))
		}
		write("a", "second")
		Expect(value("a", "second-user")).To(Equal("second"))
		for _, q := range queues {
			Eventually(q.take).Should(ContainElement("user"))
		}
	})
})
