- name: Choose names
  ansible.builtin.set_fact:
    prefix: "{{ ansible_operator_meta.name }}-cache"

- name: Keep the settings
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      data:
        size: "{{ size }} replicas"

- name: Keep the password
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      data:
        password: "{{ prefix | b64encode }}"

- name: Keep the account
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"

- name: Keep the role
  kubernetes.core.k8s:
    definition:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      rules:
        - {apiGroups: [""], resources: [configmaps], verbs: [get]}

- name: Bind the role
  kubernetes.core.k8s:
    definition:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ prefix }}"}
      subjects:
        - {kind: ServiceAccount, name: "{{ prefix }}"}

- name: Expose the cache
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Service
      metadata:
        name: "{{ prefix }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      spec:
        clusterIP: None
        selector: {app: "{{ ansible_operator_meta.name }}"}
        ports:
          - {port: 11211}

- name: Run the cache
  kubernetes.core.k8s:
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: "{{ ansible_operator_meta.name }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      spec:
        replicas: "{{ size }}"
        selector:
          matchLabels:
            app: "{{ ansible_operator_meta.name }}"
        template:
          metadata:
            labels:
              app: "{{ ansible_operator_meta.name }}"
          spec:
            containers:
              - name: memcached
                image: memcached:1.6
                ports:
                  - containerPort: 11211

- name: Read the Deployment
  kubernetes.core.k8s_info:
    api_version: apps/v1
    kind: Deployment
    name: "{{ ansible_operator_meta.name }}"
    namespace: "{{ ansible_operator_meta.namespace }}"
  register: found

- name: Report
  ansible.builtin.debug:
    msg: "{{ found.resources[0].spec.replicas }} replicas"
