- name: Hold on
  fail: {msg: not yet}
  when: hold | default(false)

- name: Leave a note
  k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: cleaned, namespace: "{{ meta.namespace }}"}}
