"""Runs ansible-playbook inside a process that has already loaded it."""

from __future__ import annotations

import gc
import os
import sys

from ansible import constants
from ansible.cli.playbook import PlaybookCLI
from ansible.release import __version__

from warm import actions, client, modules, preload, tasks, templates, waiting


class Warm:
    def __init__(self, home: str) -> None:
        imported_by_ansible = set(sys.modules)
        preload.plugins()
        self.discovery = client.Discovery(os.path.join(home, "discovery"))
        self.templates = templates.Cache(os.path.join(home, "templates"))
        loaded = modules.load()
        client.warm_up(self.discovery)
        actions.install(loaded)
        tasks.install()
        waiting.install()
        preload.finish(preloaded=set(sys.modules) - imported_by_ansible)
        self.description = f"ansible-core {__version__}, warm, with {len(loaded)} modules on the fast path"
        # The collector writes to each object that it visits, which would copy its page in every fork.
        gc.collect()
        gc.freeze()

    def before_fork(self) -> None:
        self.discovery.expire()

    def play(self, arguments: list[str], identity: str) -> int:
        constants.DEFAULT_LOCAL_TMP = os.environ["ANSIBLE_LOCAL_TEMP"]
        self.templates.scope = identity
        client.reset()
        # ansible-core 2.18 makes these on import. Shared, a killed run would leave one locked for all others.
        if locks := sys.modules.get("ansible.executor.action_write_locks"):
            locks.action_write_locks.update(
                {name: locks.multiprocessing_context.Lock() for name in locks.action_write_locks}
            )
        try:
            PlaybookCLI.cli_executor(["ansible-playbook", *arguments])
        except SystemExit as ending:
            return modules.exit_code(ending)
        return 0
