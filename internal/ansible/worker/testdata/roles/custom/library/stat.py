#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

AnsibleModule({"path": {}}).exit_json(mine=True)
