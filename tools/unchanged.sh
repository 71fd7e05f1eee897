#!/usr/bin/env bash
# Runs a command, and fails with a diff if it changed the work tree. Uncommitted work does not count.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
snapshot() { GIT_INDEX_FILE=$scratch/index git add --all && GIT_INDEX_FILE=$scratch/index git write-tree; }

before=$(snapshot)
"$@"
if ! git --no-pager diff --exit-code "$before" "$(snapshot)"; then
  echo "Generated files were out of date. They are current now: commit them." >&2
  exit 1
fi
