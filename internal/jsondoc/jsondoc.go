// Package jsondoc reads and edits decoded JSON through dotted paths, such as "spec.template.spec".
//
// A path that leads nowhere, or to a value of another type, reads as the zero value, and nothing that is returned is a
// copy. Use unstructured.Nested* instead where a wrong type has to be an error, or where a key may contain a dot, as
// that of a label does.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Object is a JSON object.
type Object = map[string]any

// Decode parses a JSON object. Its numbers become json.Number, so that they are encoded again as they were written.
// The object is not nil unless there is an error.
func Decode(data []byte) (Object, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var doc Object
	if err := decoder.Decode(&doc); err != nil {
		return nil, err
	}
	if doc == nil {
		return Object{}, nil
	}
	return doc, nil
}

// Get returns the value at the first of the paths that has one, or nil. Several paths serve a field that has moved
// between API versions.
func Get(doc any, paths ...string) any {
	for _, path := range paths {
		value := doc
		for name := range strings.SplitSeq(path, ".") {
			parent, _ := value.(Object)
			value = parent[name]
		}
		if value != nil {
			return value
		}
	}
	return nil
}

// String is Get for a string.
func String(doc any, paths ...string) string {
	value, _ := Get(doc, paths...).(string)
	return value
}

// Map is Get for an object.
func Map(doc any, paths ...string) Object {
	value, _ := Get(doc, paths...).(Object)
	return value
}

// List is Get for a list.
func List(doc any, paths ...string) []any {
	value, _ := Get(doc, paths...).([]any)
	return value
}

// Objects returns the objects among the values that All finds at a path, such as "spec.subnets[]".
func Objects(doc any, path string) []Object {
	var objects []Object
	for _, value := range All(doc, path) {
		if object, ok := value.(Object); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// All is Get for a path in which [] stands for each item of a list, as in "subnets[].routeTable.id". It returns one
// value for each item, which is nil if the item lacks the rest of the path.
func All(doc any, path string) []any {
	list, rest, inList := strings.Cut(path, "[]")
	if !inList {
		return []any{Get(doc, path)}
	}
	items := List(doc, list)
	if rest == "" {
		return items
	}
	var values []any
	for _, item := range items {
		values = append(values, All(item, strings.TrimPrefix(rest, "."))...)
	}
	return values
}

// Set stores a value at a path. It creates the objects on the way, in place of anything else that is there.
func Set(doc Object, path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		doc[name] = value
		return
	}
	child, ok := doc[name].(Object)
	if !ok {
		child = Object{}
		doc[name] = child
	}
	Set(child, rest, value)
}

// Join returns the path of a field of the object at path. The empty path is that of the document itself.
func Join(path, name string) string {
	return strings.TrimPrefix(path+"."+name, ".")
}
