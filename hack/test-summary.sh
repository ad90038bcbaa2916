#!/usr/bin/env bash
# Prints how long each package took in the last run of the tests, the longest first, and why any specs skipped.
set -euo pipefail
reports=$(dirname "$0")/../bin/reports
[[ -f $reports/times ]] || exit 0

sort -rn "$reports/times" | awk '
  BEGIN { printf "\n%9s %11s  %s\n", "Elapsed", "Processor", "Package" }
        { printf "%7.1f s %9.1f s  %s\n", $1, $2 + $3, $4; processor += $2 + $3 }
  END   { printf "%19.1f s  in all, without compiling and linking\n", processor }'

# `go test` hides the output of a package that passes, and with it the reason for a skip.
find "$reports" -name '*.xml' -exec sed -n 's/.*<skipped message="skipped - \([^"]*\)".*/skipped: \1/p' {} + |
  sort | uniq -c
