#!/bin/bash
# Usage: STORE NUMBER [FILE...]
# Runs in the stock backup sidecar, and writes an archive for the snapshot store to import. Unlike the
# sidecar's own, it holds every job's config.xml, and artifacts whose names begin with "workspace".
set -e
cd "$BACKUP_DIR"

# The sidecar's images before the Jenkins Operator 0.8 have no zstd.
compression=--gzip suffix=gz
if command -v zstd >/dev/null; then compression=--zstd suffix=zstd; fi

trap 'rm -f .handover' EXIT
# Status 1 means that a file changed while it was read.
tar "$compression" -C "$JENKINS_HOME" -cf "$PWD/.handover" --ignore-failed-read \
  --anchored --no-wildcards-match-slash --exclude 'jobs/*/workspace' jobs "${@:3}" || [[ $? == 1 ]]
sync .handover
mv .handover "$2.tar.$suffix"
[[ ! -d $1 ]] || mv "$1" "$1.before-$2"
