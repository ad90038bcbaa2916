// Package features has moved to internal/features.
package features

import "github.com/capaz-project/capaz/v2/internal/features"

// These are the former names.
type (
	Gates    = features.Flag
	Features = features.Gates
)

// Usage is the flag's help.
func Usage() string { return features.Usage() }
