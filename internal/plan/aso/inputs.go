package aso

import (
	"cmp"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The kinds of Store.
const (
	SecretKind    = "Secret"
	ConfigMapKind = "ConfigMap"
)

// Store is a Secret or a ConfigMap in the manifest's namespace.
type Store struct{ Kind, Name string }

func (s Store) String() string { return Name(s).String() }

// Inputs reads the data of a store. One that does not exist has nil data, and is no error.
type Inputs func(Store) (map[string]string, error)

// input never quotes what it is given, which may be the secret itself.
func (t *translation) input(in any, f form, at position) (any, error) {
	fields, _ := in.(object)
	store := Store{SecretKind, jsondoc.String(fields, "name")}
	key := jsondoc.String(fields, "key")
	if f == config {
		store.Kind = ConfigMapKind
	}
	switch {
	case f == wholeSecret && (!isObjectName(store.Name) || len(fields) > 1):
		return nil, t.Refuse(at.path, "must have only the name of a Secret; store the values there")
	case f != wholeSecret && (!isObjectName(store.Name) || key == ""):
		return nil, t.Refuse(at.path, "must have the name and key of a "+store.Kind+"; store the value there")
	case t.ns.Inputs == nil:
		return nil, t.Refuse(at.path, "reads a "+store.Kind+", which is not supported here; remove it")
	}

	data, err := t.ns.Inputs(store)
	switch value, found := data[key]; {
	case err != nil:
		return nil, err
	case found:
		return value, t.take(len(value), at)
	case f == wholeSecret && data != nil:
		size := 0
		for key, value := range data {
			size += len(key) + len(value)
		}
		return data, t.take(size, at)
	case f == wholeSecret:
		t.miss("%s waits for %s, which its spec.%.80s names; create that", t.Name, store, at.path)
	default:
		t.miss("%s waits for key %.60q of %s, which its spec.%.80s names; create that, "+
			"or have another manifest's operatorSpec write it",
			t.Name, key, store, at.path)
	}
	return nil, nil
}

// miss is a wait, because one resource's output is often another's input.
func (t *translation) miss(format string, args ...any) {
	t.Missing = cmp.Or[error](t.Missing, outcome.Wait(infrav1.WaitingForInputReason, 0, format, args...))
}
