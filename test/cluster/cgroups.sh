# shellcheck shell=bash
# The cluster's cgroups, on v1 and on v2. $DIR/cgroups has a line "HIERARCHY PATH" for each; v2's is "unified".

CONTROLLERS=(cpu cpuset memory pids)

plan_cgroups() {
  local name hierarchy path mount
  name=majordomo-$(cksum <<<"$DIR" | cut -d' ' -f1)
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    path=$(delegating_cgroup)
    echo "unified $path/$name"
    return
  fi
  # Below the caller's own cgroups, so that the caller's limits hold for the pods too.
  while IFS=: read -r _ hierarchy path; do
    mount=$(findmnt -nf -t cgroup -O "${hierarchy:-unified}" -o TARGET) || continue
    echo "$hierarchy $mount${path%/}/$name"
  done </proc/self/cgroup
}

# On v2, a cgroup with processes, as the caller's is, cannot hand controllers down. Use the nearest
# ancestor that hands down all that the kubelet needs, or else make the root do so, as container engines do.
delegating_cgroup() {
  local path
  path=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
  path=${path%/}
  until delegates "$path" || [[ $path == /sys/fs/cgroup ]]; do path=${path%/*}; done
  delegates "$path" || echo "${CONTROLLERS[@]/#/+}" 2>/dev/null >"$path/cgroup.subtree_control" ||
    die "cgroup v2: cannot enable ${CONTROLLERS[*]} in $path/cgroup.subtree_control (it offers: $(<"$path/cgroup.controllers"))." \
      "In a container, first move its processes into a child cgroup."
  echo "$path"
}

delegates() {
  local controller
  for controller in "${CONTROLLERS[@]}"; do grep -qw "$controller" "$1/cgroup.subtree_control" || return 1; done
}

join_cgroups() {
  local hierarchy path file
  while read -r hierarchy path; do
    mkdir -p "$path"
    if [[ $hierarchy == *cpuset* ]]; then
      for file in cpus mems; do cat "$path/../cpuset.$file" >"$path/cpuset.$file"; done
    fi
    echo $$ >"$path/cgroup.procs"
  done <"$DIR/cgroups"
}

# Once the cgroup namespace has its root, v2 needs that root empty before it hands controllers down.
vacate_root_cgroup() {
  local hierarchy path controllers
  read -r hierarchy path <"$DIR/cgroups"
  [[ $hierarchy == unified ]] || return 0
  mkdir "$path/init"
  echo $$ >"$path/init/cgroup.procs"
  read -ra controllers <"$path/cgroup.controllers"
  echo "${controllers[@]/#/+}" >"$path/cgroup.subtree_control"
}

mount_cgroups() {
  local hierarchy
  read -r hierarchy _ <"$DIR/cgroups"
  if [[ $hierarchy == unified ]]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  while read -r hierarchy _; do
    mkdir "/sys/fs/cgroup/${hierarchy#name=}"
    mount -t cgroup -o "${hierarchy/name=/none,name=}" cgroup "/sys/fs/cgroup/${hierarchy#name=}"
  done <"$DIR/cgroups"
}
