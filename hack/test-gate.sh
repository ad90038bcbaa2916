#!/usr/bin/env bash
# Runs the gate's tests, apart from capaz, on each of some releases of controller-runtime.
# Usage: test-gate.sh 'RELEASE...' [FLAG...]
set -euo pipefail
cd "$(dirname "$0")/../gate"
releases=$1
shift
export GOWORK=off CGO_ENABLED=0

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
for release in $releases; do
  echo "=== controller-runtime $release"
  cp go.mod go.sum "$copy"
  go get -modfile "$copy/go.mod" "sigs.k8s.io/controller-runtime@$release"
  go mod tidy -modfile "$copy/go.mod"
  go test -modfile "$copy/go.mod" -count=1 -p 3 ./... "$@"
done
