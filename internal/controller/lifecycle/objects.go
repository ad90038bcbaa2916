package lifecycle

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// blank is an object that has only its name, for the API server's answer to go into.
func blank[T Object](key client.ObjectKey) T {
	obj, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeFor[T]().Elem()))
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return obj
}

func copyOf[T client.Object](obj T) T {
	out, _ := obj.DeepCopyObject().(T)
	return out
}

// withStatusOf gives to the status of from.
func withStatusOf[T Object](from, to T) T {
	statusOf(to).Set(statusOf(from))
	return to
}

func statusOf(obj Object) reflect.Value { return reflect.ValueOf(obj).Elem().FieldByName("Status") }

// sameButForStatus is much quicker than finding that two objects encode alike.
func sameButForStatus(a, b Object) bool {
	others := reflect.ValueOf(b).Elem()
	for field, value := range reflect.ValueOf(a).Elem().Fields() {
		if field.Name != "Status" && !reflect.DeepEqual(value.Addr().Interface(), others.FieldByIndex(field.Index).Addr().Interface()) {
			return false
		}
	}
	return true
}

// lostStatus is a status as it was sent, and as a CRD without conditions kept it. CAPZ's CRDs of the
// inline kinds are such, and each visit would otherwise write and announce everything anew.
type lostStatus struct{ sent, kept Object }

func lostBetween(sent, kept Object) *lostStatus {
	if len(kept.GetConditions()) > 0 {
		return nil
	}
	return &lostStatus{copyOf(sent), kept}
}

func restoreStatus(lost *lostStatus, obj Object) {
	if lost != nil && equality.Semantic.DeepEqual(statusOf(lost.kept).Interface(), statusOf(obj).Interface()) {
		withStatusOf(copyOf(lost.sent), obj)
	}
}
