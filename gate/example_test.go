package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
)

// An ordinary controller of Apps also owns Monitors, if their CRD is there.
func ExampleGate_SourceFor() {
	mgr, out := newManager(), new(journal)
	install(kind("App"), "shop")

	g := gate.New(mgr, gate.Options{})
	reconciler := reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		switch err := g.Client().Get(ctx, request.NamespacedName, kind("Monitor")); {
		case gate.IsAbsent(err):
			out.say("no CRD, so no monitor")
		case apierrors.IsNotFound(err):
			out.say("time to make a monitor")
		default:
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, nil
	})
	must(builder.ControllerManagedBy(mgr).
		For(kind("App")).
		WatchesRawSource(g.SourceFor(kind("App")).Owns(kind("Monitor"))).
		Complete(reconciler))
	defer start(mgr)()

	out.await("no CRD, so no monitor")
	install(kind("Monitor"))
	out.await("time to make a monitor")
	// Output:
	// no CRD, so no monitor
	// time to make a monitor
}

// The controller of Routes starts when their CRD arrives, and stops when it goes.
func ExampleGate_NewController() {
	mgr, out := newManager(), new(journal)
	g := gate.New(mgr, gate.Options{})
	must(g.NewController().
		For(kind("Route"), gate.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.Service{}, gate.MatchEveryOwner).
		Owns(&corev1.Secret{}, gate.OnlyMetadata).
		Reads(kind("RoutePolicy")).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Complete(out))
	defer start(mgr)()

	crd := install(kind("Route"), "home")
	out.await("reconciled home")
	must(server.CRDs.Remove(context.Background(), crd))
	await(func() bool { return g.Status().Controller("route").State == gate.Waiting })
	fmt.Println(g.Status().Controller("route").Message)
	// Output:
	// reconciled home
	// CRD routes.example.com is not installed, or does not serve v1; install it
}

// A controller as a value, whose kind is read at v2 where that is served, and otherwise at v1.
func ExampleGate_Add() {
	mgr, out := newManager(), new(journal)
	g := gate.New(mgr, gate.Options{})
	must(g.Add(gate.Controller{
		Name: "backup",
		For:  &gate.Kind{Object: kind("Backup"), Versions: []string{"v2", "v1"}},
		Watches: []gate.Watch{
			{Kind: &gate.Kind{Object: kind("Bucket")}, Handler: &handler.EnqueueRequestForObject{}},
		},
		Reconciler: out,
	}))
	defer start(mgr)()

	crd := install(kind("Backup"), "nightly")
	out.await("reconciled nightly")
	fmt.Println("read at", g.Status().Kind(crd.Name).Version)
	must(server.CRDs.Serve(context.Background(), crd, "v1", "v2"))
	await(func() bool { return g.Status().Kind(crd.Name).Version != "v1" })
	fmt.Println("read at", g.Status().Kind(crd.Name).Version)
	// Output:
	// reconciled nightly
	// read at v1
	// read at v2
}

// A kind that only a webhook reads is declared in the options, which can also limit its cache.
func ExampleNew() {
	mgr := newManager()
	g := gate.New(mgr, gate.Options{
		Namespaces: []string{"default", "shop"},
		Transform:  cache.TransformStripManagedFields(),
		Kinds: []*gate.Kind{
			{Object: kind("Quota"), FieldSelector: fields.OneTermNotEqualSelector("metadata.name", "draft")},
		},
		Timing: gate.Timing{Poll: time.Second},
	})
	install(kind("Quota"), "gold", "draft")
	defer start(mgr)()
	awaitState(g, gate.Ready)

	ctx := context.Background()
	fmt.Println(g.Get(ctx, named("gold"), kind("Quota")))
	fmt.Println(g.Get(ctx, named("draft"), kind("Quota")))
	fmt.Println(gate.IsUnavailable(g.Get(ctx, client.ObjectKey{Namespace: "other", Name: "gold"}, kind("Quota"))))
	// Output:
	// <nil>
	// quotas.example.com "draft" not found
	// true
}

func ExampleGate_Err() {
	g := gate.New(newManager(), gate.Options{})
	g.SourceFor(&appsv1.Deployment{}).Owns(&unstructured.Unstructured{})
	fmt.Println(strings.ReplaceAll(g.Err().Error(), "): ", "):\n"))
	// Output:
	// gate: Owns(*unstructured.Unstructured):
	// the *unstructured.Unstructured has no apiVersion or no kind; call its SetGroupVersionKind
}

// A missing CRD is never "not found", in a read or in a write.
func ExampleGate_Client() {
	mgr := newManager()
	g := gate.New(mgr, gate.Options{Kinds: []*gate.Kind{{Object: kind("Issuer")}}})
	defer start(mgr)()
	awaitState(g, gate.Absent)

	issuer := kind("Issuer")
	issuer.SetName("acme")
	err := g.Client().Delete(context.Background(), issuer)
	fmt.Println(err)
	fmt.Println("absent:", gate.IsAbsent(err), "not found:", apierrors.IsNotFound(err))
	// Output:
	// CRD issuers.example.com is not installed, or does not serve v1; install it
	// absent: true not found: false
}

