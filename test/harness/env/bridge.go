package env

import "github.com/capaz-project/capaz/v2/test/harness/repo"

// Path is repo.Path.
func Path(parts ...string) string { return repo.Path(parts...) }

// Patience is Timeout.
const Patience = Timeout
