# Every module of the fast path, succeeding and failing. A task whose name starts with "bad" must fail.
- hosts: localhost
  ignore_errors: true
  vars:
    ns: "{{ meta.namespace }}"
    deployment: {api_version: apps/v1, kind: Deployment, name: app, namespace: "{{ ns }}"}
  module_defaults:
    kubernetes.core.k8s_scale: "{{ deployment }}"
    kubernetes.core.k8s_json_patch: "{{ deployment }}"
  tasks:
    - {name: create and change, kubernetes.core.k8s: {template: settings.yml.j2}, loop: [a, b], diff: true}
    - name: apply
      k8s:
        apply: true
        definition: |
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: app, namespace: {{ ns }}}
          spec:
            selector: {matchLabels: {app: a}}
            template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
    - {name: bad object, k8s: {kind: ConfigMap, name: Not_Valid, namespace: "{{ ns }}"}}
    - {name: bad kind, k8s: {api_version: v1, kind: Nothing, name: a}}
    - {name: bad option, k8s: {kind: ConfigMap, colour: red}}
    - {name: delete in check mode, k8s: {kind: ConfigMap, name: settings, namespace: "{{ ns }}", state: absent}, check_mode: true}
    - {name: read, k8s_info: {kind: ConfigMap, name: settings, namespace: "{{ ns }}"}, register: read, until: read.resources | length > 0}
    - {name: bad environment, k8s_info: {kind: Pod}, environment: {K8S_AUTH_KUBECONFIG: /absent}}
    - {name: scale, kubernetes.core.k8s_scale: {replicas: 2, wait: false}}
    - {name: bad scale, kubernetes.core.k8s_scale: {name: absent, replicas: 2}}
    - {name: patch, kubernetes.core.k8s_json_patch: {patch: [{op: replace, path: /spec/replicas, value: 3}]}}
    - {name: bad patch, kubernetes.core.k8s_json_patch: {patch: [{op: remove, path: /spec/absent}]}}
    - {name: expose, kubernetes.core.k8s_service: {name: app, namespace: "{{ ns }}", definition: {spec: {clusterIP: None}}, ports: [{port: 80}]}}
    - {name: bad service, kubernetes.core.k8s_service: {name: other, namespace: "{{ ns }}", ports: [{port: 0}]}}
    - {name: cluster, kubernetes.core.k8s_cluster_info: }
    - {name: bad cluster, kubernetes.core.k8s_cluster_info: {kubeconfig: /absent}}
    - {name: pod, k8s: {definition: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: "{{ ns }}"}, spec: {containers: [{name: a, image: a}]}}}}
    - {name: log, kubernetes.core.k8s_log: {name: a, namespace: "{{ ns }}"}}
    - {name: bad log, kubernetes.core.k8s_log: {name: absent, namespace: "{{ ns }}"}}
    - {name: bad exec, kubernetes.core.k8s_exec: {pod: absent, namespace: "{{ ns }}", command: "true"}}

    - {name: folder, tempfile: {state: directory}, register: folder}
    - {name: bad folder, tempfile: {path: /absent}}
    - {name: copy, copy: {content: "é\n", dest: "{{ folder.path }}/a", mode: "0640"}}
    - {name: bad copy, copy: {src: /absent, remote_src: true, dest: "{{ folder.path }}/b"}}
    - {name: render, template: {src: settings.yml.j2, dest: "{{ folder.path }}/d", mode: "0600"}, vars: {item: a, ns: fixed}}
    - {name: bad render, template: {src: absent.j2, dest: "{{ folder.path }}/d"}}
    - {name: link, file: {src: a, dest: "{{ folder.path }}/c", state: link}}
    - {name: bad file, file: {path: /absent, state: file}}
    - {name: stat, stat: {path: "{{ folder.path }}/a"}}
    - {name: bad stat, stat: {}}
    - {name: slurp, slurp: {src: "{{ folder.path }}/c"}}
    - {name: bad slurp, slurp: {src: /absent}}
    - {name: shell, shell: 'pwd; cat; echo "$GIVEN"; umask', args: {stdin: in}, environment: {GIVEN: "a 'b'"}}
    - {name: bad command, command: sh -c 'echo out; echo err >&2; exit 3'}
    - {name: facts, setup: {gather_subset: ["!all", "!min", user, distribution]}}
    - {name: bad facts, setup: {gather_subset: [absent]}}

    - {name: set, set_fact: {"{{ item }}": "{{ {'n': 1, 'text': read.resources[0].data.text} }}"}, loop: [one, two]}
    - {name: show, debug: {var: two}}
    - {name: bad variable, debug: {msg: "{{ absent }}"}}
    - {name: assertion, assert: {that: one.n == 1}}
    - {name: bad assertion, assert: {that: one.n == 2}}
    - {name: bad on purpose, fail: {msg: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns) | length }}"}}
    - {name: skipped, fail: , when: one.n == 2}
    - {name: hidden, debug: {var: one}, no_log: true}
    - {name: variables file, include_vars: {file: colours.yml, name: read_in}}
    - {name: bad variables file, include_vars: absent.yml}
    - {name: include, include_tasks: "{{ item }}", loop: "{{ ['util.yml'] if metrics is defined else [] }}"}
