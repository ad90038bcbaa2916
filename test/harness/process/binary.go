package process

import (
	"os"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// Binary returns the path in CAPAZ_MANAGER, or else that of an up-to-date bin/manager.
func Binary() (string, error) {
	if path := os.Getenv("CAPAZ_MANAGER"); path != "" {
		return path, nil
	}
	return env.Program("manager")
}
