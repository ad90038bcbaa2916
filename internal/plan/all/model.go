package plan

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Helpers for the SDK's models, in which every field is a pointer and nil is left out of the request.

func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func valueOf[T any](pointer *T) T {
	if pointer == nil {
		return *new(T)
	}
	return *pointer
}

func pointers(values []string) []*string {
	var list []*string
	for _, value := range values {
		list = append(list, &value)
	}
	return list
}

func idOf(id arm.ID) *string { return optional(id.String()) }

func reference(id arm.ID) *armnetwork.SubResource { return &armnetwork.SubResource{ID: idOf(id)} }
