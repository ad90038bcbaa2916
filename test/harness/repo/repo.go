// Package repo finds the files of this repository from any test or tool, whatever its working directory.
package repo

import (
	"path/filepath"
	"runtime"
)

// Path returns the absolute path of a file or folder in the repository.
func Path(parts ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(thisFile), "..", "..", "..")
	return filepath.Join(root, filepath.Join(parts...))
}
