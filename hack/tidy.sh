#!/usr/bin/env bash
# Runs `go mod tidy` for every module. With -diff it changes nothing, and fails if a module is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOWORK=off

out_of_date() {
  echo "$1 is out of date. Run 'make tidy'." >&2
  exit 1
}

for module in gate/go.mod hack/*/go.mod; do
  go -C "$(dirname "$module")" mod tidy "$@" || out_of_date "$module"
done

# Tidying ignores go.work, and would download a gate that may not be published yet. So it works on a copy of go.mod
# that names the folder.
gate=$(go -C gate list -m)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp go.mod go.sum "$copy"
go mod edit -replace "$gate=./gate" "$copy/go.mod"
go mod tidy -modfile "$copy/go.mod" "$@" || out_of_date go.mod
if (($# == 0)); then
  go mod edit -dropreplace "$gate" "$copy/go.mod"
  cp "$copy/go.mod" "$copy/go.sum" .
fi
