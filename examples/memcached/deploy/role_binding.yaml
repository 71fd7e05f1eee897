apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: memcached-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: memcached-operator
subjects:
  - kind: ServiceAccount
    name: memcached-operator
