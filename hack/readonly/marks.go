package main

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// marks has the read-only fields of the SDK's packages, such as "Subnet.Etag", by import path.
type marks map[string]map[string]bool

func (m marks) load(pkg string) error {
	if m[pkg] != nil {
		return nil
	}
	dir, err := exec.CommandContext(context.Background(), "go", "list", "-f", "{{.Dir}}", pkg).Output()
	if err != nil {
		return fmt.Errorf("finding %s: %w", pkg, err)
	}
	path := filepath.Join(strings.TrimSpace(string(dir)), "models.go")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return err
	}
	m[pkg] = map[string]bool{}
	var model string
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			model = node.Name.Name
		case *ast.Field:
			if strings.HasPrefix(node.Doc.Text(), "READ-ONLY") {
				m[pkg][model+"."+node.Names[0].Name] = true
			}
		}
	}
	return nil
}

// readOnlyIn returns the paths of the read-only fields in a value of a type that lies at a path.
func (m marks) readOnlyIn(t reflect.Type, path string) []string {
	switch t.Kind() {
	case reflect.Pointer:
		return m.readOnlyIn(t.Elem(), path)
	case reflect.Slice:
		return m.readOnlyIn(t.Elem(), path+"[]")
	case reflect.Map:
		return m.readOnlyIn(t.Elem(), path+".*")
	case reflect.Struct:
		return m.readOnlyFields(t, path)
	default:
		return nil
	}
}

func (m marks) readOnlyFields(model reflect.Type, path string) []string {
	if m[model.PkgPath()] == nil || isReference(model, path) {
		return nil
	}
	var paths []string
	for field := range model.Fields() {
		fieldPath := jsondoc.Join(path, jsonName(model, field))
		// A managed identity's properties are marked as a whole, although one of them can be written.
		if m[model.PkgPath()][model.Name()+"."+field.Name] && field.Name != "Properties" {
			paths = append(paths, fieldPath)
		} else {
			paths = append(paths, m.readOnlyIn(field.Type, fieldPath)...)
		}
	}
	return paths
}

// isReference reports whether a model stands for another resource, of which Azure shows only the ID. The children that
// a resource holds are in lists, and have no location.
func isReference(model reflect.Type, path string) bool {
	has := func(name string) bool {
		_, found := model.FieldByName(name)
		return found
	}
	return path != "" && has("ID") && has("Properties") && (has("Location") || !strings.HasSuffix(path, "[]"))
}

// jsonName finds a field's name by encoding a model that has only that field, because the models have no JSON tags.
func jsonName(model reflect.Type, field reflect.StructField) string {
	value := reflect.New(model).Elem()
	switch field.Type.Kind() {
	case reflect.Pointer:
		value.FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
	case reflect.Slice:
		value.FieldByIndex(field.Index).Set(reflect.MakeSlice(field.Type, 1, 1))
	case reflect.Map:
		value.FieldByIndex(field.Index).Set(reflect.MakeMap(field.Type))
	default:
		value.FieldByIndex(field.Index).Set(reflect.ValueOf("anything"))
	}
	encoded, _ := json.Marshal(value.Interface()) // the SDK's models always encode
	doc, _ := jsondoc.Decode(encoded)
	for name := range doc {
		return name
	}
	return field.Name
}
