#!/usr/bin/env bash
# Unpacks packages of this machine's Debian or Ubuntu into a folder, without their dependencies. It installs nothing,
# so no service starts, and it needs no root. Usage: debian.sh FOLDER PACKAGE...
set -euo pipefail
folder=$1
shift

if ! command -v apt-get >/dev/null; then
  echo "Getting $* needs the apt-get of Debian or Ubuntu." >&2
  exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/lists/partial" "$scratch/root" "$(dirname "$folder")"
apt=(apt-get -qq -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" -o APT::Sandbox::User="$(id -un)")

echo "Getting $*"
"${apt[@]}" update
(cd "$scratch" && "${apt[@]}" download "$@")
for package in "$scratch"/*.deb; do
  dpkg-deb --extract "$package" "$scratch/root"
done
rm -rf "$folder"
mv "$scratch/root" "$folder"
touch "$folder"
