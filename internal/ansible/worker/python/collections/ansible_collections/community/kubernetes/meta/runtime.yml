# Holds no code: it sends the collection's old name to its new one.
requires_ansible: ">=2.9"
plugin_routing:
  modules:
    helm: {redirect: kubernetes.core.helm}
    helm_info: {redirect: kubernetes.core.helm_info}
    helm_plugin: {redirect: kubernetes.core.helm_plugin}
    helm_plugin_info: {redirect: kubernetes.core.helm_plugin_info}
    helm_repository: {redirect: kubernetes.core.helm_repository}
    helm_template: {redirect: kubernetes.core.helm_template}
    k8s: {redirect: kubernetes.core.k8s}
    k8s_cluster_info: {redirect: kubernetes.core.k8s_cluster_info}
    k8s_cp: {redirect: kubernetes.core.k8s_cp}
    k8s_drain: {redirect: kubernetes.core.k8s_drain}
    k8s_exec: {redirect: kubernetes.core.k8s_exec}
    k8s_info: {redirect: kubernetes.core.k8s_info}
    k8s_json_patch: {redirect: kubernetes.core.k8s_json_patch}
    k8s_log: {redirect: kubernetes.core.k8s_log}
    k8s_rollback: {redirect: kubernetes.core.k8s_rollback}
    k8s_scale: {redirect: kubernetes.core.k8s_scale}
    k8s_service: {redirect: kubernetes.core.k8s_service}
    k8s_facts: {redirect: kubernetes.core.k8s_info}
  action:
    helm: {redirect: kubernetes.core.helm}
    helm_info: {redirect: kubernetes.core.helm_info}
    helm_plugin: {redirect: kubernetes.core.helm_plugin}
    helm_plugin_info: {redirect: kubernetes.core.helm_plugin_info}
    helm_repository: {redirect: kubernetes.core.helm_repository}
    k8s: {redirect: kubernetes.core.k8s}
    k8s_cluster_info: {redirect: kubernetes.core.k8s_cluster_info}
    k8s_cp: {redirect: kubernetes.core.k8s_cp}
    k8s_drain: {redirect: kubernetes.core.k8s_drain}
    k8s_exec: {redirect: kubernetes.core.k8s_exec}
    k8s_info: {redirect: kubernetes.core.k8s_info}
    k8s_json_patch: {redirect: kubernetes.core.k8s_json_patch}
    k8s_log: {redirect: kubernetes.core.k8s_log}
    k8s_rollback: {redirect: kubernetes.core.k8s_rollback}
    k8s_scale: {redirect: kubernetes.core.k8s_scale}
    k8s_service: {redirect: kubernetes.core.k8s_service}
    k8s_facts: {redirect: kubernetes.core.k8s_info}
  lookup:
    k8s: {redirect: kubernetes.core.k8s}
  filter:
    k8s_config_resource_name: {redirect: kubernetes.core.k8s_config_resource_name}
  connection:
    kubectl: {redirect: kubernetes.core.kubectl}
