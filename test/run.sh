#!/usr/bin/env bash
# Runs the tests of the given packages and lists every skip with its reason. Packages that need the
# local cluster come last, one at a time, and share one cluster.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ${1:-} != --json ]]; then
  exec go tool -modfile=tools/go.mod gotestsum --format=pkgname --format-hide-empty-pkg --raw-command -- test/run.sh --json "$@"
fi
shift

listing=$(go list -f '{{.ImportPath}} {{join .TestImports " "}} {{join .XTestImports " "}}' "$@")
plain=() clustered=()
while read -r package imports; do
  if [[ " $imports " == *" majordomo/test/harness "* ]]; then clustered+=("$package"); else plain+=("$package"); fi
done <<<"$listing"

status=0
if ((${#plain[@]})); then go test -json -timeout=20m "${plain[@]}" || status=$?; fi
((${#clustered[@]})) || exit $status

if [[ -z ${MAJORDOMO_CLUSTER:-} ]] && test/cluster/cluster.sh check 2>/dev/null; then
  MAJORDOMO_CLUSTER=$(mktemp -d -t majordomo-cluster-XXXXXX)
  export MAJORDOMO_CLUSTER
  test/cluster/cluster.sh up $$
  trap 'test/cluster/cluster.sh down && rm -rf "$MAJORDOMO_CLUSTER"' EXIT
fi
go test -json -timeout=40m -p 1 "${clustered[@]}" || status=$?
exit $status
