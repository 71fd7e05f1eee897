"""One run: takes its request from the connection, which then becomes its output."""

from __future__ import annotations

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from typing import Protocol

import search_paths
from ansible.release import __version__

# The warm engine relies on private parts of Ansible, so it runs only where the tests have run.
WARM_VERSIONS = ("2.18.", "2.19.")


class Engine(Protocol):
    description: str

    def before_fork(self) -> None: ...

    def play(self, arguments: list[str], identity: str) -> int: ...


class Ordinary:
    """Starts ansible-playbook afresh."""

    def __init__(self, reason: str) -> None:
        self.description = f"ansible-core {__version__}, started afresh for each run: {reason}"

    def before_fork(self) -> None:
        pass

    def play(self, arguments: list[str], identity: str) -> int:
        start = "from ansible.cli.playbook import main; import sys; main(['ansible-playbook', *sys.argv[1:]])"
        # A child, because exec would drop the handler that ends the tasks if the worker dies.
        code = subprocess.call([sys.executable, "-c", start, *arguments])
        if code < 0:  # pass the signal on, for the operator to report
            if -code != signal.SIGKILL:
                signal.signal(-code, signal.SIG_DFL)
            signal.raise_signal(-code)
        return code


def choose_engine(home: str, want_warm: bool) -> Engine:
    if not want_warm:
        return Ordinary("the fast path is switched off")
    if not __version__.startswith(WARM_VERSIONS):
        return Ordinary(f"the fast path needs {' or '.join(v + 'x' for v in WARM_VERSIONS)}")
    try:
        from warm.engine import Warm

        return Warm(home)
    except Exception as error:
        return Ordinary(f"warming up failed with {error!r}")


def main(connection: socket.socket, engine: Engine) -> int:
    with connection, connection.makefile("rb") as stream:
        request = json.loads(stream.readline())
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(connection.fileno(), 1)
        os.dup2(connection.fileno(), 2)
    os.environ.update(request["environment"])
    os.chdir(request["directory"])
    tempfile.tempdir = None
    search_paths.set_roles_path(request["firstRoles"] or [], request["lastRoles"] or [])

    playbook = request["playbook"]
    # Collections beside a playbook outrank those that the warm engine has already imported.
    if os.path.isdir(os.path.join(os.path.dirname(playbook), "collections")):
        engine = Ordinary("the playbook has collections of its own")
    return engine.play([*shlex.split(request["userArguments"]), *request["arguments"], playbook], request["identity"])
