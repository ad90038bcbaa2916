package diff

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Field describes one difference, with secrets redacted. A side that lacks the field is nil.
type Field struct {
	Path string `json:"path"`
	From any    `json:"from"`
	To   any    `json:"to"`
}

// DescribeChanges returns the old and the new value of each change.
func (p *Patch) DescribeChanges() []Field { return p.describe(p.Changes, p.Merged) }

// DescribeUnmet returns the live and the wanted value of each difference that is not changed.
func (p *Patch) DescribeUnmet() []Field { return p.describe(p.Unmet, p.want) }

// DescribeStuck returns the live value of each field that has left the plan and that Azure keeps.
func (p *Patch) DescribeStuck() []Field { return p.describe(p.Stuck, p.want) }

func (p *Patch) describe(paths []string, to jsondoc.Object) []Field {
	before := p.schema.valuesByPath(p.live)
	after := p.schema.valuesByPath(to)
	var fields []Field
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		key := strings.ToLower(path)
		fields = append(fields, Field{Path: path, From: before[key], To: after[key]})
	}
	return fields
}

// valuesByPath returns the redacted values in a resource by their paths in lower case.
func (s *Schema) valuesByPath(resource jsondoc.Object) map[string]any {
	values := map[string]any{}
	s.collect(values, s.Redact(resource), position{})
	return values
}

func (s *Schema) collect(values map[string]any, value any, at position) {
	if !at.isEnvelope {
		values[strings.ToLower(at.path)] = value
	}
	switch value := value.(type) {
	case jsondoc.Object:
		for name, field := range value {
			s.collect(values, field, s.field(at, name))
		}
	case []any:
		if at.rule.MergeKey == "" {
			return
		}
		for _, item := range value {
			if key, hasKey := jsondoc.Get(item, at.rule.MergeKey).(string); hasKey {
				s.collect(values, item, at.item(key, nil))
			}
		}
	}
}