// Live needs no running manager.
func ExampleGate_Live() {
	g := gate.New(newManager(), gate.Options{Kinds: []*gate.Kind{{Object: kind("Lock")}}})
	ctx := context.Background()
	if unavailable, ok := errors.AsType[*gate.UnavailableError](g.Live().Get(ctx, named("door"), kind("Lock"))); ok {
		fmt.Println(unavailable.State, unavailable.Reason)
	}
	install(kind("Lock"))
	fmt.Println(g.Live().Get(ctx, named("door"), kind("Lock")))
	// Output:
	// Absent NotServed
	// locks.example.com "door" not found
}

func ExampleGate_IndexField() {
	mgr, ctx := newManager(), context.Background()
	g := gate.New(mgr, gate.Options{})
	must(g.IndexField(ctx, kind("Town"), "initial", func(o client.Object) []string {
		return []string{o.GetName()[:1]}
	}))
	install(kind("Town"), "bath", "bern", "cork")
	defer start(mgr)()
	awaitState(g, gate.Ready)

	towns := &unstructured.UnstructuredList{Object: kind("TownList").Object}
	must(g.List(ctx, towns, client.MatchingFields{"initial": "b"}))
	for _, town := range towns.Items {
		fmt.Println(town.GetName())
	}
	// Output:
	// bath
	// bern
}

// A finalizer asks before it destroys something outside the cluster, because deleting a CRD deletes all of its objects.
func ExampleGate_Removing() {
	ctx := context.Background()
	g := gate.New(newManager(), gate.Options{Kinds: []*gate.Kind{{Object: kind("Database")}}})
	database := kind("Database")
	database.SetFinalizers([]string{"example.com/drop"})
	crd := install(database, "orders")
	fmt.Println(g.Removing(ctx, database, time.Now()))

	must(server.CRDs.Delete(ctx, crd))
	fmt.Println(g.Removing(ctx, database, time.Now()))
	// Output:
	// false <nil>
	// true <nil>
}

func ExampleGate_Terminating() {
	ctx := context.Background()
	g := gate.New(newManager(), gate.Options{})
	fleet := kind("Fleet")
	fleet.SetFinalizers([]string{"example.com/dock"})
	must(server.CRDs.Delete(ctx, install(fleet, "north")))

	await(func() bool {
		crd, err := g.Terminating(ctx, "example.com", "Convoy", "Fleet")
		fmt.Print(crd)
		return err == nil && crd != ""
	})
	// Output: fleets.example.com
}

func ExampleGate_Labels() {
	ctx := context.Background()
	crd := gatetest.NewCRD(kind("Plugin").GroupVersionKind())
	crd.Labels = map[string]string{"contract": "v2"}
	must(server.CRDs.Install(ctx, crd))

	g := gate.New(newManager(), gate.Options{Kinds: []*gate.Kind{{Object: kind("Plugin")}}})
	fmt.Println(g.Labels(ctx, kind("Plugin")))
	// Output: map[contract:v2] true <nil>
}

// An object that does not fit its Go type fails alone. Here the size of a widget is an int.
func ExampleGate_OnUndecodable() {
	mgr, out := newManager(), new(journal)
	g := gate.New(mgr, gate.Options{Kinds: []*gate.Kind{
		{Object: &widget{}, List: &widgetList{}, Group: "example.com", Name: "Widget", Versions: []string{"v1"}},
	}})
	g.OnUndecodable(func(_ context.Context, broken *gate.UndecodableError) error {
		out.say(broken.Cause.Error())
		return nil
	})
	odd := kind("Widget")
	odd.Object["spec"] = spec{"size": "large"}
	install(odd, "odd")
	defer start(mgr)()
	out.await("spec.size cannot be of type string; use a value of type int")

	var widgets widgetList
	must(g.List(context.Background(), &widgets, gate.WithUndecodable))
	fmt.Println(widgets.Items[0].Name)
	// Output:
	// spec.size cannot be of type string; use a value of type int
	// odd
}

// Serve the handler wherever the operator has a port, such as with the manager's AddMetricsServerExtraHandler.
func ExampleGate_StatusHandler() {
	mgr, registry := newManager(), prometheus.NewRegistry()
	g := gate.New(mgr, gate.Options{
		Kinds:   []*gate.Kind{{Object: kind("Gateway")}},
		Metrics: registry, MetricPrefix: "acme",
	})
	defer start(mgr)()
	awaitState(g, gate.Absent)

	answer := httptest.NewRecorder()
	g.StatusHandler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/statusz", http.NoBody))
	var status gate.Status
	must(json.NewDecoder(answer.Body).Decode(&status))
	fmt.Println(status.Kinds[0].CRD, status.Kinds[0].State)

	families, err := registry.Gather()
	must(err)
	fmt.Println(families[0].GetName())
	// Output:
	// gateways.example.com Absent
	// acme_kind_state
}

func ExampleKind_CRD() {
	fmt.Println((&gate.Kind{Group: "gateway.networking.k8s.io", Name: "Gateway"}).CRD())
	fmt.Println((&gate.Kind{Group: "example.com", Name: "Redis", Resource: "redis"}).CRD())
	// Output:
	// gateways.gateway.networking.k8s.io
	// redis.example.com
}
