#!/usr/bin/env bash
# A one-node Kubernetes cluster (real kubelet, containerd and runc) with no route out. It lives in
# network, mount, PID, UTS, IPC and cgroup namespaces of its own. See docs/testing.md.
#   cluster.sh up [OWNER_PID]          with an owner, the cluster goes down when that process ends
#   cluster.sh down                    keeps only log/
#   cluster.sh exec COMMAND [ARG...]   KUBECONFIG is set, and Service names resolve
#   cluster.sh running                 succeeds if the cluster is up
#   cluster.sh check                   succeeds if this machine can run it, or says what is missing
# MAJORDOMO_CLUSTER names the cluster's folder. CNI_BIN_DIR is where the CNI plugins are.
set -euo pipefail

die() {
  echo "cluster: $*" >&2
  exit 1
}

[[ $(uname) == Linux ]] || die "the local cluster needs Linux"
((EUID == 0)) || die "the local cluster needs root"

SELF=$(readlink -f "$0")
CNI_BIN_DIR=${CNI_BIN_DIR:-/usr/lib/cni}
PATH=${MAJORDOMO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/majordomo}/bin:$PATH:/usr/sbin:/sbin
NODE=node NODE_IP=10.244.0.1 POD_NET=10.244.0.0/24 SERVICE_NET=10.96.0.0/16 API_IP=10.96.0.1 FILES_PORT=8099
PAUSE=localhost/pause:local BUSYBOX=localhost/busybox:local

# shellcheck source=test/cluster/cgroups.sh
source "${SELF%/*}/cgroups.sh"
# shellcheck source=test/cluster/config.sh
source "${SELF%/*}/config.sh"
# shellcheck source=test/cluster/node.sh
source "${SELF%/*}/node.sh"

usage() {
  sed -n '4,9s/^# \?//p' "$SELF" >&2
  exit 2
}

inside() { (cmd_exec "$@"); }

# The PID of the cluster's init, if it is alive. The start time guards against PID reuse.
init_pid() {
  local pid started
  read -r pid started 2>/dev/null <"$DIR/init.pid" &&
    [[ $(awk '$3 != "Z" {print $22}' "/proc/$pid/stat" 2>/dev/null) == "$started" ]] && echo "$pid"
}

wait_for() { # DESCRIPTION COMMAND...
  local what=$1 deadline=$((SECONDS + ${MAJORDOMO_CLUSTER_PATIENCE:-300})) failed
  shift
  until "$@" &>"$DIR/log/wait.log"; do
    if read -r failed 2>/dev/null <"$DIR/failed"; then
      die "$failed stopped; the logs are in $DIR/log. Its last lines:"$'\n'"$(tail -n 5 "$DIR/log/$failed.log")"
    fi
    ((SECONDS < deadline)) || die "timed out waiting for $what; the logs are in $DIR/log"
    sleep 0.5
  done
}

import_busybox() {
  local root=$DIR/busybox/root applet
  mkdir -p "$root"/{bin,tmp}
  chmod 1777 "$root/tmp"
  cp "$(command -v busybox)" "$root/bin/"
  for applet in $(busybox --list); do [[ $applet == busybox ]] || ln -s busybox "$root/bin/$applet"; done
  tar -C "$root" --numeric-owner -cf "$DIR/busybox/layer.tar" .
  image_config '{"Cmd": ["sh"], "Env": ["PATH=/bin"]}' >"$DIR/busybox/busybox.json"
  image_config '{"User": "65535", "Cmd": ["/bin/sh", "-c", "trap exit TERM INT; while :; do sleep 9999d & wait; done"]}' >"$DIR/busybox/pause.json"
  cat >"$DIR/busybox/manifest.json" <<END
[{"Config": "busybox.json", "RepoTags": ["$BUSYBOX"], "Layers": ["layer.tar"]},
 {"Config": "pause.json", "RepoTags": ["$PAUSE"], "Layers": ["layer.tar"]}]
END
  tar -C "$DIR/busybox" -c manifest.json busybox.json pause.json layer.tar | inside ctr -n k8s.io images import - >/dev/null
}

image_config() {
  printf '{"architecture": "%s", "os": "linux", "config": %s, "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}' \
    "$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" "$1" "$(sha256sum "$DIR/busybox/layer.tar" | cut -c1-64)"
}

