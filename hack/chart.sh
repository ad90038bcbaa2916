#!/usr/bin/env bash
# Packages the Helm chart as FOLDER/capaz-<VERSION without its v>.tgz. Usage: chart.sh VERSION IMAGE FOLDER
set -euo pipefail
version=$1 image=$2 folder=$3
root=$(dirname "$0")/..

"$root/hack/check-image.sh" "$image"

chart=$(mktemp -d)
trap 'rm -rf "$chart"' EXIT
cp -RL "$root/charts/capaz/." "$chart"
sed "s|^  image: .*|  image: $image|" "$root/charts/capaz/Chart.yaml" >"$chart/Chart.yaml"

# With one date on all of its files, the archive is the same each time that it is made.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$root" log -1 --format=%ct 2>/dev/null || echo 0)} \
  "$root/bin/tools/helm" package "$chart" --version "${version#v}" --app-version "$version" --destination "$folder"
