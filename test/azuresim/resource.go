package azuresim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Resource is a JSON object as encoding/json decodes it: numbers are float64, lists []any and objects map[string]any.
//
// Its methods take a path of keys joined by dots. In a list, a key is an index or the name of an element:
// "properties.ipConfigurations.0.name", "properties.subnets.nodes.id".
type Resource map[string]any

// ID is the resource's ID.
func (r Resource) ID() string { return r.Text("id") }

// Name is the resource's name.
func (r Resource) Name() string { return r.Text("name") }

// State is the resource's provisioning state, or "" if its type has none.
func (r Resource) State() string { return r.Text("properties.provisioningState") }

// Tags is a copy of the resource's tags.
func (r Resource) Tags() map[string]string {
	tags := map[string]string{}
	for name, value := range r.object("tags") {
		tags[name] = fmt.Sprint(value)
	}
	return tags
}

// SetTag adds or changes a tag. Unlike Set, it takes a name with dots.
func (r Resource) SetTag(name, value string) {
	tags := r.Tags()
	tags[name] = value
	r.Set("tags", tags)
}

// At is the value at a path, or nil.
func (r Resource) At(path string) any {
	var value any = map[string]any(r)
	for key := range strings.SplitSeq(path, ".") {
		value = member(value, key)
	}
	return value
}

// Text is the string at a path, or "".
func (r Resource) Text(path string) string {
	text, _ := r.At(path).(string)
	return text
}

// Items is the object, or the objects of the list, at a path. They are not copies.
func (r Resource) Items(path string) []Resource {
	return objectsIn(r.At(path))
}

// Set stores a copy of any value that has a JSON form, and makes the objects on the way. A nil value removes the key.
func (r Resource) Set(path string, value any) {
	keys := strings.Split(path, ".")
	var holder any = map[string]any(r)
	for _, key := range keys[:len(keys)-1] {
		next := member(holder, key)
		if object, ok := holder.(map[string]any); ok && next == nil && value != nil {
			next = map[string]any{}
			object[key] = next
		}
		holder = next
	}
	object, ok := holder.(map[string]any)
	switch last := keys[len(keys)-1]; {
	case value == nil:
		delete(object, last)
	case ok:
		object[last] = plain(value)
	default:
		panic(wrongShape(path + " does not lead into an object"))
	}
}

// wrongShape is what Set panics with. A write turns it into a refusal, which spares each type a check of its own.
type wrongShape string

// Append adds a value to the list at a path.
func (r Resource) Append(path string, value any) {
	r.Set(path, append(r.list(path), value))
}

// Remove deletes a key of an object, or an element of a list.
func (r Resource) Remove(path string) {
	if dot := strings.LastIndex(path, "."); dot >= 0 {
		list := r.list(path[:dot])
		if i := position(list, path[dot+1:]); i >= 0 {
			r.Set(path[:dot], slices.Delete(list, i, i+1))
			return
		}
	}
	r.Set(path, nil)
}

func (r Resource) object(path string) Resource {
	object, _ := r.At(path).(map[string]any)
	return object
}

func (r Resource) list(path string) []any {
	list, _ := r.At(path).([]any)
	return list
}

func (r Resource) number(path string) int {
	number, _ := r.At(path).(float64)
	return int(number)
}

func (r Resource) flag(path string) bool {
	return r.At(path) == true
}

// is compares without case, as Azure does with enumerations.
func (r Resource) is(path, want string) bool {
	return strings.EqualFold(r.Text(path), want)
}

func (r Resource) texts(path string) []string {
	var texts []string
	for _, value := range r.list(path) {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

// all is the objects at a path that may pass through lists, taking every element of each.
func (r Resource) all(path string) []Resource {
	found := []Resource{r}
	for key := range strings.SplitSeq(path, ".") {
		var next []Resource
		for _, object := range found {
			next = append(next, objectsIn(object[key])...)
		}
		found = next
	}
	return found
}

func (r Resource) setDefault(path string, value any) {
	if r.At(path) == nil {
		r.Set(path, value)
	}
}

// setDefaultKey is setDefault for a key that has dots.
func (r Resource) setDefaultKey(name string, value any) {
	if r[name] == nil && value != nil {
		r[name] = value
	}
}

// inherit is fillFrom, but an object that r has at one of the paths stays as it is. It takes old over.
func (r Resource) inherit(old Resource, whole ...string) {
	for _, path := range whole {
		if r.At(path) != nil {
			old.Remove(path)
		}
	}
	r.fillFrom(old)
}

// fillFrom copies what r lacks from another object, at every depth.
func (r Resource) fillFrom(other Resource) {
	for key, value := range other {
		if mine, ok := r[key].(map[string]any); ok {
			theirs, _ := value.(map[string]any)
			Resource(mine).fillFrom(theirs)
		} else if r[key] == nil {
			r[key] = plain(value)
		}
	}
}

func (r Resource) clone() Resource {
	copied := make(Resource, len(r))
	for key, value := range r {
		if value != nil {
			copied[key] = plain(value)
		}
	}
	return copied
}

// plain is a deep copy made of JSON's own types, without null members.
func plain(value any) any {
	switch value := value.(type) {
	case nil, string, bool, float64:
		return value
	case int:
		return float64(value)
	case Resource:
		return map[string]any(value.clone())
	case map[string]any:
		return map[string]any(Resource(value).clone())
	case []any:
		copied := make([]any, len(value))
		for i, element := range value {
			copied[i] = plain(element)
		}
		return copied
	}
	var decoded any
	if err := json.Unmarshal(encode(value), &decoded); err != nil {
		panic(err)
	}
	return plain(decoded)
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("azuresim: %v", err))
	}
	return encoded
}

func member(holder any, key string) any {
	switch holder := holder.(type) {
	case map[string]any:
		return holder[key]
	case []any:
		if i := position(holder, key); i >= 0 {
			return holder[i]
		}
	}
	return nil
}

func position(list []any, key string) int {
	if i, err := strconv.Atoi(key); err == nil && i < len(list) {
		return i
	}
	return slices.IndexFunc(list, func(element any) bool {
		name, _ := member(element, "name").(string)
		return strings.EqualFold(name, key)
	})
}

func objectsIn(value any) []Resource {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var objects []Resource
	for _, element := range list {
		if object, ok := element.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
