#!/usr/bin/env bash
# Fails unless an image's name is whole. Usage: check-image.sh IMAGE
set -euo pipefail
image=$1

# clusterctl takes only a name that starts with a registry's host and has a tag or a digest.
host='(localhost|[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+|[A-Za-z0-9.-]+:[0-9]+)'
if ! [[ $image =~ ^$host/[a-z0-9._/-]+(:[A-Za-z0-9_.-]+|(:[A-Za-z0-9_.-]+)?@sha256:[0-9a-f]{64})$ ]]; then
  echo "IMAGE is '$image', and must be a whole name such as example.com/team/capaz:v2.0.0." >&2
  exit 2
fi
