#!/usr/bin/env bash
# Prints a kustomization with the manager's image set. Usage: manifest.sh FOLDER IMAGE
set -euo pipefail
folder=$1 image=$2

# clusterctl takes only a name that starts with a registry's host and has a tag or a digest.
host='(localhost|[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+|[A-Za-z0-9.-]+:[0-9]+)'
if ! [[ $image =~ ^$host/[a-z0-9._/-]+(:[A-Za-z0-9_.-]+|(:[A-Za-z0-9_.-]+)?@sha256:[0-9a-f]{64})$ ]]; then
  echo "IMAGE is '$image', and must be a whole name such as example.com/team/capaz:v2.0.0." >&2
  exit 2
fi

"$(dirname "$0")/../bin/tools/kustomize" build "$folder" | sed "s|image: capaz:latest\$|image: $image|"
