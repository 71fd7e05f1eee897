#!/usr/bin/env bash
# Runs the tests of the given packages and lists every skip with its reason. Packages that need the
# local cluster come last. Each takes a whole cluster and often waits for it, so two clusters share them.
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

# The linter vets.
go_test=(go test -json -vet=off -timeout=40m)
status=0
if ((${#plain[@]})); then "${go_test[@]}" -p "$(($(getconf _NPROCESSORS_ONLN) + 1))" "${plain[@]}" || status=$?; fi
((${#clustered[@]})) || exit $status

if [[ ${MAJORDOMO_CLUSTER:-} ]] || ((${#clustered[@]} == 1)) || ! test/cluster/cluster.sh check 2>/dev/null; then
  "${go_test[@]}" -p 1 "${clustered[@]}" || status=$?
  exit $status
fi

folder=$(mktemp -d -t majordomo-clusters-XXXXXX)
on_each() { for slot in 0 1; do MAJORDOMO_CLUSTER=$folder/$slot test/cluster/cluster.sh "$@" & done; wait -n && wait -n; }
trap 'on_each down && rm -rf "$folder"' EXIT
on_each up $$
# shellcheck disable=SC2016 # the inner shell expands them
printf '%s\n' "${clustered[@]}" |
  xargs -n 1 -P 2 --process-slot-var=SLOT sh -c 'MAJORDOMO_CLUSTER=$0/$SLOT exec "$@"' "$folder" "${go_test[@]}" || status=$?
exit $status
