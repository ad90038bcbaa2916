#!/usr/bin/env bash
# Fails if `make generate` or `go mod tidy` would change a file. It compares
# contents, so it also works with uncommitted changes.
set -euo pipefail
cd "$(dirname "$0")/.."

checksums() {
  find api config docs internal/azure/rules -type f -exec cksum {} + | sort -k3
}

before=$(checksums)
make --no-print-directory generate
if ! diff <(echo "$before") <(checksums) >&2; then
  echo "These generated files were out of date and have been rewritten. Commit them." >&2
  exit 1
fi

hack/tidy.sh -diff
