# k8s_status goes by its bare, old name.
- name: status
  k8s_status: {api_version: test.example.com/v1, kind: Module, name: "{{ meta.name }}", namespace: "{{ ns }}", status: {phase: up}}
- {name: bad status, operator_sdk.util.k8s_status: {kind: ConfigMap, name: settings, namespace: "{{ ns }}", status: {a: b}}}
- name: event
  operator_sdk.util.k8s_event:
    name: seen
    namespace: "{{ ns }}"
    message: hello
    reason: Test
    involvedObject: {apiVersion: v1, kind: ConfigMap, name: settings, namespace: "{{ ns }}"}
- {name: bad event, operator_sdk.util.k8s_event: {name: seen}}
- {name: metric, operator_sdk.util.osdk_metric: {name: m, description: d, address: "{{ metrics }}", gauge: {set: 0}}}
- {name: bad metric, operator_sdk.util.osdk_metric: {name: m, description: d, address: "{{ metrics }}", counter: {add: 1}}}
- {name: bad requeue, operator_sdk.util.requeue_after: {time: soon}}
- {name: requeue, operator_sdk.util.requeue_after: {time: 1h}}
