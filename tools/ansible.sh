#!/usr/bin/env bash
# Installs Ansible for the tests into the cache's ansible/ folder: the base image's packages in
# current/, the next ansible-core in next/, and kubernetes.core in collections/.
set -euo pipefail

CACHE=${MAJORDOMO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/majordomo}
REQUIREMENTS=$(dirname "$0")/../internal/ansible/packaging/requirements.txt
NEXT=ansible-core==2.19.15
COLLECTIONS=ansible==11.13.0 # holds kubernetes.core 5.4.1

folder=$CACHE/ansible-$(cat "$REQUIREMENTS" - <<<"$NEXT $COLLECTIONS" | cksum | cut -d' ' -f1)
if [[ ! -e $folder/installed ]]; then
  if ! python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "tools: the Ansible tests need python3, 3.11 or later, with its venv module" >&2
    exit 3
  fi
  echo "tools: installing Ansible" >&2
  rm -rf "$folder"
  python3 -m venv "$folder/current"
  python3 -m venv --without-pip "$folder/next"
  pip=("$folder/current/bin/python" -m pip --quiet --disable-pip-version-check)
  "${pip[@]}" install -r "$REQUIREMENTS"
  sed "s/^ansible-core.*/$NEXT/" "$REQUIREMENTS" >"$folder/next.txt"
  "${pip[@]}" --python "$folder/next/bin/python" install -r "$folder/next.txt"
  "${pip[@]}" download --no-deps --dest "$folder" "$COLLECTIONS"
  python3 - "$folder"/ansible-*.whl "$folder/collections" <<'PYTHON'
import sys, zipfile
wheel = zipfile.ZipFile(sys.argv[1])
wheel.extractall(sys.argv[2], [n for n in wheel.namelist() if n.startswith("ansible_collections/kubernetes/core/")])
PYTHON
  rm "$folder"/ansible-*.whl
  touch "$folder/installed"
fi
[[ $CACHE/ansible -ef $folder ]] || ln -sfn "$folder" "$CACHE/ansible"
