- name: A Memcached is reconciled
  hosts: localhost
  gather_facts: false
  vars:
    sample: "{{ lookup('file', '../deploy/crds/cache_v1alpha1_memcached_cr.yaml') | from_yaml | combine({'metadata': {'name': 'test-memcached'}}) }}"
  module_defaults:
    kubernetes.core.k8s:
      namespace: "{{ operator_namespace | default('default', true) }}"
      definition: "{{ sample }}"
      wait: true
      wait_sleep: 1
  tasks:
    - block:
        - name: Create a copy of the sample, and wait for its role to succeed
          kubernetes.core.k8s:
            wait_condition: {type: Successful, status: "True"}
      always:
        - name: Delete it
          kubernetes.core.k8s:
            state: absent
