"""Runs the commonest tasks in the run's own process.

Ansible forks for each task, so that hosts proceed side by side. With one host, the fork only keeps
the task from changing what it was given, and copies do that at a fifth of the cost.
"""

from __future__ import annotations

import copy
import inspect
import multiprocessing
import os
from typing import Any

from ansible.executor.process.worker import WorkerProcess
from ansible.plugins import strategy

from warm import modules, versions

BUILT_IN = "assert debug fail include_role include_tasks include_vars set_fact"
ACTIONS = frozenset(
    [f"ansible.builtin.{name}" for name in BUILT_IN.split()]
    + [
        f"{collection}.{name}"
        for collection, names in modules.FAST_MODULES.items()
        if collection != "ansible.builtin"
        for name in names.split()
    ]
)


class CopiedOnRead(dict[str, Any]):
    """Templates get a copy of every variable, except through `vars`."""

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        return copy.deepcopy(value) if isinstance(value, dict | list) else value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default


class InProcess(multiprocessing.Process):
    """To a strategy, a process that has already ended."""

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__()
        self.given = given

    def start(self) -> None:
        given, self.given = self.given, {}
        variables = dict(given["task_vars"])
        variables["ansible_facts"] = dict(variables.get("ansible_facts", {}))
        if "vars" in variables:
            variables["vars"] = CopiedOnRead(variables["vars"])
        loader = given["loader"]
        parsed_files, directory = dict(loader._FILE_CACHE), os.getcwd()
        try:
            versions.execute_task(
                given["task"].copy(exclude_tasks=True), variables, given["play_context"].copy(), given
            )
        finally:
            loader._FILE_CACHE = parsed_files
            os.chdir(directory)


def is_simple(task: Any, variables: dict[str, Any]) -> bool:
    return (
        len(variables.get("ansible_play_hosts_all", ())) == 1
        and "{" not in task.action
        and task.resolved_action in ACTIONS
        and not (task.async_val or task.timeout or task.become or task.delegate_to)
    )


def install() -> None:
    signature = inspect.signature(WorkerProcess)

    def choose(*args: Any, **kwargs: Any) -> Any:
        given = dict(signature.bind(*args, **kwargs).arguments)
        return InProcess(given) if is_simple(given["task"], given["task_vars"]) else WorkerProcess(*args, **kwargs)

    strategy.WorkerProcess = choose
