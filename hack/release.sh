#!/usr/bin/env bash
# Writes a release into DIST/infrastructure-azure/VERSION, the layout of a local clusterctl repository.
# Usage: release.sh VERSION IMAGE DIST, with BUILD, LDFLAGS, PLATFORMS and COMMIT_TIME from `make release`.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1 image=$2 repository=$3/infrastructure-azure

refuse() {
  echo "$*" >&2
  exit 2
}

[[ $version =~ ^v([0-9]+)\.([0-9]+)\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
  refuse "VERSION is '$version', and must be like v2.0.0 or v2.1.0-rc.1."
major=${BASH_REMATCH[1]} minor=${BASH_REMATCH[2]}
((major >= 2)) || refuse "VERSION is $version, and must be v2.0.0 or later: the earlier ones are CAPZ's."
grep -q "major: $major, minor: $minor," config/release/metadata.yaml ||
  refuse "clusterctl would refuse $version: add the series $major.$minor to config/release/metadata.yaml."

# `go install` takes the gate from its tag, and this build takes it from the folder, so the two must be the same.
gate=gate/$(awk '$1 ~ /\/capaz\/gate$/ { print $2 }' go.mod)
if git rev-parse --quiet --verify "refs/tags/$gate" >/dev/null 2>&1 && ! git diff --quiet "$gate" -- gate; then
  refuse "The gate has changed since the tag $gate: give it a new version in go.mod and go.work, and tag that too."
fi

# A release that fails halfway must not be found by clusterctl, nor replace a whole one.
mkdir -p "$repository"
draft=$(mktemp -d "$repository/.draft-XXXXXX")
trap 'rm -rf "$draft"' EXIT

hack/manifest.sh config/release "$image" >"$draft/infrastructure-components.yaml"
# These CRDs declare v1beta2, even if the version is one that git has derived from the tag of an earlier series.
sed "/major: $major, minor: $minor,/s/v1beta1/v1beta2/" config/release/metadata.yaml >"$draft/metadata.yaml"
cp templates/*.yaml LICENSE "$draft"
for flavor in templates/flavors/*; do
  name=cluster-template-${flavor##*/}
  bin/tools/kustomize build "$flavor" >"$draft/${name%-default}.yaml"
done

cp config/argocd/health.yaml "$draft/argocd-health.yaml"
hack/chart.sh "$version" "$image" "$draft" >/dev/null

programs=()
for platform in $PLATFORMS; do
  os=${platform%/*} arch=${platform#*/}
  for program in manager capaz; do
    # shellcheck disable=SC2086 # BUILD is several words.
    env GOOS="$os" GOARCH="$arch" $BUILD -ldflags "$LDFLAGS" -o "$draft/$program-$os-$arch" "./cmd/$program"
    programs+=("$draft/$program-$os-$arch")
  done
done
if ((${#programs[@]})); then
  bin/tools/sbom -name capaz -version "$version" -time "$COMMIT_TIME" "${programs[@]}" >"$draft/sbom.cdx.json"
fi

# The order of the files would otherwise follow the locale.
export LC_ALL=C
checksums=$(cd "$draft" && if command -v sha256sum >/dev/null; then sha256sum -- *; else shasum -a 256 -- *; fi)
echo "$checksums" >"$draft/checksums.txt"

chmod 755 "$draft"
rm -rf "${repository:?}/$version"
mv "$draft" "$repository/$version"
echo "Wrote $repository/$version for the image $image."
