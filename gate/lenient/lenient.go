// Package lenient decodes what it can of a JSON document that does not fit its Go type, and names the field at
// fault. The standard decoder stops at the first error of an UnmarshalJSON method, and does not say where it was.
package lenient

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// FieldError says that a field has a value that its Go type cannot hold.
type FieldError struct {
	// Field is a path such as spec.disks[0].size.
	Field string
	Cause error
}

// Error names the field and the remedy. It adds nothing of the value, which may be long or secret.
func (e *FieldError) Error() string {
	if _, isTime := errors.AsType[*time.ParseError](e.Cause); isTime {
		return e.Field + " is not a time; write it like 2026-01-02T15:04:05Z"
	}
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](e.Cause)
	switch {
	case !isWrongType:
		return fmt.Sprintf("%s is not valid: %.200s", e.Field, e.Cause)
	case strings.HasPrefix(wrong.Value, "number "):
		return fmt.Sprintf("%s is a number that %s cannot hold; use a smaller, whole one", e.Field, wrong.Type)
	}
	return fmt.Sprintf("%s cannot be of type %s; use a value of type %s", e.Field, wrong.Value, wrong.Type)
}

// Unmarshal decodes data as Kubernetes does. If some fields do not fit, it leaves them empty, decodes the rest, and
// returns a *FieldError for the first. A panic in an UnmarshalJSON method counts as that method's error.
func Unmarshal(data []byte, into any) error {
	err := try(utiljson.Unmarshal, data, into)
	if err == nil {
		return nil
	}
	pruned, fieldErr := Prune(data, reflect.TypeOf(into), nil)
	if fieldErr == nil {
		return err
	}
	reflect.ValueOf(into).Elem().SetZero()
	if err := try(utiljson.Unmarshal, pruned, into); err != nil {
		return err
	}
	return fieldErr
}

// Prune puts null in place of each value in data that does not decode as its part of t, and returns a *FieldError
// for the first. A type that is a key of checkAs is checked as the type given there, and its own decoder is not run.
// Each value is decoded once, so the work is in proportion to the size of data.
func Prune(data []byte, t reflect.Type, checkAs map[reflect.Type]reflect.Type) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return data, err
	}
	p := &pruner{checkAs: checkAs, fields: map[reflect.Type]map[string]reflect.Type{}}
	document = p.prune(document, t, "")
	if p.first == nil {
		return data, nil
	}
	pruned, err := json.Marshal(document)
	if err != nil {
		return data, err
	}
	return pruned, p.first
}

type pruner struct {
	checkAs map[reflect.Type]reflect.Type
	// fields has the types of each struct's fields, by their names in JSON.
	fields map[reflect.Type]map[string]reflect.Type
	first  *FieldError
}

func (p *pruner) prune(value any, t reflect.Type, path string) any {
	t = pointee(t)
	members, isObject := value.(map[string]any)
	items, isArray := value.([]any)
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return p.check(value, t, path)
	case isObject && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if member := p.typeOfMember(t, name); member != nil {
				members[name] = p.prune(members[name], member, fmt.Sprintf("%s.%.64s", path, name))
			}
		}
	case isArray && t.Kind() == reflect.Slice:
		for i := range items {
			items[i] = p.prune(items[i], t.Elem(), fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		return p.check(value, t, path)
	}
	return value
}

// check returns the value if it decodes as t, and otherwise nil.
func (p *pruner) check(value any, t reflect.Type, path string) any {
	if other, ok := p.checkAs[t]; ok {
		t = other
	}
	data, err := json.Marshal(value)
	if err == nil {
		err = try(json.Unmarshal, data, reflect.New(t).Interface())
	}
	if err == nil {
		return value
	}
	if p.first == nil {
		p.first = &FieldError{Field: strings.TrimPrefix(path, "."), Cause: err}
	}
	return nil
}

// typeOfMember is nil for a field that a struct does not have.
func (p *pruner) typeOfMember(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if p.fields[t] == nil {
		p.fields[t] = fieldsOf(t)
	}
	return p.fields[t][name]
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	own := map[string]reflect.Type{}
	inlined := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && pointee(field.Type).Kind() == reflect.Struct:
			maps.Copy(inlined, fieldsOf(pointee(field.Type)))
		case name == "-" || !field.IsExported():
		case name == "":
			own[field.Name] = field.Type
		default:
			own[name] = field.Type
		}
	}
	maps.Copy(inlined, own) // A struct's own field hides an inlined one.
	return inlined
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func try(unmarshal func([]byte, any) error, data []byte, into any) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its decoder panicked: %v", cause)
		}
	}()
	return unmarshal(data, into)
}
