package gate_test

import (
	"cmp"
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
)

// operator reconciles as one that has never heard of the gate would. It keeps one child for each parent, and asks
// controller-runtime's way whether the child's CRD is missing.
type operator struct {
	client.Client
	parent, child client.Object
	reconciles    counters
}

func (o *operator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer o.reconciles.add(request.Name, 1)
	parent := o.parent.DeepCopyObject().(client.Object)
	if err := o.Get(ctx, request.NamespacedName, parent); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	child := o.child.DeepCopyObject().(client.Object)
	child.SetNamespace(cmp.Or(parent.GetNamespace(), child.GetNamespace()))
	child.SetName(parent.GetName())
	result, err := controllerutil.CreateOrUpdate(ctx, o.Client, child, func() error {
		return controllerutil.SetControllerReference(parent, child, o.Scheme())
	})
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil
	case meta.IsNoMatchError(err):
		result = "no CRD"
	case apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: poll}, nil // The cache is behind.
	case err != nil:
		return reconcile.Result{}, err
	}
	o.reconciles.note(request.Name, string(result))
	return reconcile.Result{}, nil
}

// outcome is what the last reconcile of a parent did.
func (o *operator) outcome(name string) func() string {
	return func() string { return o.reconciles.noted(name) }
}

// uidOf is empty for an object that does not exist.
func (f *fixture) uidOf(ctx context.Context, object client.Object, name string) func() string {
	reader, err := client.New(f.server.Config, client.Options{Scheme: f.scheme()})
	Expect(err).NotTo(HaveOccurred())
	return func() string {
		if reader.Get(ctx, f.key(name), object) != nil {
			return ""
		}
		return string(object.GetUID())
	}
}

func (f *fixture) putConfigMap(ctx context.Context, namespace, name string, labels map[string]string) {
	GinkgoHelper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(ctx, f.server.Client, configMap, func() error {
		configMap.Labels = labels
		configMap.Data = map[string]string{"key": "value"}
		return nil
	})
	Expect(err).NotTo(HaveOccurred())
}

// generic returns an unstructured object of one of the fixture's kinds.
func generic(k *gate.Kind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: k.Group, Version: "v1", Kind: k.Name})
	return object
}

// inFixture returns a replica whose manager and gate see only the fixture's namespace.
func (f *fixture) inFixture(setUp func(manager.Manager, *gate.Gate) error) *replica {
	r := f.newReplica()
	r.manager.Cache.DefaultNamespaces = map[string]cache.Config{f.namespace: {}}
	r.options.Namespaces = []string{f.namespace}
	r.warnings = rest.NoWarnings{}
	r.setUp = setUp
	return r
}

// toName maps every event to one object.
func (f *fixture) toName(name string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: f.key(name)}}
	})
}

var inMyShard = predicate.NewPredicateFuncs(func(o client.Object) bool { return o.GetLabels()["shard"] == "mine" })
