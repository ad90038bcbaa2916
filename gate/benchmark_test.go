package gate_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
)

// BenchmarkFirstReconcile installs a CRD under a gate with default options. It
// measures from the moment discovery lists the kind, when one object is applied,
// until that object is reconciled. Give it a count, as in -benchtime=20x.
func BenchmarkFirstReconcile(b *testing.B) {
	b.Run("watching CRDs", func(b *testing.B) { benchmarkFirstReconcile(b, "watched.gate.test", true) })
	b.Run("polling only", func(b *testing.B) { benchmarkFirstReconcile(b, "polled.gate.test", false) })
}

func benchmarkFirstReconcile(b *testing.B, group string, mayWatchCRDs bool) {
	const defaultPoll = 5 * time.Second
	s := server
	g := NewWithT(b)
	ctx := b.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(time.Millisecond)
	f := &fixture{
		server:    s,
		admin:     dynamic.NewForConfigOrDie(s.Config),
		group:     group,
		namespace: metav1.NamespaceDefault,
	}
	widgets, _ := testKinds(group)

	silent := funcr.New(func(string, string) {}, funcr.Options{})
	user := s.Config
	if !mayWatchCRDs {
		var err error
		user, err = s.NewUser(ctx, group, f.role("*"))
		g.Expect(err).NotTo(HaveOccurred())
	}
	mgr, err := manager.New(user,
		manager.Options{Logger: silent, Metrics: metricsserver.Options{BindAddress: "0"}})
	g.Expect(err).NotTo(HaveOccurred())
	under := gate.New(mgr, gate.Options{Namespaces: []string{f.namespace}})
	reconciled := make(chan time.Time, 100)
	g.Expect(under.Add(gate.Controller{Name: "widget", For: widgets, Reconciler: reconcile.Func(
		func(context.Context, reconcile.Request) (reconcile.Result, error) {
			reconciled <- time.Now()
			return reconcile.Result{}, nil
		})})).To(Succeed())
	exited := make(chan error)
	go func() { exited <- mgr.Start(ctx) }()
	b.Cleanup(func() { g.Expect(<-exited).To(Succeed()) })

	cog := &unstructured.Unstructured{
		Object: spec{"apiVersion": group + "/v1", "kind": widgets.Name, "metadata": spec{"name": "cog"}},
	}
	served := discovery.NewDiscoveryClientForConfigOrDie(s.Config)
	var delays []time.Duration
	for b.Loop() {
		g.Eventually(func() gate.State { return under.Status().Kind(widgets.CRD()).State }).Should(Equal(gate.Absent))
		// Outlast the quick polls that follow a removal, and land anywhere in a period.
		time.Sleep(defaultPoll + time.Second + rand.N(defaultPoll))
		for len(reconciled) > 0 {
			<-reconciled
		}

		g.Expect(s.Client.Create(ctx, crdOf(widgets))).To(Succeed())
		g.Eventually(func() error {
			return served.RESTClient().Get().AbsPath("apis", group, "v1").Do(ctx).Error()
		}).Should(Succeed())
		listed := time.Now()
		g.Eventually(func() error {
			_, err := f.objects(widgets, "v1", f.namespace).Apply(ctx, "cog", cog,
				metav1.ApplyOptions{FieldManager: "test"})
			return err
		}).Should(Succeed())
		var first time.Time
		g.Eventually(reconciled).Should(Receive(&first))
		delays = append(delays, first.Sub(listed))

		g.Expect(s.CRDs.Remove(ctx, crdOf(widgets))).To(Succeed())
	}

	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1000, "max-ms")
}
