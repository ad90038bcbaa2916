package fields_test

import (
	"strings"

	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var (
	// kinds holds each registered kind and, for a template, the kind that is made from it.
	kinds    = map[string]string{}
	examples []*liveExample
)

func kind(name string) bool { return template(name, "") }

func template(name, object string) bool {
	kinds[name] = object
	return true
}

// ready are the objects that must be ready before an example's cases are checked.
type ready []conditions.Object

// liveExample is a registered example and, once it has started, its fixture and objects.
type liveExample struct {
	name   string
	create func(*fixture.Fixture) ready
	cases  []fieldCase

	fixture *fixture.Fixture
	objects ready
}

func example(name string, create func(*fixture.Fixture) ready, groups ...[]fieldCase) bool {
	e := &liveExample{name: name, create: create}
	for _, group := range groups {
		e.cases = append(e.cases, group...)
	}
	examples = append(examples, e)
	return true
}

type fieldCase struct {
	subject
	fields []string
	// noEffect is the reason, for fields that have none.
	noEffect string

	source source
	path   string
	value  any
}

// subject is an object of an example, and a place in its spec.
type subject struct{ kind, name, prefix string }

func of(kind, name string) subject { return subject{kind: kind, name: name} }

func (o subject) under(field string) subject {
	o.prefix += field + "."
	return o
}

func (o subject) paths(fields string) (paths []string) {
	for field := range strings.FieldsSeq(fields) {
		paths = append(paths, o.prefix+field)
	}
	return paths
}

type rows []struct {
	fields, path string
	value        any
}

func (o subject) show(in source, all rows) (cases []fieldCase) {
	for _, row := range all {
		cases = append(cases,
			fieldCase{subject: o, fields: o.paths(row.fields), source: in, path: row.path, value: row.value})
	}
	return cases
}

// noEffect lists fields that have no effect, and the words in which SpecApplied says so.
func (o subject) noEffect(fields, reason, words string) []fieldCase {
	return []fieldCase{{
		subject: o, fields: o.paths(fields), noEffect: reason,
		source: condition(o.kind, o.name, "SpecApplied"), path: "message", value: containing(words),
	}}
}

// silentNoEffect lists fields that have no effect, and that nobody would expect to have one.
func (o subject) silentNoEffect(fields, reason string) []fieldCase {
	return []fieldCase{{subject: o, fields: o.paths(fields), noEffect: reason}}
}
