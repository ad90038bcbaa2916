package plan

import (
	"cmp"
	"slices"
)

// CAPZ's webhooks store defaults in the spec, and capaz keeps them in the record. So before an object is handed back,
// the Explicit function of its plan writes the defaults into the spec.

// Fill sets a field that is empty.
func Fill[T comparable](target *T, value T) { *target = cmp.Or(*target, value) }

// FillList is Fill for a list.
func FillList[T any](target *[]T, values []T) {
	if len(*target) == 0 && len(values) > 0 {
		*target = slices.Clone(values)
	}
}
