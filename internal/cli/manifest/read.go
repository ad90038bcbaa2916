// Package manifest reads Kubernetes objects from the files that people apply.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

// Source says what to read, as kubectl's flags do.
type Source struct {
	// Paths are files and folders, or - for Stdin.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
	// Namespace is for objects that name none.
	Namespace string
}

// Read returns the objects in order. Of two with one name, the later counts, as when they are applied.
func (s Source) Read() (*Set, error) {
	set, converter := &Set{}, safeyaml.NewConverter(aliasAllowance)
	for _, path := range s.Paths {
		files, err := s.filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := s.readFile(file, converter, set); err != nil {
				return nil, fmt.Errorf("%s: %w", nameOf(file), err)
			}
		}
	}
	if len(set.Objects) == 0 {
		return nil, errors.New("the input has no objects")
	}
	return set, nil
}

func nameOf(file string) string {
	if file == "-" {
		return "standard input"
	}
	return file
}

func (s Source) filesAt(root string) (files []string, err error) {
	if root == "-" {
		return []string{root}, nil
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, path == ".":
			return err
		case entry.IsDir() && (!s.Recursive || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("folder %s has no .yaml, .yml or .json file; -R looks in its subfolders too", root)
	}
	return files, err
}

func (s Source) readFile(file string, converter *safeyaml.Converter, into *Set) error {
	text, err := ReadFile(file, s.Stdin)
	if err != nil {
		return err
	}
	objects, err := parse(text, converter)
	if err != nil {
		// A variable in a flow collection is not even YAML.
		return errors.Join(err, unfilled(variable.FindAllString(string(text), -1)))
	}
	if err := unfilled(variablesIn(objects)); err != nil {
		return err
	}
	for _, obj := range objects {
		if obj.GetNamespace() == "" {
			obj.SetNamespace(s.Namespace)
		}
		into.Add(obj)
	}
	return nil
}

// Parse reads documents of YAML or JSON, and unpacks lists.
func Parse(text []byte) ([]*unstructured.Unstructured, error) {
	return parse(text, safeyaml.NewConverter(aliasAllowance))
}

func parse(text []byte, converter *safeyaml.Converter) (objects []*unstructured.Unstructured, _ error) {
	n := 0
	for raw, err := range documents(text, converter) {
		n++
		var document any
		if err == nil {
			err = utiljson.Unmarshal(raw, &document)
		}
		if err == nil && document != nil {
			objects, err = appendObjects(objects, document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, withoutValues(err))
		}
	}
	return objects, nil
}

// quotesValue matches the parser's errors that repeat what they stumbled on, which may be a password.
var quotesValue = regexp.MustCompile(`unknown anchor|anchor '.*' value contains itself|invalid map key|[uU]nsupported map key|cannot decode`)

func withoutValues(err error) error {
	if quotesValue.MatchString(err.Error()) {
		return errors.New("a value begins with a character that is special in YAML, such as * { [ or !; put the value in quotes")
	}
	return err
}

func appendObjects(objects []*unstructured.Unstructured, document any) ([]*unstructured.Unstructured, error) {
	fields, _ := document.(map[string]any)
	obj := &unstructured.Unstructured{Object: fields}
	switch {
	case obj.GetAPIVersion() == "" || obj.GetKind() == "":
		return nil, errors.New("it is not a Kubernetes object; give it an apiVersion and a kind")
	case obj.IsList():
		err := obj.EachListItem(func(item runtime.Object) (err error) {
			listed, _ := item.(*unstructured.Unstructured)
			objects, err = appendObjects(objects, listed.Object)
			return err
		})
		return objects, err
	case obj.GetName() == "" && obj.GetGenerateName() != "":
		obj.SetName(obj.GetGenerateName() + Random)
	case obj.GetName() == "" && concerns(obj):
		return nil, fmt.Errorf("its %s has no metadata.name; give it one, in quotes if it is a number", obj.GetKind())
	}
	return append(objects, obj), nil
}
