package diff

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// commonReadOnly is what Azure may add to a resource of any type, also where the type's model does not have it.
var commonReadOnly = []string{
	"id", "name", "type", "etag", "systemData", "properties.provisioningState", "properties.resourceGuid",
}

// withoutReadOnly returns a copy of a resource that lacks the read-only fields. One that the plan has for updates
// stays, because the plan may be for an API version in which it can be written.
func (p *Patch) withoutReadOnly(resource jsondoc.Object) jsondoc.Object {
	copied := runtime.DeepCopyJSON(resource)
	for _, path := range p.schema.readOnly {
		planned := false
		eachField(p.want, path, func(jsondoc.Object, string) { planned = true })
		if !planned || p.schema.fields[path].Send == Initial {
			eachField(copied, path, func(parent jsondoc.Object, name string) { delete(parent, name) })
		}
	}
	return copied
}

// eachField visits the fields of a value that a path of FieldRules matches.
func eachField(value any, path string, visit func(parent jsondoc.Object, name string)) {
	parent, _ := value.(jsondoc.Object)
	first, rest, nested := strings.Cut(path, ".")
	first, isList := strings.CutSuffix(first, "[]")
	for name, field := range parent {
		switch {
		case first != "*" && !strings.EqualFold(name, first):
		case !nested:
			visit(parent, name)
		case isList:
			items, _ := field.([]any)
			for _, item := range items {
				eachField(item, rest, visit)
			}
		default:
			eachField(field, rest, visit)
		}
	}
}
