#!/usr/bin/env bash
# Prints how long each package took in the last run of the tests, the longest first.
set -euo pipefail
times=$(dirname "$0")/../bin/reports/times
[[ -f $times ]] || exit 0

sort -rn "$times" | awk '
  BEGIN { printf "\n%9s %11s  %s\n", "Elapsed", "Processor", "Package" }
        { printf "%7.1f s %9.1f s  %s\n", $1, $2 + $3, $4; processor += $2 + $3 }
  END   { printf "%19.1f s  in all, without compiling and linking\n", processor }'
