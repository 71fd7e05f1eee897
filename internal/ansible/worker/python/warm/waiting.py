"""Wakes Ansible when a task's result arrives. It otherwise looks a thousand times a second."""

from __future__ import annotations

import collections
import threading
import time
import types
from typing import Any

from ansible import constants
from ansible.plugins import strategy

# How soon Ansible notices a task's process that died without a result.
LONGEST_WAIT = 0.1


def install() -> None:
    arrived = threading.Event()

    class Results(collections.deque[Any]):
        def append(self, result: Any) -> None:
            super().append(result)
            arrived.set()

    def sleep(seconds: float) -> None:
        if seconds != constants.DEFAULT_INTERNAL_POLL_INTERVAL:
            time.sleep(seconds)
        elif arrived.wait(LONGEST_WAIT):
            arrived.clear()

    strategy.deque = Results
    strategy.time = types.SimpleNamespace(**{**vars(time), "sleep": sleep})
