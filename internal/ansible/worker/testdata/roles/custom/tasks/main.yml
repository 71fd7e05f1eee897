- stat: {path: /}
  register: own_module
- fail:
  register: own_action
- assert:
    that:
      - own_module.mine
      - own_action.mine
      - "'a' | b64encode == 'mine'"
      - meta.name == 'first'