cmd_check() {
  local program absent=()
  for program in etcd kube-{apiserver,controller-manager,scheduler,proxy} kubelet kubectl coredns containerd ctr runc \
    iptables ip unshare nsenter findmnt openssl busybox "$CNI_BIN_DIR/bridge"; do
    command -v "$program" >/dev/null || absent+=("$program")
  done
  ((${#absent[@]} == 0)) || die "the local cluster needs ${absent[*]}: run \`make tools\`"
  unshare --net --mount --pid --cgroup --fork true 2>/dev/null ||
    die "the local cluster needs the right to make namespaces; in a container, that takes --privileged"
}

cmd_running() { init_pid >/dev/null; }

cmd_up() {
  local owner=${1:-}
  ! cmd_running || die "a cluster is already up in $DIR"
  cmd_check
  [[ -e $DIR/cgroups || -z $(ls -A "$DIR" 2>/dev/null) ]] || die "$DIR is not empty and is not a cluster's folder"
  cmd_down
  umask 022 # pods do not run as root
  rm -rf "${DIR:?}/log"
  mkdir -p "$DIR"/{etc/cni,files,images,lib,log,pki}
  chmod 700 "$DIR"
  trap cmd_down EXIT # a failed or interrupted start leaves only its logs
  plan_cgroups >"$DIR/cgroups"
  write_config
  env -i PATH="$PATH" HOME="$DIR" MAJORDOMO_CLUSTER="$DIR" MAJORDOMO_CLUSTER_PATIENCE="${MAJORDOMO_CLUSTER_PATIENCE:-}" \
    setsid -f "$SELF" _keep "$owner" </dev/null &>"$DIR/log/init.log"
  wait_for "the control plane" test -e "$DIR/started"
  import_busybox
  inside kubectl create -f "$DIR/etc/storage.yaml" >/dev/null
  # Ready means that a pod has run, resolved a Service by name and connected to it.
  wait_for "the default service account" inside kubectl run ready --image=$BUSYBOX --restart=Never -- \
    sh -c 'until nc -w 2 kubernetes.default 443 </dev/null; do sleep 0.3; done'
  wait_for "the first pod" inside kubectl wait pod/ready --for=jsonpath='{.status.phase}'=Succeeded --timeout=10s
  inside kubectl delete pod ready --wait=false >/dev/null
  trap - EXIT
}

# The detached process that stays outside: it records the end of the node, and outlives no owner.
cmd__keep() {
  local owner=$1 node
  { "$SELF" _enter || echo init >>"$DIR/failed"; } &
  node=$!
  [[ $owner ]] || return 0
  while [[ -d /proc/$node ]]; do
    [[ -d /proc/$owner ]] || cmd_down
    sleep 1
  done
}

cmd_down() {
  local pid path tries=0
  [[ -e $DIR/cgroups ]] || return 0
  while read -r _ path; do
    while [[ -d $path ]]; do
      if pid=$(init_pid); then kill -KILL "$pid" 2>/dev/null || true; fi
      find "$path" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.2
      ((++tries < 600)) || die "cgroup $path is still in use"
    done
  done <"$DIR/cgroups"
  rm -rf "${DIR:?}"/{busybox,cache,etc,files,images,lib,pki,failed,started,init.pid}
  : >"$DIR/cgroups"
}

cmd_exec() {
  local pid
  (($#)) || usage
  [[ ${MAJORDOMO_INSIDE:-} != "$DIR" ]] || exec "$@"
  pid=$(init_pid) || die "no cluster is up in $DIR"
  exec nsenter -t "$pid" --net --mount --pid --uts --ipc --wdns="$PWD" \
    env -u HTTP_PROXY -u HTTPS_PROXY -u http_proxy -u https_proxy \
    MAJORDOMO_INSIDE="$DIR" KUBECONFIG="$DIR/pki/admin.conf" KUBECACHEDIR="$DIR/cache" "$@"
}

[[ $(type -t "cmd_${1:-}") == function ]] || usage
if [[ $1 != check ]]; then
  [[ ${MAJORDOMO_CLUSTER:-} ]] || die "set MAJORDOMO_CLUSTER to a folder for the cluster"
  DIR=$(readlink -m "$MAJORDOMO_CLUSTER")
  [[ $DIR =~ ^[[:alnum:]/._-]+$ && ! $DIR/ =~ ^/(run|var/lib|var/log)/ ]] ||
    die "the cluster's folder needs a plain name outside /run, /var/lib and /var/log, not $DIR"
fi
"cmd_$1" "${@:2}"
