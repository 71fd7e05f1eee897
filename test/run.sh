#!/usr/bin/env bash
# Runs the tests of the given packages and lists every skip with its reason.
set -euo pipefail
cd "$(dirname "$0")/.."

exec go tool -modfile=tools/go.mod gotestsum --format=pkgname --format-hide-empty-pkg -- -timeout=30m "$@"
