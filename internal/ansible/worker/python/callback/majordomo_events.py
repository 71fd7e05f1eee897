"""Tells the operator what a play does. Each event follows its own text in the output."""

from __future__ import annotations

import inspect
import json
import os
import sys
from typing import Any

from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.callback import CallbackBase

REQUEUE_ACTIONS = ("requeue_after", "operator_sdk.util.requeue_after")
HIDDEN = "the output is hidden by no_log"


def unpack(result: Any) -> tuple[Any, Any]:
    """Returns a result's task and data, whose attributes became public in ansible-core 2.19."""
    if hasattr(result, "task"):
        return result.task, result.result
    return result._task, result._result


def failure_message(data: Any) -> str:
    if "censored" in data:
        return HIDDEN
    items = [item for item in data.get("results") or [] if hasattr(item, "get") and item.get("failed")]
    return "; ".join([str(data.get("msg") or "unknown playbook failure"), *map(failure_message, items)])


def end_play() -> None:
    """Callbacks are not handed the queue manager that calls them."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), TaskQueueManager):
        frame = frame.f_back
    if frame:
        frame.f_locals["self"].terminate()


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "majordomo_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken away, so that a playbook which a task starts does not report as if it were this one.
        self.mark = os.environ.pop("MAJORDOMO_EVENT_MARK", "")
        self.output = sys.stdout
        self.disabled = not self.mark

    def emit(self, event: str, task: Any = None, **fields: object) -> None:
        if task:
            fields.update(task=task.get_name(), action=task.action, path=task.get_path())
        self._display.display(self.mark + json.dumps({"event": event, **fields}), screen_only=True)
        self.output.flush()

    def emit_failure(self, event: str, task: Any, data: Any, ignored: object) -> None:
        self.emit(event, task, message=failure_message(data), ignored=bool(ignored), hidden="censored" in data)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.emit("playbook_on_play_start")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self.emit("playbook_on_task_start", task)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.emit("playbook_on_task_start", task)

    def v2_runner_on_ok(self, result: Any) -> None:
        task, data = unpack(result)
        items = (data, *data.get("results", [])) if task.action in REQUEUE_ACTIONS else ()
        period = next((item["period"] for item in items if "period" in item), None)
        period_hidden = period is None and any("censored" in item for item in items)
        self.emit("runner_on_ok", task, period=period, periodHidden=period_hidden)
        if period is not None or period_hidden:
            end_play()

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.emit("runner_on_skipped", unpack(result)[0])

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        task, data = unpack(result)
        self.emit_failure("runner_on_failed", task, data, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        task, data = unpack(result)
        self.emit_failure("runner_on_unreachable", task, data, task.ignore_unreachable)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self.emit("playbook_on_stats", hosts={host: stats.summarize(host) for host in stats.processed})
