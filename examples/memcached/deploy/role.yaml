apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: memcached-operator
rules:
  # What the roles manage.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, pods, secrets, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, watch, create, update, patch, delete]
  # What the operator itself needs.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [cache.example.com]
    resources: [memcacheds, memcacheds/status, memcacheds/finalizers]
    verbs: [get, list, watch, update, patch]
