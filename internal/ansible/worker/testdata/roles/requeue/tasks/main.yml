- requeue_after: {time: "{{ time }}"}
  no_log: "{{ quiet | default(false) }}"
- fail: {msg: the play went on}
