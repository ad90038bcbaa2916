package reconcile

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func copyOf(obj client.Object) client.Object {
	out, _ := obj.DeepCopyObject().(client.Object)
	return out
}

func statusOf(obj client.Object) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName("Status")
}

// setStatus makes the two objects share a status.
func setStatus(to, from client.Object) { statusOf(to).Set(statusOf(from)) }

// sameMetadata leaves out what every write changes. A change of the spec shows in the generation.
func sameMetadata(a, b client.Object) bool {
	lasting := func(obj client.Object) metav1.ObjectMeta {
		meta, _ := reflect.TypeAssert[metav1.ObjectMeta](reflect.ValueOf(obj).Elem().FieldByName("ObjectMeta"))
		meta.ResourceVersion, meta.ManagedFields = "", nil
		return meta
	}
	return equality.Semantic.DeepEqual(lasting(a), lasting(b))
}

// sameButForStatus is much quicker than finding that two objects encode alike.
func sameButForStatus(a, b client.Object) bool {
	others := reflect.ValueOf(b).Elem()
	for field, value := range reflect.ValueOf(a).Elem().Fields() {
		other := others.FieldByIndex(field.Index)
		if field.Name != "Status" && !reflect.DeepEqual(value.Addr().Interface(), other.Addr().Interface()) {
			return false
		}
	}
	return true
}
