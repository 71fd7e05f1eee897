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

# These show that an upgraded connection passes the proxy, and that the ordinary path works in the image.
- name: Look into the operator's own pod
  kubernetes.core.k8s_exec:
    namespace: "{{ meta.namespace }}"
    pod: "{{ lookup('env', 'HOSTNAME') }}"
    command: ansible-operator version
  register: version
  failed_when: "'ansible-operator version' not in version.stdout"

- name: Run a module outside the fast path
  ping:
