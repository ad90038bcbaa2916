package garbage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const orderAnnotation = "capaz.test/sweep-order"

// Order says how the followed kinds of a terminating namespace are swept.
type Order struct {
	// Seed shuffles the kinds, and gives the same order in every namespace. If it is zero, one is drawn
	// from the collector's seed and the namespace's name.
	Seed int64
	// First names the kinds that go before all others, in this order, such as "Machine".
	First []string
	// Pause follows each kind that is named in First or had objects.
	Pause time.Duration
}

// SetOrder fixes the order for one namespace. Call it before the namespace is deleted.
func SetOrder(ctx context.Context, c client.Client, namespace string, order Order) error {
	text, err := json.Marshal(order)
	if err != nil {
		return err
	}
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	patch := client.MergeFrom(object.DeepCopy())
	object.Annotations = map[string]string{orderAnnotation: string(text)}
	return c.Patch(ctx, object, patch)
}

func orderOf(namespace metav1.Object, seed int64) (order Order, err error) {
	if text, set := namespace.GetAnnotations()[orderAnnotation]; set {
		if err := json.Unmarshal([]byte(text), &order); err != nil {
			return order, fmt.Errorf("reading %s of namespace %s: %w", orderAnnotation, namespace.GetName(), err)
		}
	}
	order.Seed = cmp.Or(order.Seed, hash(seed, namespace.GetName()))
	return order, nil
}

// sort gives each kind a number of its own, so two kinds keep their order whichever others are installed.
func (o Order) sort(kinds []schema.GroupKind) {
	place := func(kind schema.GroupKind) int {
		if i := slices.Index(o.First, kind.Kind); i >= 0 {
			return i
		}
		return len(o.First)
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(hash(o.Seed, a.String()), hash(o.Seed, b.String())))
	})
}

// hash gives a number that looks random, and is the same for the same seed and name.
func hash(seed int64, name string) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s", seed, name))
	return int64(binary.BigEndian.Uint32(sum[:]))
}
