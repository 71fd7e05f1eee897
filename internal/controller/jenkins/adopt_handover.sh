#!/bin/bash
# Usage: NUMBER [FILE...]
# Runs in the stock backup sidecar, and writes an archive for the snapshot store to import. Unlike the
# sidecar's own, it holds every job's config.xml, and artifacts whose names begin with "workspace".
set -e

partial=$BACKUP_DIR/.handover
trap 'rm -f "$partial"' EXIT
# Status 1 means that a file changed while it was read.
tar --zstd -C "$JENKINS_HOME" -cf "$partial" --ignore-failed-read \
  --anchored --no-wildcards-match-slash --exclude 'jobs/*/workspace' jobs "${@:2}" || [[ $? == 1 ]]
sync "$partial"
mv "$partial" "$BACKUP_DIR/$1.tar.zstd"
