# shellcheck shell=bash
# The certificates and configuration files of the cluster's programs.

identity() { # NAME SUBJECT [SUBJECT_ALT_NAMES]: a key, a certificate and a kubeconfig
  local p=$DIR/pki/$1
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj "$2" \
    -CA "$DIR/pki/ca.crt" -CAkey "$DIR/pki/ca.key" -keyout "$p.key" -out "$p.crt" \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=${3:-DNS:$1}" 2>>"$DIR/log/pki.log"
  cat >"$p.conf" <<END
{apiVersion: v1, kind: Config, current-context: local,
 clusters: [{name: local, cluster: {server: "https://$NODE_IP:6443", certificate-authority: "$DIR/pki/ca.crt"}}],
 users: [{name: local, user: {client-certificate: "$p.crt", client-key: "$p.key"}}],
 contexts: [{name: local, context: {cluster: local, user: local}}]}
END
}

write_config() {
  local component
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=majordomo \
    -keyout "$DIR/pki/ca.key" -out "$DIR/pki/ca.crt" 2>"$DIR/log/pki.log"
  openssl ecparam -name prime256v1 -genkey -noout -out "$DIR/pki/sa.key"
  identity admin /O=system:masters/CN=admin
  identity apiserver /O=system:masters/CN=apiserver \
    "IP:$NODE_IP,IP:$API_IP,IP:127.0.0.1$(printf ,DNS:%s kubernetes{,.default{,.svc{,.cluster.local}}})"
  identity kubelet "/O=system:nodes/CN=system:node:$NODE" "IP:$NODE_IP,DNS:$NODE"
  for component in kube-controller-manager kube-scheduler kube-proxy; do identity "$component" "/CN=system:$component"; done
  identity coredns /O=system:masters/CN=coredns
  cat >"$DIR/etc/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$PAUSE"
  restrict_oom_score_adj = true # lowering the score needs CAP_SYS_RESOURCE
  disable_apparmor = true
  cni = { bin_dir = "$CNI_BIN_DIR", conf_dir = "$DIR/etc/cni" }
END
  # A bridge says nothing when a pod has gone, so a connection to it would take two minutes to fail.
  cat >"$DIR/etc/cni/10-bridge.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "$POD_NET", "gateway": "$NODE_IP", "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "tuning", "sysctl": {"net.ipv4.tcp_syn_retries": "2"}}]}
END
  cat >"$DIR/etc/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: "$DIR/pki/ca.crt"}}
tlsCertFile: "$DIR/pki/kubelet.crt"
tlsPrivateKeyFile: "$DIR/pki/kubelet.key"
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/flexvolume
clusterDNS: [$NODE_IP]
clusterDomain: cluster.local
resolvConf: ""
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100 # a collected image could never be pulled again
evictionHard: {memory.available: 100Mi}
END
  cat >"$DIR/etc/Corefile" <<END
. {
  bind $NODE_IP
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $DIR/pki/coredns.conf local
  }
}
END
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n' "$NODE_IP" >"$DIR/etc/resolv.conf"
  cat >"$DIR/etc/storage.yaml" <<END
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: majordomo/local,
 metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
END
  # Every request of a workload's service account, and none of Kubernetes' own.
  cat >"$DIR/etc/audit.yaml" <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, userGroups: ["system:serviceaccounts:kube-system"]}
- {level: Metadata, userGroups: ["system:serviceaccounts"]}
END
}
