package aso

import (
	"maps"
	"slices"
)

// checkPosition bounds a path, which the translation and the engine spell out for every value below it.
func (t *translation) checkPosition(at position) error {
	switch {
	case at.depth > deepest:
		return refuse(t.Name, "spec."+at.path, "lies more than %d levels deep; no resource has such a field", deepest)
	case len(at.path) > longestPath:
		return refuse(t.Name, "spec."+at.path,
			"has a path of more than %d characters; no resource has such a field", longestPath)
	}
	return nil
}

// checkPositions is checkPosition for all of a value that is not translated.
func (t *translation) checkPositions(in any, at position) error {
	if err := t.checkPosition(at); err != nil {
		return err
	}
	switch in := in.(type) {
	case object:
		for _, name := range slices.Sorted(maps.Keys(in)) {
			if err := t.checkPositions(in[name], at.key("*", name)); err != nil {
				return err
			}
		}
	case []any:
		for i, item := range in {
			if err := t.checkPositions(item, at.item(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// take counts a value that comes from elsewhere. Like an alias, a short reference can repeat a long text.
func (t *translation) take(size int, at position) error {
	t.taken += size
	if t.taken > largestText {
		return refuse(t.Name, "spec."+at.path,
			"brings inputs and references to more than %d KiB in all; use fewer, or shorter ones", largestText>>10)
	}
	return nil
}
