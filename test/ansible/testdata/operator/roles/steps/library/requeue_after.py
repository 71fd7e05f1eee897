#!/usr/bin/python
# Answers as the module of operator_sdk.util does, which PyPI does not carry.
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"time": {}})
module.exit_json(period=module.params["time"])
