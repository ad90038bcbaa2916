// Package shared finds the reference material that some tests load: CAPZ's CRDs, templates and recordings, and
// recorded Azure traffic. It is not part of the repository, and is expected in a folder named "shared" beside it.
package shared

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

// Path returns the absolute path of a file or folder of the reference material. Call it inside a Ginkgo node.
// Where the material is absent, as in a fork, it skips the spec.
func Path(parts ...string) string {
	ginkgo.GinkgoHelper()
	dir := repo.Path("..", "shared")
	if _, err := os.Stat(dir); err != nil {
		ginkgo.Skip(fmt.Sprintf("this spec needs the reference material beside the repository: %v", err))
	}
	return filepath.Join(dir, filepath.Join(parts...))
}
