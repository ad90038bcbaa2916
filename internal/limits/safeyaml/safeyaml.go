// Package safeyaml reads YAML that users wrote, without letting a short text become a huge value.
//
// The YAML library limits how many nodes its aliases add, but not how large those are, so 60 KB can take gigabytes.
package safeyaml

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

const (
	// Deepest is how many levels a document may have.
	Deepest = 128
	// NodeSize is what a key or a value counts for besides its text.
	NodeSize = 16
)

// LimitError says that a document is too large or too deep, and gives the remedy. Its text lacks a subject, which
// About adds.
type LimitError string

func (e LimitError) Error() string { return string(e) }

var errTooDeep = LimitError(fmt.Sprintf("is more than %d levels deep; nest it less", Deepest))

// Converter turns documents into JSON. All that it converts share one allowance for aliases.
type Converter struct{ allowance, used int }

// NewConverter lets aliases add that many bytes.
func NewConverter(allowance int) *Converter { return &Converter{allowance: allowance} }

// ToJSON converts one document as Kubernetes does. Past a limit it returns a LimitError.
func (c *Converter) ToJSON(text []byte) ([]byte, error) {
	if bytes.ContainsRune(text, '*') && bytes.ContainsRune(text, '&') {
		var document yamlv3.Node // In this form an alias is only a pointer.
		if err := yamlv3.Unmarshal(text, &document); err != nil {
			return nil, err
		}
		if err := c.count(&document, make([]*yamlv3.Node, 0, Deepest+2), false); err != nil {
			return nil, err
		}
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	if err := CheckDepth(converted); err != nil {
		return nil, err
	}
	return converted, nil
}

// count adds up what the aliases under a node expand to. It stops at the allowance, which bounds its own time too.
func (c *Converter) count(node *yamlv3.Node, parents []*yamlv3.Node, aliased bool) error {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
		aliased = true
		if slices.Contains(parents, node) {
			return LimitError(
				"has a YAML anchor that contains itself; if its & is meant as text, put the value in quotes")
		}
	}
	if aliased {
		c.used += NodeSize + len(node.Value)
	}
	switch {
	case c.used > c.allowance:
		const tooMany = "has YAML aliases that add more than %d KiB in all; use fewer, or shorter ones"
		return LimitError(fmt.Sprintf(tooMany, c.allowance>>10))
	case len(parents) > Deepest+1: // The document and the innermost value are nodes too.
		return errTooDeep
	}
	for _, child := range node.Content {
		if err := c.count(child, append(parents, node), aliased); err != nil {
			return err
		}
	}
	return nil
}

// CheckDepth returns a LimitError for valid JSON that is too deep.
func CheckDepth(text []byte) error {
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '}' || b == ']':
			depth--
		case b == '{' || b == '[':
			depth++
		}
		if depth > Deepest {
			return errTooDeep
		}
	}
	return nil
}

// About completes a LimitError with its subject, and returns any other error as it is.
func About(subject string, err error) error {
	if limit, ok := errors.AsType[LimitError](err); ok {
		return fmt.Errorf("%s %w", subject, limit)
	}
	return err
}
