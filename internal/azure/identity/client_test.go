package identity_test

import (
	"context"
	"errors"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// newClient returns controller-runtime's in-memory client, with the habits of an API server that reservations
// depend on: it dates each new object, counts generations, and stores nothing in a namespace that does not exist.
func newClient() client.Client {
	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(infrav1.AddToScheme(scheme)).To(Succeed())
	return fake.NewClientBuilder().
		WithScheme(scheme).
		WithRESTMapper(meta.NewDefaultRESTMapper(nil)).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme,
			serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithInterceptorFuncs(interceptor.Funcs{Create: create, Update: update}).
		Build()
}

func create(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.CreateOption) error {
	if namespace := obj.GetNamespace(); namespace != "" {
		if err := c.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); err != nil {
			return err
		}
	}
	obj.SetCreationTimestamp(metav1.NewTime(f.clock.Now()))
	obj.SetGeneration(1)
	return c.Create(ctx, obj, opts...)
}

func update(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
	obj.SetGeneration(obj.GetGeneration() + 1)
	return c.Update(ctx, obj, opts...)
}

// forbidden is a reader that has no role.
type forbidden struct{ client.Reader }

func (forbidden) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewForbidden(schema.GroupResource{}, key.Name, errors.New("no role"))
}

func bytesOf(values map[string]string) map[string][]byte {
	data := map[string][]byte{}
	for key, value := range values {
		data[key] = []byte(value)
	}
	return data
}
