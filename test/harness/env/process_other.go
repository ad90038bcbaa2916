//go:build !linux

package env

import "syscall"

// childAttributes leaves a child in its parent's process group. Without a
// parent-death signal, that at least lets Ctrl-C end it.
func childAttributes() *syscall.SysProcAttr { return nil }
