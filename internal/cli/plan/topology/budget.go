package topology

import (
	"fmt"
	"reflect"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

const (
	// largestValue is about the size of the largest object that an API server stores.
	largestValue = 1 << 20
	// mostWork is how many bytes the expansion of one Cluster may read or produce.
	mostWork = 32 << 20
)

var (
	errTooLarge = fmt.Errorf("it makes a value of more than %d MiB or %d levels; make it smaller",
		largestValue>>20, safeyaml.Deepest)
	errTooMuch = fmt.Errorf(
		"the Cluster's patches and templates go through more than %d MiB; use fewer loops, or smaller values",
		mostWork>>20)
)

// budget keeps a small ClusterClass from taking all memory or time. The zero value has spent nothing.
type budget struct{ spent int }

// spend takes a float, so that a product of sizes cannot overflow.
func (b *budget) spend(cost float64) error {
	if cost > float64(mostWork-b.spent) {
		return errTooMuch
	}
	b.spent += int(max(cost, 0))
	return nil
}

// spendOn pays for reading or making a value.
func (b *budget) spendOn(value any) error {
	size := sizeOf(value)
	if size > largestValue {
		return errTooLarge
	}
	return b.spend(float64(size))
}

// sizeOf estimates the size of a value when it is written out. It stops counting once that is over largestValue,
// because a value can contain another many times over, or contain itself.
func sizeOf(value any) (size int) {
	var add func(v reflect.Value, depth int)
	add = func(v reflect.Value, depth int) {
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		size += safeyaml.NodeSize
		switch kind := v.Kind(); {
		case depth > safeyaml.Deepest:
			size += largestValue
		case kind == reflect.String:
			size += v.Len()
		case kind == reflect.Slice:
			for i := 0; i < v.Len() && size <= largestValue; i++ {
				add(v.Index(i), depth+1)
			}
		case kind == reflect.Map:
			for entries := v.MapRange(); size <= largestValue && entries.Next(); {
				add(entries.Key(), depth+1)
				add(entries.Value(), depth+1)
			}
		}
	}
	add(reflect.ValueOf(value), 0)
	return size
}
