"""Loads the plugins that nearly every run needs, without changing which ones a run finds."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from ansible import cli
from ansible.cli.playbook import PlaybookCLI
from ansible.plugins import loader

ALL_OF = ("become", "callback", "connection", "shell")
PLUGINS = {
    "action": "normal assert command copy debug fail gather_facts include_vars set_fact shell template"
    " kubernetes.core.k8s kubernetes.core.k8s_info",
    "cache": "memory",
    "inventory": "host_list script auto yaml ini toml",
    "lookup": "dict env file first_found items template vars kubernetes.core.k8s",
    "strategy": "linear",
    "vars": "host_group_vars ansible.builtin.host_group_vars",
}

# What Ansible and the standard library import only once a run is under way.
LATE_IMPORTS = """
    ansible.executor.task_executor ansible.playbook.handler_task_include ansible.playbook.role_include
    encodings.idna multiprocessing.popen_fork multiprocessing.synchronize
"""


def plugins() -> None:
    loader.init_plugin_loader()
    # A second call would do nothing but warn.
    cli.init_plugin_loader = lambda *_: None
    for name in LATE_IMPORTS.split():
        importlib.import_module(name)
    for kind in ALL_OF:
        list(getattr(loader, f"{kind}_loader").all(class_only=True))
    for kind, names in PLUGINS.items():
        for name in names.split():
            # A plugin that cannot load says so in the run that uses it.
            with contextlib.suppress(Exception):
                getattr(loader, f"{kind}_loader").get(name, class_only=True)
    PlaybookCLI(["ansible-playbook"]).init_parser()  # compiles argparse's patterns
    for name in ("local", "ssh", "paramiko_ssh", "psrp", "winrm"):
        re.compile(f"^ansible_{name}_")
    loader.filter_loader.get("to_json")
    loader.test_loader.get("failed")


def finish(preloaded: set[str]) -> None:
    """Forgets where plugins were found, so that a role's own still outrank Ansible's. Their code stays."""
    for kind in (*ALL_OF, *PLUGINS, "module"):
        plugin_loader = getattr(loader, f"{kind}_loader")
        plugin_loader._plugin_path_cache.clear()
        plugin_loader._searched_paths.clear()
    loader.vars_loader._plugin_instance_cache.clear()
    add_directory = loader.PluginLoader.add_directory

    # A loader takes a module of the right name from sys.modules, whichever file that came from.
    def add_and_yield(plugin_loader: Any, directory: str, with_subdir: bool = False) -> None:
        add_directory(plugin_loader, directory, with_subdir)
        for path in Path(directory, plugin_loader.subdir if with_subdir else "").glob("*.py"):
            if (name := f"{plugin_loader.package}.{path.stem}") in preloaded:
                preloaded.remove(name)
                del sys.modules[name]

    loader.PluginLoader.add_directory = add_and_yield
