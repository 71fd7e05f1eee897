#!/usr/bin/env bash
# Installs prebuilt tools into the user's cache folder and links them into its bin/.
#   install.sh GROUP...     groups: client, control-plane, node, object-store, monitoring, lint
# A group whose installer is missing is named on standard error, and the status is 3.
set -euo pipefail

CACHE=${MAJORDOMO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/majordomo}
KUBERNETES=1.34.3
status=0

missing() {
  echo "tools: $*" >&2
  status=3
}

# conda PROGRAMS PACKAGE...: the folder is named after its packages, so a new version is a new folder.
conda() {
  local programs=$1 prefix program
  shift
  prefix=$CACHE/conda/$(cksum <<<"$*" | cut -d' ' -f1)
  if [[ ! -e $prefix/installed ]]; then
    if ! command -v micromamba >/dev/null; then
      for program in $programs; do
        command -v "$program" >/dev/null ||
          missing "$program is missing: install it, or install micromamba, which fetches it (https://mamba.readthedocs.io)"
      done
      return
    fi
    echo "tools: installing $*" >&2
    rm -rf "$prefix"
    if ! micromamba create --quiet --yes --no-rc --root-prefix "$CACHE/mamba" --prefix "$prefix" \
      --override-channels --channel conda-forge "$@" >&2; then
      missing "micromamba could not install $*; put these on PATH instead: $programs"
      return
    fi
    touch "$prefix/installed"
  fi
  for program in $programs; do
    [[ $CACHE/bin/$program -ef $prefix/bin/$program ]] || ln -sf "$prefix/bin/$program" "$CACHE/bin/$program"
  done
}

# debian FILE=PACKAGE...: installs the packages whose program or file is absent.
debian() {
  local pair packages=()
  for pair in "$@"; do
    command -v "${pair%=*}" >/dev/null || packages+=("${pair#*=}")
  done
  ((${#packages[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    missing "the local cluster needs your system's equivalent of these Debian packages: ${packages[*]}"
    return
  fi
  echo "tools: installing ${packages[*]}" >&2
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${packages[@]}"; } >/dev/null ||
    missing "apt-get could not install ${packages[*]}"
}

# conda-forge's Prometheus lacks it, and installing Debian's would start a server.
unpack_promtool() {
  [[ ! -e $CACHE/bin/promtool ]] && ! command -v promtool >/dev/null || return 0
  local folder
  folder=$(mktemp -d)
  { command -v apt-get >/dev/null && (cd "$folder" && apt-get download -qq prometheus 2>/dev/null) &&
    dpkg-deb --extract "$folder"/*.deb "$folder/files" && mv "$folder/files/usr/bin/promtool" "$CACHE/bin/"; } ||
    missing "promtool is missing: put Prometheus' on PATH"
  rm -rf "$folder"
}

control_plane() {
  conda "kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy" kubernetes-server=$KUBERNETES
  conda etcd etcd=3.4.16
}

mkdir -p "$CACHE/bin"
if command -v flock >/dev/null; then
  exec 9>"$CACHE/install.lock"
  flock 9
fi

for group in "$@"; do
  case $group in
  client)
    conda kubectl kubernetes-client=$KUBERNETES
    conda helm kubernetes-helm=4.2.0
    ;;
  control-plane)
    control_plane
    ;;
  node)
    [[ $(uname) == Linux && $EUID == 0 ]] || continue # the local cluster cannot run
    control_plane
    conda coredns coredns=1.8.4
    debian containerd=containerd runc=runc "${CNI_BIN_DIR:-/usr/lib/cni}/bridge=containernetworking-plugins" \
      iptables=iptables busybox=busybox-static ip=iproute2 openssl=openssl tini=tini git=git git-lfs=git-lfs ssh=openssh-client
    ;;
  object-store)
    conda weed seaweedfs=4.18
    ;;
  monitoring)
    conda mailpit mailpit=1.30.1
    unpack_promtool
    conda lua lua=5.4
    ;;
  ansible)
    "$(dirname "$0")/ansible.sh" || status=3
    [[ $(uname) != Linux || $EUID != 0 ]] || debian memcached=memcached # for the local cluster's pods
    ;;
  lint)
    conda golangci-lint golangci-lint=2.12.2
    conda shellcheck shellcheck=0.11.0
    conda "ruff mypy" ruff=0.16.9 mypy=2.3.0
    ;;
  *)
    echo "tools: unknown group '$group'; use client, control-plane, node, object-store, monitoring, ansible or lint" >&2
    exit 2
    ;;
  esac
done
exit $status
