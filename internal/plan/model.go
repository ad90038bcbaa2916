package plan

import "github.com/capaz-project/capaz/v2/internal/azure/arm"

// In the SDK's models every field is a pointer, and a request leaves out those that are nil.

// Optional points to a value, or is nil for the zero value.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// ValueOf follows a pointer, and gives the zero value for nil.
func ValueOf[T any](pointer *T) T {
	if pointer == nil {
		return *new(T)
	}
	return *pointer
}

// Pointers is a list in the form that the models take. It is nil for an empty list.
func Pointers(values []string) []*string {
	var list []*string
	for _, value := range values {
		list = append(list, &value)
	}
	return list
}

// IDOf is an ID in the form that the models take.
func IDOf(id arm.ID) *string { return Optional(id.String()) }

// LocationAndTags is the body of a resource that has no settings, such as a resource group or a private DNS zone.
type LocationAndTags struct {
	Location string `json:"location"`
	Tags     Tags   `json:"tags"`
}
