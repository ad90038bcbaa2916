// Package manifest reads Kubernetes objects from the files that people apply.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// Read returns the objects in order. If two have the same name the later one counts, as it does for kubectl apply.
func (s Source) Read() (*Set, error) {
	set := &Set{}
	converter := safeyaml.NewConverter(aliasAllowance)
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

// extensions are those of the files that are read from a folder.
var extensions = []string{".yaml", ".yml", ".json"}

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
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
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
	data, err := ReadFile(file, s.Stdin)
	if err != nil {
		return err
	}
	objects, err := parseWith(converter, data)
	if err != nil {
		// A variable between braces or brackets is not even valid YAML, so it may be the cause.
		return errors.Join(err, unfilledError(variablesIn(string(data))))
	}
	if err := checkFilledIn(objects); err != nil {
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
