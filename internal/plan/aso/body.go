package aso

import (
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// object is a JSON object. Its numbers are json.Number, so they reach Azure as they were written.
type object = jsondoc.Object

// Body is what a PUT sends. Its paths are dotted, such as properties.mode.
type Body map[string]any

// Text is the value at a path, or empty.
func (b Body) Text(path string) string { return jsondoc.String(object(b), path) }

// IsTrue reports whether the value at a path is true.
func (b Body) IsTrue(path string) bool { return jsondoc.Get(object(b), path) == true }

// Count is the whole number at a path, or nil.
func (b Body) Count(path string) *int32 { return valueAt[*int32](b, path) }

// Texts is the list of strings at a path, or nil.
func (b Body) Texts(path string) []string { return valueAt[[]string](b, path) }

// valueAt gives the zero value if what is at the path does not fit the type.
func valueAt[T any](b Body, path string) (none T) {
	var value T
	if text, err := json.Marshal(jsondoc.Get(object(b), path)); err != nil || json.Unmarshal(text, &value) != nil {
		return none
	}
	return value
}

// Set stores a value at a path. An empty value leaves the field out.
func (b Body) Set(path string, value any) {
	if !unset(value) {
		jsondoc.Set(b, path, value)
		return
	}
	unstructured.RemoveNestedField(b, strings.Split(path, ".")...)
}

// clone copies the objects in a body, so that Set on the copy leaves the original as it is.
func (b Body) clone() Body {
	copied := maps.Clone(b)
	for key, value := range copied {
		if child, ok := value.(object); ok {
			copied[key] = object(Body(child).clone())
		}
	}
	return copied
}

// unset values are what templates leave behind for an option that was not given.
func unset(value any) bool {
	if list, ok := value.([]any); ok {
		return len(list) == 0
	}
	return value == nil || value == ""
}
