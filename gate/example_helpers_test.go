package gate_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
)

// The examples run against the suite's API server. Each uses kinds of its own.

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func newManager() manager.Manager {
	mgr, err := manager.New(server.Config, managerOptions(nil))
	must(err)
	return mgr
}

func start(mgr manager.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	exited := make(chan error)
	go func() { exited <- mgr.Start(ctx) }()
	return func() {
		cancel()
		must(<-exited)
	}
}

// kind returns an empty object of a kind in example.com/v1.
func kind(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: spec{"apiVersion": "example.com/v1", "kind": name}}
}

func named(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}
}

// install installs a kind's CRD, with an object of each name.
func install(object *unstructured.Unstructured, names ...string) *gatetest.CRD {
	ctx := context.Background()
	crd := gatetest.NewCRD(object.GroupVersionKind())
	must(server.CRDs.Install(ctx, crd))
	objects := dynamic.NewForConfigOrDie(server.Config).
		Resource(object.GroupVersionKind().GroupVersion().WithResource(crd.Spec.Names.Plural)).
		Namespace(metav1.NamespaceDefault)
	for _, name := range names {
		added := object.DeepCopy()
		added.SetName(name)
		await(func() bool {
			_, err := objects.Apply(ctx, name, added, metav1.ApplyOptions{FieldManager: "example"})
			return err == nil
		})
	}
	return crd
}

func await(done func() bool) {
	must(wait.PollUntilContextTimeout(context.Background(), 10*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil }))
}

// awaitState waits until every kind of a gate is in a state.
func awaitState(g *gate.Gate, state gate.State) {
	await(func() bool {
		return !slices.ContainsFunc(g.Status().Kinds, func(k gate.KindStatus) bool { return k.State != state })
	})
}

// journal prints each line once, however often a reconciler says it.
type journal struct{ said sync.Map }

func (j *journal) say(line string) {
	if _, repeated := j.said.LoadOrStore(line, true); !repeated {
		fmt.Println(line)
	}
}

func (j *journal) await(line string) {
	await(func() bool {
		_, said := j.said.Load(line)
		return said
	})
}

// Reconcile says the name of the object.
func (j *journal) Reconcile(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
	j.say("reconciled " + request.Name)
	return reconcile.Result{}, nil
}
