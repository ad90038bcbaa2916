// Package rbac gives programs the roles that are shipped.
package rbac

import "embed"

// Manifests are the YAML files of this folder.
//
//go:embed *.yaml
var Manifests embed.FS
