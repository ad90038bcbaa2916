// Package shared finds the reference material that some tests load: CAPZ's
// CRDs, templates and recordings, and recorded Azure traffic. It is not part of
// the repository and is expected in a folder named "shared" beside it.
package shared

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/onsi/ginkgo/v2"
)

// Path returns the absolute path of a file or folder of the reference material.
// Call it inside a Ginkgo node. Where the material is absent it skips the spec,
// or fails it if CI=true.
func Path(parts ...string) string {
	ginkgo.GinkgoHelper()
	_, thisFile, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		message := fmt.Sprintf("this spec needs the reference material beside the repository: %v", err)
		if os.Getenv("CI") == "true" {
			ginkgo.Fail(message)
		}
		ginkgo.Skip(message)
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}
