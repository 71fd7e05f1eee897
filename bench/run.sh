#!/usr/bin/env bash
# Runs the given parts of the benchmark, or all, one at a time. Once every part has figures in
# bin/figures, it writes them into docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."

parts=(jenkins fleet cli plugins backup agents ansible)
figures=$PWD/bin/figures

jenkins() {
  : "${JENKINS_WAR:?}" "${UPSTREAM_MANAGER:?}" "${UPSTREAM_CHART:?}" "${UPSTREAM_BACKUP_SCRIPTS:?}" "${JENKINS_PLUGIN_CLI:?}"
  go test ./bench/life -run '^$' -bench . -benchtime 1x -timeout 1h -v
}

fleet() {
  unshare --net sh -c 'ip link set lo up && exec "$@"' sh bin/bench/fleet -upstream "${UPSTREAM_MANAGER:?}"
}

cli() {
  bin/bench/cli -kubeconform "${KUBECONFORM:?}"
}

plugins() {
  bin/bench/plugins -majordomo bin/majordomo -java "${JAVA_HOME:?}/bin/java" \
    -jenkins-plugin-cli "${JENKINS_PLUGIN_CLI:?}" -metadata "${UPDATE_CENTER_FILE:?}"
}

backup() {
  local peers=(-upstream "${UPSTREAM_BACKUP_SCRIPTS:?}" -restic "${RESTIC:?}")
  bin/bench/backup -majordomo bin/majordomo "${peers[@]}"
  bin/bench/backup -majordomo bin/majordomo "${peers[@]}" -files 1000000 -restores 1 -restic-ends -one-copy
}

agents() {
  bin/bench/agents -majordomo bin/majordomo -cpln-plugin "${CPLN_PLUGIN:?}"
}

ansible() {
  bin/bench/ansible -peers "${ANSIBLE_PEERS:?}"
}

mkdir -p "$figures"
go build -o bin/bench/ ./bench/...
(($#)) || set -- "${parts[@]}"
for part; do
  [[ " ${parts[*]} " == *" $part "* ]] || { echo "There is no part $part: choose from ${parts[*]}." >&2 && exit 2; }
  echo "== $part"
  rm -f "$figures/$part"{,.partial}
  MAJORDOMO_FIGURES=$figures/$part.partial "$part"
  mv "$figures/$part"{.partial,}
done

for part in "${parts[@]}"; do
  [[ -f $figures/$part ]] || { echo "docs/performance.md stays as it is until the part $part has run too." && exit; }
done
bin/bench/page "${parts[@]/#/$figures/}"
