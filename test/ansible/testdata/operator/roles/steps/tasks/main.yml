# Each test picks tasks through the spec. The names are the old dialect's.
- name: Keep objects
  k8s:
    definition: "{{ item }}"
    namespace: "{{ item.metadata.namespace | default(meta.namespace) }}"
    force: "{{ force | default(false) }}"
    apply: "{{ true if server_side is defined else omit }}"
    server_side_apply: "{{ {'field_manager': 'test'} if server_side is defined else omit }}"
  loop: "{{ _test_example_com_sample_spec.objects | default([]) }}"

- name: Read under the old names
  when: old_names is defined
  block:
    - k8s_facts: {kind: Namespace, name: "{{ meta.namespace }}"}
      register: bare
    - community.kubernetes.k8s_info: {kind: Namespace, name: "{{ ansible_operator_meta.namespace }}"}
      register: renamed
    - assert: {that: "bare.resources | length == 1 and bare.resources == renamed.resources"}

- name: Run a program
  shell: "{{ program }}"
  when: program is defined

- name: Refuse
  fail: {msg: "{{ refuse }}"}
  when: refuse is defined

- name: Come again
  requeue_after: {time: "{{ again }}"}
  when: again is defined
