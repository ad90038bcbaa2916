package aso

import (
	"bytes"
	"encoding/json"
	"strings"
)

// object is a JSON object. Its numbers are json.Number, so they reach Azure as they were written.
type object = map[string]any

func decode(text []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var doc object
	err := decoder.Decode(&doc)
	return doc, err
}

// at follows a dotted path through objects.
func at(doc object, path string) any {
	var value any = doc
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[name]
	}
	return value
}

func textAt(doc object, path string) string {
	text, _ := at(doc, path).(string)
	return text
}

// put stores a value at a dotted path, making the objects on the way.
func put(doc object, path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		doc[name] = value
		return
	}
	child, ok := doc[name].(object)
	if !ok {
		child = object{}
		doc[name] = child
	}
	put(child, rest, value)
}

// unset values are what templates leave behind for an option that was not given.
func unset(value any) bool {
	if list, ok := value.([]any); ok {
		return len(list) == 0
	}
	return value == nil || value == ""
}

func dotted(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }
