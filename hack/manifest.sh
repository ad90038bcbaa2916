#!/usr/bin/env bash
# Prints a kustomization with the manager's image set. Usage: manifest.sh FOLDER IMAGE
set -euo pipefail
folder=$1 image=$2

"$(dirname "$0")/check-image.sh" "$image"
"$(dirname "$0")/../bin/tools/kustomize" build "$folder" | sed "s|image: capaz:latest\$|image: $image|"
