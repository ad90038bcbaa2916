package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// A table lists the fields of one object.
type table struct {
	kind, path string
	object     schema
}

func (t table) title() string { return t.kind + " " + t.path }

func (t table) link(text string) string {
	anchor := strings.NewReplacer(" ", "-", ".", "").Replace(strings.ToLower(t.title()))
	return fmt.Sprintf("[%s](#%s)", text, anchor)
}

// A page gives each distinct object one table, at the shortest path that leads to it.
type page struct {
	strings.Builder

	tables []table
	// fixed holds the paths, in the current kind, that a rule keeps from changing.
	fixed map[string]bool
}

func render(crds []apiextensionsv1.CustomResourceDefinition) string {
	slices.SortFunc(crds, func(a, b apiextensionsv1.CustomResourceDefinition) int {
		return cmp.Compare(a.Spec.Names.Kind, b.Spec.Names.Kind)
	})
	var p page
	p.WriteString("\n| Kind | What it is |\n|---|---|\n")
	for _, crd := range crds {
		kind := crd.Spec.Names.Kind
		fmt.Fprintf(&p, "| [%s](#%s) | %s |\n", kind, strings.ToLower(kind), describe(kind, root(crd)))
	}
	for _, crd := range crds {
		p.writeKind(crd.Spec.Names.Kind, root(crd))
	}
	return p.String()
}

// root is the schema of the latest version.
func root(crd apiextensionsv1.CustomResourceDefinition) schema {
	return *crd.Spec.Versions[len(crd.Spec.Versions)-1].Schema.OpenAPIV3Schema
}

func (p *page) writeKind(kind string, root schema) {
	fmt.Fprintf(p, "\n## %s\n", kind)
	p.fixed = map[string]bool{}
	p.noteFixed("", root)
	p.noteFixed(".spec", root.Properties["spec"])
	for _, part := range []string{"spec", "status"} {
		object, found := root.Properties[part]
		if !found {
			continue
		}
		// Writing a table queues those of the objects in it.
		next := len(p.tables)
		for p.tableOf(kind, part, object); next < len(p.tables); next++ {
			p.writeTable(p.tables[next])
		}
	}
}

func (p *page) noteFixed(path string, node schema) {
	for _, rule := range node.XValidations {
		if fixes(rule) {
			p.fixed[path+rule.FieldPath] = true
		}
	}
}

// fixes reports whether a rule keeps a field further down from changing.
func fixes(rule apiextensionsv1.ValidationRule) bool {
	return rule.FieldPath != "" && strings.Contains(rule.Rule, "oldSelf")
}

// tableOf returns the table of an object, and queues one if no object like it has been seen.
func (p *page) tableOf(kind, path string, object schema) table {
	for _, t := range p.tables {
		if reflect.DeepEqual(t.object.Properties, object.Properties) {
			return t
		}
	}
	p.tables = append(p.tables, table{kind, path, object})
	return p.tables[len(p.tables)-1]
}

func (p *page) writeTable(t table) {
	fmt.Fprintf(p, "\n### %s\n\n", t.title())
	if !strings.Contains(t.path, ".") {
		fmt.Fprintf(p, "%s\n\n", describe(t.path, t.object))
	}
	p.WriteString("| Field | Type | Description |\n|---|---|---|\n")
	var refusals []string
	for _, rule := range t.object.XValidations {
		if !fixes(rule) {
			refusals = append(refusals, rule.Message)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.object.Properties)) {
		field := t.object.Properties[name]
		path := t.path + "." + name
		notes := append([]string{p.typeOf(t.kind, path, field)}, constraints(field)...)
		if slices.Contains(t.object.Required, name) {
			notes = append(notes, "required")
		}
		if p.fixed["."+path] {
			notes = append(notes, "*fixed*")
		}
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", name, strings.Join(notes, "; "), describe(name, field))
		if field.Properties == nil {
			for _, rule := range field.XValidations {
				if !restatesType(rule.Message) {
					refusals = append(refusals, rule.Message)
				}
			}
		}
	}
	refusals = slices.Compact(refusals)
	if len(refusals) > 0 {
		fmt.Fprintf(p, "\nThe API server can refuse with:\n\n- %s\n", strings.Join(refusals, "\n- "))
	}
}

// restatesType holds for the messages of the rules that every integer and time has.
func restatesType(message string) bool {
	return strings.HasPrefix(message, "use a whole number") || strings.HasPrefix(message, "use a time")
}

func (p *page) typeOf(kind, path string, field schema) string {
	switch {
	case field.Enum != nil:
		var values []string
		for _, value := range field.Enum {
			if text := literal(value); text != "" {
				values = append(values, "`"+text+"`")
			}
		}
		return strings.Join(values, ", ")
	case field.XIntOrString && field.Pattern == "":
		return "integer or percentage"
	case field.XIntOrString:
		return "quantity"
	case field.Items != nil:
		return "list of " + p.typeOf(kind, path, *field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + p.typeOf(kind, path, *field.AdditionalProperties.Schema)
	case field.XMapType != nil && strings.HasSuffix(path, ".selector"):
		return "label selector"
	case field.Properties != nil:
		return p.tableOf(kind, path, field).link("object")
	case field.Type == "string":
		return cmp.Or(field.Format, field.Type)
	default:
		return cmp.Or(field.Type, "any")
	}
}

// The limits that the introduction states once.
const (
	usualLength = 256
	usualItems  = 1024
)

func constraints(field schema) []string {
	var notes []string
	if field.Default != nil && literal(*field.Default) != "" {
		notes = append(notes, "default `"+literal(*field.Default)+"`")
	}
	if field.Minimum != nil && field.Maximum != nil {
		notes = append(notes, fmt.Sprintf("%.0f to %.0f", *field.Minimum, *field.Maximum))
	}
	if field.MaxItems != nil && *field.MaxItems != usualItems {
		notes = append(notes, fmt.Sprintf("up to %d items", *field.MaxItems))
	}
	if field.MaxProperties != nil && *field.MaxProperties != usualLength {
		notes = append(notes, fmt.Sprintf("up to %d entries", *field.MaxProperties))
	}
	if field.Items != nil {
		field = *field.Items.Schema
	}
	if field.MaxLength != nil && *field.MaxLength != usualLength {
		notes = append(notes, fmt.Sprintf("length up to %d", *field.MaxLength))
	}
	if field.Pattern != "" && !field.XIntOrString && field.Format != "date-time" {
		notes = append(notes, "matches `"+strings.ReplaceAll(field.Pattern, "|", `\|`)+"`")
	}
	return notes
}

func literal(value apiextensionsv1.JSON) string { return strings.Trim(string(value.Raw), `"`) }

// describe returns a doc comment on one line, less the Go name that it starts with.
func describe(name string, field schema) string {
	text := strings.Join(strings.Fields(field.Description), " ")
	text = regexp.MustCompile(`(?i)^`+name+` (is |are )?`).ReplaceAllString(text, "")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
