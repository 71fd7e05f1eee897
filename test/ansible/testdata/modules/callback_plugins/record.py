"""Writes each task's whole result to the file that RESULTS names, a line for each."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "record"

    def record(self, result, ignore_errors=False):
        data = self._dump_results(result._result, keep_invocation=True)
        with open(os.environ["RESULTS"], "a") as results:
            line = {"task": result._task.get_name(), "failed": bool(ignore_errors), "result": json.loads(data)}
            print(json.dumps(line), file=results)

    v2_runner_on_ok = v2_runner_on_failed = v2_runner_on_skipped = record
