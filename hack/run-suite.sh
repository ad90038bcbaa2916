#!/usr/bin/env bash
# Runs one package's test program for `go test -exec`, which starts it in that package's folder. It leaves a JUnit
# report in bin/reports, and adds a line to bin/reports/times. Usage: run-suite.sh PROGRAM [FLAG...]
set -euo pipefail
program=$1
shift

root=$(cd "$(dirname "$0")/.." && pwd -P)
folder=$(pwd -P)
package=${folder#"$root"/}
reports=$root/bin/reports
mkdir -p "$reports"

# The times include the servers and managers that the program starts. Descriptor 3 keeps its errors out of the file.
TIMEFORMAT="%1R %1U %1S $package"
{ time "$program" -ginkgo.junit-report="$reports/${package//\//-}.xml" "$@" 2>&3; } 3>&2 2>>"$reports/times"
