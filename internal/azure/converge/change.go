package converge

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Effect is what would become of a resource.
type Effect string

// Scripts read these. Leave is for a difference that would not be written, and Use for what must exist already.
const (
	Create Effect = "create"
	Update Effect = "update"
	Delete Effect = "delete"
	Run    Effect = "run"
	Leave  Effect = "leave"
	Use    Effect = "use"
)

// Writes reports whether the effect takes a write.
func (e Effect) Writes() bool { return e != Leave && e != Use }

// Change describes a write without making it. It holds no secret.
type Change struct {
	Effect Effect   `json:"effect"`
	ID     arm.ID   `json:"id"`
	Type   arm.Type `json:"type"`
	// Detail is what an action does, or why a difference is left.
	Detail string  `json:"detail,omitempty"`
	Fields []Field `json:"fields,omitempty"`
	// Body is the request of a creation.
	Body map[string]any `json:"body,omitempty"`
}

// Field is a difference. A side that lacks the field is nil.
type Field struct {
	Path string `json:"path"`
	From any    `json:"from"`
	To   any    `json:"to"`
}

// These stand in for values that cannot be shown.
const (
	Hidden = "(hidden)"
)

func changeOf(effect Effect, id arm.ID) Change {
	return Change{Effect: effect, ID: id, Type: id.Type()}
}

// Foresee gives the creation of a resource, and the resource as it would then be. The owner is nil
// for an API that adds no tags.
func Foresee(r Resource, owner *Owner) (Change, arm.Live, error) {
	r = bothForms(r)
	body, err := documentOf(r.Want)
	if err != nil {
		return Change{}, arm.Live{}, err
	}
	change := changeOf(Use, r.ID)
	if !r.Borrowed {
		if owner != nil {
			body = (&Pass{Owner: *owner}).stamped(body, rulesFor(r.ID))
		}
		change = creationOf(r.ID, body)
	}
	live, err := imagined(r.ID, body)
	return change, live, err
}

func creationOf(id arm.ID, body object) Change {
	change := changeOf(Create, id)
	change.Body, _ = redacted(body, rulesFor(id), spot{}).(object)
	return change
}

// imagined is what Azure would show once it had taken body.
func imagined(id arm.ID, body object) (arm.Live, error) {
	doc, err := documentOf(body)
	if err != nil {
		return arm.Live{}, err
	}
	doc["id"] = id
	if properties, ok := doc["properties"].(object); ok {
		delete(properties, "provisioningState")
	}
	if identity, ok := doc["identity"].(object); ok && identity["type"] == "SystemAssigned" && identity["principalId"] == nil {
		identity["principalId"] = Unknown
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return arm.Live{}, err
	}
	return arm.ParseLive(text)
}

// fieldsAt gives the values that two forms of a resource have at the paths that a merge named.
func fieldsAt(paths []string, from, to object, r rules) []Field {
	before, after := map[string]any{}, map[string]any{}
	index(before, redacted(from, r, spot{}), r, spot{})
	index(after, redacted(to, r, spot{}), r, spot{})
	var fields []Field
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		fields = append(fields, Field{Path: path, From: before[strings.ToLower(path)], To: after[strings.ToLower(path)]})
	}
	return fields
}

// index files a value, and all that is in it, by path.
func index(byPath map[string]any, value any, r rules, at spot) {
	if !at.envelope {
		byPath[strings.ToLower(at.path)] = value
	}
	switch value := value.(type) {
	case object:
		for name, field := range value {
			index(byPath, field, r, at.field(name))
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(object)
			if key, ok := fields[r.lists[at.rule]].(string); ok {
				element := at.element(key, nil)
				element.envelope = false
				index(byPath, item, r, element)
			}
		}
	}
}

// The rules know which of our own fields are secret. These catch what users and others have put in.
var (
	secretName  = regexp.MustCompile(`(?i)(customData|userData|protectedSettings|commandToExecute|script|password|secret|key|token|connectionString)s?$`)
	secretValue = regexp.MustCompile(`(?i)://[^/\s]*@|[?&]sig=|PRIVATE KEY-----`)
)

// redacted is a copy of value with Hidden in place of whatever may be secret.
func redacted(value any, r rules, at spot) any {
	switch value := value.(type) {
	case object:
		shown := maps.Clone(value)
		for name, field := range value {
			_, isSwitch := field.(bool)
			if at := at.field(name); at.in(r.hidden) || secretName.MatchString(name) && name != "publicKeys" && !isSwitch && field != nil {
				shown[name] = Hidden
			} else {
				shown[name] = redacted(field, r, at)
			}
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = redacted(item, r, at.element("", nil))
		}
		return shown
	case string:
		if secretValue.MatchString(value) {
			return Hidden
		}
	}
	return value
}
