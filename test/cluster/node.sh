# shellcheck shell=bash
# What runs inside the cluster's namespaces.

# A daemon that is killed with SIGKILL, as the soak does, starts again. Any other end is a failure.
daemon() {
  {
    until "$@" || (($? != 137)); do sleep 1; done
    echo "$1" >>"$DIR/failed"
  } &>"$DIR/log/$1.log" &
}

cmd__enter() {
  join_cgroups
  exec unshare --cgroup "$SELF" _isolate
}

cmd__isolate() {
  vacate_root_cgroup
  exec unshare --net --mount --pid --uts --ipc --fork --kill-child "$SELF" _init
}

# PID 1 of the cluster. When it dies, the kernel ends every process, mount and interface.
cmd__init() {
  local stat
  [[ $$ == 1 ]] || die "_init is internal"
  read -ra stat </proc/self/stat # still the outer /proc
  echo "${stat[0]} ${stat[21]}" >"$DIR/init.pid"
  mount_filesystems
  make_network
  start_daemons
  touch "$DIR/started"
  while :; do
    sleep 3600 &
    wait $!
  done
}

mount_filesystems() {
  local resolver setting file
  mount -t proc proc /proc
  umount -Rl /sys
  mount -t sysfs sysfs /sys
  mount_cgroups
  resolver=$(readlink -m /etc/resolv.conf) # with systemd-resolved, a link into /run
  mount -t tmpfs -o mode=755 tmpfs /run
  [[ $resolver != /run/* ]] || install -D /dev/null "$resolver"
  mount --bind "$DIR/etc/resolv.conf" /etc/resolv.conf
  mount --bind "$DIR/lib" /var/lib
  mount --bind "$DIR/log" /var/log
  # The kubelet would set these for the whole machine; it leaves alone what already looks right.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
}

make_network() {
  hostname "$NODE"
  ip link set lo up
  ip link add cni0 address 02:00:0a:f4:00:01 type bridge
  ip addr add "$NODE_IP/24" dev cni0
  ip link set cni0 up
  ip route add "$SERVICE_NET" dev cni0 # the only route besides the pods'; there is no default route
  echo 1 >/proc/sys/net/ipv4/ip_forward
  [[ -d /proc/sys/net/bridge ]] || die "Services need the kernel's bridge filter: run \`modprobe br_netfilter\`"
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

start_daemons() {
  local pki=$DIR/pki
  export KUBECONFIG=$pki/admin.conf KUBECACHEDIR=$DIR/cache
  daemon containerd --config "$DIR/etc/containerd.toml"
  daemon etcd --data-dir /run/etcd --{listen,advertise}-client-urls=http://127.0.0.1:2379 --listen-peer-urls=http://127.0.0.1:2380 \
    --experimental-watch-progress-notify-interval=1s # or a watch with no resourceVersion fails with 504
  # This etcd is too old for WatchList, whose refusal Jenkins' client would log every second.
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$NODE_IP" --service-cluster-ip-range="$SERVICE_NET" \
    --tls-cert-file="$pki/apiserver.crt" --tls-private-key-file="$pki/apiserver.key" --client-ca-file="$pki/ca.crt" \
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction --allow-privileged \
    --feature-gates=WatchList=false \
    --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file="$pki/sa.key" --service-account-signing-key-file="$pki/sa.key" \
    --kubelet-client-certificate="$pki/apiserver.crt" --kubelet-client-key="$pki/apiserver.key" \
    --kubelet-certificate-authority="$pki/ca.crt" --kubelet-preferred-address-types=InternalIP \
    --audit-policy-file="$DIR/etc/audit.yaml" --audit-log-path=/var/log/audit.log --audit-log-maxsize=2000
  wait_for "the API server" kubectl get --raw /readyz
  daemon kube-controller-manager --kubeconfig="$pki/kube-controller-manager.conf" --leader-elect=false --secure-port=0 \
    --use-service-account-credentials --service-account-private-key-file="$pki/sa.key" --root-ca-file="$pki/ca.crt" \
    --flex-volume-plugin-dir=/var/lib/flexvolume
  daemon kube-scheduler --kubeconfig="$pki/kube-scheduler.conf" --leader-elect=false --secure-port=0
  daemon kubelet --config="$DIR/etc/kubelet.yaml" --kubeconfig="$pki/kubelet.conf" --node-ip="$NODE_IP"
  daemon kube-proxy --kubeconfig="$pki/kube-proxy.conf" --proxy-mode=iptables --cluster-cidr="$POD_NET" --conntrack-max-per-core=0
  daemon coredns -conf "$DIR/etc/Corefile"
  daemon busybox httpd -f -p "$NODE_IP:$FILES_PORT" -h "$DIR/files"
  daemon provision_volumes
}

# Gives every claim of class "local" a directory, and removes it when the claim is gone.
provision_volumes() {
  while sleep 1; do
    kubectl get pvc -A --watch --output-watch-events -o jsonpath='{.type} {.object.status.phase} {.object.metadata.uid} {.object.metadata.namespace} {.object.metadata.name} {.object.spec.resources.requests.storage} {.object.spec.accessModes} {.object.spec.storageClassName}{"\n"}' |
      while read -r event phase uid ns name size modes class; do
        local path=/var/lib/volumes/pvc-$uid
        if [[ $event == DELETED ]]; then
          [[ $(kubectl get pv "pvc-$uid" -o 'jsonpath={.spec.persistentVolumeReclaimPolicy}') == Delete ]] &&
            kubectl delete pv "pvc-$uid" --wait=false && rm -rf "$path"
        elif [[ $phase == Pending && $class == local && ! -d $path ]]; then
          mkdir -p "$path" && kubectl create -f - <<END || rmdir "$path"
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-$uid, annotations: {pv.kubernetes.io/provisioned-by: majordomo/local}},
 spec: {capacity: {storage: "$size"}, accessModes: $modes, storageClassName: local, persistentVolumeReclaimPolicy: Delete,
  local: {path: $path}, claimRef: {namespace: "$ns", name: "$name", uid: "$uid"},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}}}
END
        fi
      done || true
  done
}
