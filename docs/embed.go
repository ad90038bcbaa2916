// Package docs gives programs the parts of the manual that they quote.
package docs

import _ "embed"

// Troubleshooting has a table row, with a cause and a remedy, for every reason.
//
//go:embed troubleshooting.md
var Troubleshooting string
