"""Decides which module calls take the fast path.

Only the packing and the start of a module are replaced. Ansible's own code still prepares the
arguments and reads the result.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from typing import Any

from ansible import constants
from ansible.executor import module_common
from ansible.plugins.action import ActionBase

from warm import modules, versions

# Variables that an interpreter or a library reads only as it starts.
READ_AT_START = re.compile(r"PYTHON|LD_|LC_|LANG|TZ$|OPENSSL_|ENABLE_TURBO_MODE$")


def is_plainly_local(action: Any) -> bool:
    connection = action._connection
    return (
        connection.ansible_name == "ansible.builtin.local"
        and not connection.become
        and not action._task.async_val
        and not constants.DEFAULT_KEEP_REMOTE_FILES
    )


def uses_our_python(action: Any, task_vars: dict[str, Any]) -> bool:
    if action._task.delegate_to:
        task_vars = task_vars["ansible_delegated_vars"][action._task.delegate_to]
    interpreter = module_common._get_shebang("/usr/bin/python", task_vars, action._templar)[1]
    # The folder tells virtual environments apart, whose interpreters are links to one file.
    return bool(
        os.path.dirname(interpreter) == os.path.dirname(sys.executable)
        and os.path.samefile(interpreter, sys.executable)
    )


class FastCall:
    """Stands in for three of an action's methods while it runs one module."""

    def __init__(self, action: Any, module: modules.Module, environment: dict[str, str]) -> None:
        self.action, self.module, self.environment = action, module, environment
        self.arguments = b""
        self.overrides = {
            "_is_pipelining_enabled": lambda *_, **__: True,
            "_configure_module": self.configure,
            "_low_level_execute_command": self.execute,
        }

    def __enter__(self) -> None:
        vars(self.action).update(self.overrides)

    def __exit__(self, *_: object) -> None:
        for name in self.overrides:
            vars(self.action).pop(name, None)

    def configure(self, module_name: str, module_args: dict[str, Any], task_vars: dict[str, Any]) -> tuple[Any, ...]:
        try:
            self.arguments = versions.encode(module_args)
        except Exception:
            # The ordinary path meets the same fault, and has the words for it.
            self.__exit__()
            return tuple(self.action._configure_module(module_name, module_args, task_vars))
        return versions.configured(f"#!{sys.executable}", self.module.path)

    def execute(self, *_: object, **__: object) -> dict[str, Any]:
        directory = self.action._loader.get_basedir()
        return modules.execute(modules.Call(self.module, self.arguments, self.environment, directory))


def plan(action: Any, name: str, task_vars: dict[str, Any], loaded: dict[str, modules.Module]) -> FastCall | None:
    if not is_plainly_local(action):
        return None
    environment: dict[str, Any] = {}
    try:
        path = action._shared_loader_obj.module_loader.find_plugin(
            name, ".py", collection_list=action._task.collections
        )
        module = loaded.get(os.path.realpath(path))
        if module is None or not uses_our_python(action, task_vars):
            return None
        action._compute_environment_string(environment)
    except Exception:
        return None
    if any(READ_AT_START.match(key) or not key.isidentifier() for key in environment):
        return None
    return FastCall(action, module, {str(key): str(value) for key, value in environment.items()})


def install(loaded: dict[str, modules.Module]) -> None:
    execute_module = ActionBase._execute_module
    make_tmp_path = ActionBase._make_tmp_path
    remove_tmp_path = ActionBase._remove_tmp_path
    made_here: set[str] = set()

    def execute(
        self: Any,
        module_name: str | None = None,
        module_args: Any = None,
        tmp: Any = None,
        task_vars: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        call = plan(self, module_name or self._task.action, task_vars or {}, loaded)
        if call is None or args or kwargs.get("wrap_async"):
            return execute_module(self, module_name, module_args, tmp, task_vars, *args, **kwargs)
        with call:
            return execute_module(self, module_name, module_args, tmp, task_vars, **kwargs)

    # Ansible starts three shells to make and remove a folder, also on the local host.
    def make(self: Any, remote_user: str | None = None) -> Any:
        if not is_plainly_local(self):
            return make_tmp_path(self, remote_user)
        path = tempfile.mkdtemp(prefix="ansible-tmp-", dir=constants.DEFAULT_LOCAL_TMP) + "/"
        made_here.add(path)
        self._cleanup_remote_tmp = True
        self._connection._shell.tmpdir = path
        return path

    def remove(self: Any, tmp_path: str | None, force: bool = False) -> None:
        path = tmp_path or self._connection._shell.tmpdir
        if path not in made_here:
            remove_tmp_path(self, tmp_path, force)
        elif force or self._should_remove_tmp_path(path):
            shutil.rmtree(path, ignore_errors=True)
            self._connection._shell.tmpdir = None

    ActionBase._execute_module = execute
    ActionBase._make_tmp_path = make
    ActionBase._remove_tmp_path = remove
