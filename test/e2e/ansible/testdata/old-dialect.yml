- name: Start memcached
  k8s:
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: "{{ meta.name }}-memcached"
        namespace: "{{ meta.namespace }}"
      spec:
        replicas: "{{size}}"
        selector: {matchLabels: {app: memcached}}
        template:
          metadata: {labels: {app: memcached}}
          spec:
            terminationGracePeriodSeconds: 1
            securityContext: {runAsNonRoot: true, runAsUser: 11211, seccompProfile: {type: RuntimeDefault}}
            containers:
              - name: memcached
                image: docker.io/library/memcached:1.6-alpine
                command: [memcached, -m, "16"]
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# An upgraded connection must pass the proxy, and give the same on both paths in the image.
- name: Look into the operator's own pod
  kubernetes.core.k8s_exec: &look
    namespace: "{{ meta.namespace }}"
    pod: "{{ lookup('env', 'HOSTNAME') }}"
    command: ansible-operator version
  register: fast

- name: Look again, with a variable that forces the ordinary path
  kubernetes.core.k8s_exec: *look
  environment: {PYTHONHASHSEED: "0"}
  register: ordinary

- name: Compare
  assert:
    that: ["'ansible-operator version' in fast.stdout", fast == ordinary]
    fail_msg: "fast: {{ fast }}; ordinary: {{ ordinary }}"
