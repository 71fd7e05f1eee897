- name: Run memcached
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
            memcached: "{{ ansible_operator_meta.name }}"
        template:
          metadata:
            labels:
              memcached: "{{ ansible_operator_meta.name }}"
          spec:
            terminationGracePeriodSeconds: 5
            securityContext:
              runAsNonRoot: true
              runAsUser: 11211
              seccompProfile:
                type: RuntimeDefault
            containers:
              - name: memcached
                image: docker.io/library/memcached:1.6-alpine
                command: [memcached, "--memory-limit={{ memory_megabytes | int }}"]
                ports:
                  - containerPort: 11211
                readinessProbe:
                  tcpSocket:
                    port: 11211
                  periodSeconds: 2
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop: [ALL]

- name: Give it an address
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Service
      metadata:
        name: "{{ ansible_operator_meta.name }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      spec:
        clusterIP: None
        selector:
          memcached: "{{ ansible_operator_meta.name }}"
        ports:
          - port: 11211
