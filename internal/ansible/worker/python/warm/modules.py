"""Runs a module where its imports already are, in place of a new interpreter that unpacks them."""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import importlib
import io
import os
import signal
import sys
import tempfile
import types
from collections.abc import Iterator, Mapping
from typing import IO, Any, NoReturn

from ansible.plugins.loader import module_loader
from ansible.utils.display import Display

from warm import client, versions

# The tests compare each of these with its ordinary run. Add a module there before adding it here.
FAST_MODULES = {
    "ansible.builtin": "command copy file setup slurp stat tempfile",
    "kubernetes.core": "k8s k8s_cluster_info k8s_exec k8s_info k8s_json_patch k8s_log k8s_scale k8s_service",
    "operator_sdk.util": "k8s_event k8s_status osdk_metric requeue_after",
}


@dataclasses.dataclass(frozen=True)
class Module:
    name: str
    path: str
    code: types.CodeType
    # Ansible's own modules start programs and change the umask, so each call gets a process.
    # The others only talk to a server, and kubernetes.core is written to be called repeatedly in one.
    needs_process: bool


@dataclasses.dataclass(frozen=True)
class Call:
    module: Module
    arguments: bytes
    environment: Mapping[str, str]
    directory: str


def load() -> dict[str, Module]:
    """Imports the fast modules that are installed, and returns them by real path."""
    loaded = {}
    for collection, names in FAST_MODULES.items():
        builtin = collection == "ansible.builtin"
        package = "ansible" if builtin else f"ansible_collections.{collection}.plugins"
        for name in names.split():
            # A module that cannot be imported fails, in its own words, on the ordinary path.
            with contextlib.suppress(Exception):
                imported = importlib.import_module(f"{package}.modules.{name}")
                path = os.path.realpath(module_loader.find_plugin(f"{collection}.{name}", ".py"))
                with open(path, "rb") as source:
                    code = compile(source.read(), path, "exec", dont_inherit=True)
                loaded[path] = Module(imported.__name__, path, code, needs_process=builtin)
    return loaded


def exit_code(ending: SystemExit) -> int:
    if ending.code is None or isinstance(ending.code, int):
        return ending.code or 0
    print(ending.code, file=sys.stderr)
    return 1


def execute(call: Call) -> dict[str, Any]:
    """Returns what Ansible's connection would: the exit code and both outputs."""
    if call.module.needs_process:
        return execute_in_fork(call)
    with (
        Display()._lock,  # another thread may be printing the previous item of a loop
        contextlib.redirect_stdout(io.StringIO()) as stdout,
        contextlib.redirect_stderr(io.StringIO()) as stderr,
    ):
        return {"rc": call_main(call), "stdout": stdout.getvalue(), "stderr": stderr.getvalue()}


def execute_in_fork(call: Call) -> dict[str, Any]:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        pid = os.fork()
        if pid == 0:
            become_module(call, stdout, stderr)
        try:
            _, status = os.waitpid(pid, 0)
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
        result: dict[str, Any] = {"rc": os.waitstatus_to_exitcode(status)}
        for name, stream in (("stdout", stdout), ("stderr", stderr)):
            stream.seek(0)
            result[name] = stream.read().decode(errors="surrogateescape")
        return result


def become_module(call: Call, stdout: IO[bytes], stderr: IO[bytes]) -> NoReturn:
    code = 1
    try:
        atexit._clear()
        for number in (signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(stdout.fileno(), 1)
        os.dup2(stderr.fileno(), 2)
        sys.stdout = open(1, "w", buffering=1, encoding="utf-8")
        sys.stderr = open(2, "w", buffering=1, encoding="utf-8", errors="backslashreplace")
        code = call_main(call)
        atexit._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(code)


def call_main(call: Call) -> int:
    module = call.module
    scope = {"__name__": "__main__", "__file__": module.path, "__package__": module.name.rpartition(".")[0]}
    try:
        try:
            with surroundings(call), versions.module_side(call.arguments):
                exec(module.code, scope)
        except Exception as error:
            # The file module reports its failures from a hook of its own.
            sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as ending:
        return exit_code(ending)
    return 1


@contextlib.contextmanager
def surroundings(call: Call) -> Iterator[None]:
    """Gives a module the folder and environment of its task, and takes them back."""

    def set_environment(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        tempfile.tempdir = None
        client.reset()

    with contextlib.chdir(call.directory):
        environment = {**call.environment, "PWD": os.getcwd()}
        previous = {name: os.environ.get(name) for name in environment}
        set_environment(environment)
        try:
            yield
        finally:
            set_environment(previous)
