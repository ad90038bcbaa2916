package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Values are drawn as JSON text, since Go's own numbers cannot hold the interesting ones.

var (
	edgeNumbers = strings.Fields(`0 -1 1.0 1e3 1.5 1.0000000001 2147483647 2147483648 -2147483649 4294967296
		9223372036854775807 9223372036854775808 -9223372036854775809 1e19 1e308 5e-324`)
	edgeQuantities = append(strings.Fields(
		`0.05 50m 8Gi 1. .5 . + 1e 1e1.5 1e.5 1E 1Ei 1ki 1e99 1e-99 1e100 1e-100 1e+007
		1e-999999999 1e999999999 1e4294967296 1e-9223372036854775808 1234567890123456789012e999999999 25%`),
		"", " 1", "1\n", strings.Repeat("9", 64), strings.Repeat("9", 65), "0."+strings.Repeat("1", 100_000))
	edgeTimes = strings.Fields(`2026-01-02T15:04:05Z 2026-01-02t15:04:05Z 2026-01-02T15:04:05z 2026-01-02T15:04:05x5Z
		2026-01-02T15:04:05,5Z 2026-01-02T15:04:05ZTail 2026-01-02T15:04:05+99:99 2026-01-02T15:04:05-23:59
		2026-02-30T15:04:05Z 2026-01-02T24:00:00Z 2026-01-02T23:59:60Z
		0000-01-01T00:00:00+10:00 2026-01-02T15:04:05.123456789012Z 2026-01-02`)
	edgeDurations = []string{"1h", "1d", "9999999999h", "1"}
	anyShapes     = []string{
		`null`, `true`, `7`, `1.5`, `"a"`, `""`, `[]`, `[null]`, `[[1]]`, `{}`, `{"a": null}`, `{"kind": 1}`,
	}
)

// looselyTyped reports whether a field's type in the schema says less than its Go type asks for.
func looselyTyped(field schema) bool {
	return field.XIntOrString || field.XPreserveUnknownFields != nil || field.Type == "string" && field.Format != ""
}

// draw returns the edge values for a field, and some at random.
func draw(random *rand.Rand, field schema) []string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	digits := func(most int) string { return fmt.Sprintf("%020d", random.Uint64())[20-random.IntN(most+1):] }
	values := []string{pick(anyShapes...)}
	if looselyTyped(field) {
		values = slices.Clone(anyShapes)
	}
	text := func(texts ...string) {
		for _, t := range texts {
			values = append(values, strconv.Quote(t))
		}
	}
	const atRandom = 12
	switch {
	case field.XIntOrString:
		values = append(values, edgeNumbers...)
		text(edgeQuantities...)
		for range atRandom {
			text(pick("", "+", "-") + digits(20) + pick("", ".", "."+digits(20)) +
				pick("", "n", "m", "E", "Ki", "Ei", pick("e", "E")+pick("", "+", "-")+digits(3)))
		}
	case field.Format == "date-time":
		text(edgeTimes...)
		for range atRandom {
			edge := []byte(pick(edgeTimes...))
			edge[random.IntN(len(edge))] = pick("0", "2", "6", "9", "-", ":", ".", "t", "T", " ")[0]
			text(string(edge))
		}
	case field.Type == "integer", field.Type == "number":
		values = append(values, edgeNumbers...)
	case field.Type == "string":
		// Any string may be a duration, or bytes, in Go.
		text(edgeDurations...)
		text("", "!")
	}
	return values
}

// objectWith returns the least value of a schema that has the given JSON at a path, as fieldsOf writes it.
func objectWith(node schema, path, value string) any {
	switch {
	case path == "":
		return json.RawMessage(value)
	case strings.HasPrefix(path, "[]"):
		return []any{objectWith(*node.Items.Schema, path[2:], value)}
	case strings.HasPrefix(path, "{}"):
		return map[string]any{"key": objectWith(*node.AdditionalProperties.Schema, path[2:], value)}
	}
	name, rest := path[1:], ""
	if end := strings.IndexAny(name, ".[{"); end >= 0 {
		name, rest = name[:end], name[end:]
	}
	object := least(node).(map[string]any)
	object[name] = objectWith(node.Properties[name], rest, value)
	return object
}

// least returns a value with nothing but what a schema requires.
func least(node schema) any {
	switch {
	case node.Enum != nil:
		return json.RawMessage(node.Enum[len(node.Enum)-1].Raw)
	case node.Format == "date-time":
		return edgeTimes[0]
	case node.Type == "object":
		object := map[string]any{}
		for _, name := range node.Required {
			object[name] = least(node.Properties[name])
		}
		return object
	}
	return map[string]any{"string": "a", "integer": 1, "boolean": true, "array": []any{}}[node.Type]
}
