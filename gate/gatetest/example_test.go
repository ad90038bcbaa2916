package gatetest_test

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// One CRD goes through all that can happen to it, under a gate. The config is that of envtest's server.
func ExampleKit() {
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	defer stop()
	widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
	crd := gatetest.NewCRD(widget.GroupVersionKind())

	mgr, err := manager.New(server.Config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	must(err)
	g := gate.New(mgr, gate.Options{
		Kinds:  []*gate.Kind{{Object: widget, Versions: []string{"v2", "v1"}}},
		Timing: gate.Timing{Poll: 100 * time.Millisecond, Settle: 500 * time.Millisecond},
	})
	go func() { must(mgr.Start(ctx)) }()
	await := func(state gate.State, version string) {
		var status gate.KindStatus
		must(wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
			status = g.Status().Kind(crd.Name)
			return status.State == state && status.Version == version, nil
		}))
		fmt.Println(status.State, cmp.Or(status.Version, status.Reason))
	}

	kit, err := gatetest.New(server.Config)
	must(err)
	must(kit.Install(ctx, crd))
	await(gate.Ready, "v1")

	_, err = create(ctx, crd, "cog")
	must(err)
	must(kit.Serve(ctx, crd, "v2"))
	await(gate.Ready, "v2")

	repair, err := kit.Break(ctx, crd)
	must(err)
	await(gate.Degraded, "")
	must(repair(ctx))
	await(gate.Ready, "v2")

	must(kit.Remove(ctx, crd))
	await(gate.Absent, "")
	// Output:
	// Ready v1
	// Ready v2
	// Degraded ConversionFailing
	// Ready v2
	// Absent NotServed
}

func ExampleNewCRD() {
	crd := gatetest.NewCRD(schema.GroupVersionKind{Group: "monitoring.coreos.com", Version: "v1", Kind: "PodMonitor"})
	fmt.Println(crd.Name, crd.Spec.Scope)
	// Output: podmonitors.monitoring.coreos.com Namespaced
}

func ExampleStartConversionWebhook() {
	ctx := context.Background()
	hook := gatetest.StartConversionWebhook(func(object map[string]any) { object["converted"] = true })
	defer hook.Close()
	crd := gatetest.NewCRD(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Gadget"}, "v2")
	hook.Converts(crd)
	must(server.CRDs.Install(ctx, crd))
	_, err := create(ctx, crd, "dial")
	must(err)

	dial, err := objectsOf(crd, "v2").Get(ctx, "dial", metav1.GetOptions{})
	must(err)
	fmt.Println(dial.GetAPIVersion(), dial.Object["converted"])
	// Output: example.com/v2 true
}
