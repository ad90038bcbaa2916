package diff

import (
	"regexp"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// Hidden stands in for a value that may be secret.
const Hidden = "(hidden)"

// A schema knows which of the plan's own fields are secret. These patterns catch what users and others have added.
var (
	secretName = regexp.MustCompile(
		`(?i)(customData|userData|protectedSettings|commandToExecute|script|` +
			`password|secret|key|token|connectionString)s?$`)
	secretValue = regexp.MustCompile(`(?i)://[^/\s]*@|[?&]sig=|PRIVATE KEY-----`)
)

// Redact returns a copy of a resource with Hidden in place of whatever may be secret.
func (s *Schema) Redact(resource jsondoc.Object) jsondoc.Object {
	return s.redactObject(resource, position{})
}

func (s *Schema) redactObject(object jsondoc.Object, at position) jsondoc.Object {
	shown := make(jsondoc.Object, len(object))
	for name, value := range object {
		field := s.field(at, name)
		if field.rule.Send == WriteOnly || looksSecret(name, value) {
			shown[name] = Hidden
		} else {
			shown[name] = s.redactValue(value, field)
		}
	}
	return shown
}

func (s *Schema) redactValue(value any, at position) any {
	switch value := value.(type) {
	case jsondoc.Object:
		return s.redactObject(value, at)
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = s.redactValue(item, at.item("", nil))
		}
		return shown
	case string:
		if secretValue.MatchString(value) {
			return Hidden
		}
	}
	return value
}

func looksSecret(name string, value any) bool {
	if _, isBool := value.(bool); isBool || value == nil {
		return false
	}
	return name != "publicKeys" && secretName.MatchString(name)
}
