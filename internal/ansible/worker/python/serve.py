"""The worker: forks one process for each connection to its socket, and ends it on hang-up.

The worker never reads a request, so nothing of one run is in the memory of the next.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

import processes
import run
import search_paths


def report(**event: object) -> bytes:
    return f"{os.environ['MAJORDOMO_EVENT_MARK']}{json.dumps(event)}\n".encode()


class Server:
    def __init__(self, path: str, engine: run.Engine) -> None:
        self.engine = engine
        self.runs: dict[int, socket.socket] = {}
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(path)
        self.listener.listen(socket.SOMAXCONN)
        self.wake_read, self.wake_write = os.pipe()
        os.set_blocking(self.wake_write, False)
        signal.set_wakeup_fd(self.wake_write, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.poller = select.poll()
        self.handlers: dict[int, Callable[[], None]] = {
            self.listener.fileno(): self.accept,
            self.wake_read: self.reap,
            sys.stdin.fileno(): self.stop,
        }
        for descriptor in self.handlers:
            self.poller.register(descriptor, select.POLLIN)

    def serve(self) -> NoReturn:
        while True:
            # One at a time: a handler may close a descriptor that the next one reuses.
            descriptor, _ = self.poller.poll()[0]
            self.handlers.get(descriptor, lambda: self.hang_up(descriptor))()  # noqa: B023

    def accept(self) -> None:
        connection, _ = self.listener.accept()
        self.engine.before_fork()
        pid = os.fork()
        if pid == 0:
            self.become_run(connection)
        self.runs[pid] = connection
        self.poller.register(connection, select.POLLHUP)

    def become_run(self, connection: socket.socket) -> NoReturn:
        code = 250
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for other in (self.listener, *self.runs.values()):
                other.close()
            os.close(self.wake_read)
            os.close(self.wake_write)
            os.setsid()
            processes.adopt_orphans()
            processes.end_with_parent()
            result = run.main(connection, self.engine)
            processes.kill_children(spare=())
            code = result
        except BaseException:
            traceback.print_exc()
        finally:
            with contextlib.suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(code)

    def hang_up(self, descriptor: int) -> None:
        self.poller.unregister(descriptor)
        for pid, connection in self.runs.items():
            if connection.fileno() == descriptor:
                os.kill(pid, signal.SIGKILL)

    def reap(self) -> None:
        os.read(self.wake_read, 4096)
        for pid, code in processes.reap():
            connection = self.runs.pop(pid, None)
            if connection is None:
                continue
            # A run adopts its own orphans, and ends them before it succeeds. Only a dead run's are ours.
            if code != 0:
                processes.kill_children(spare=self.runs)
            processes.kill_group(pid)
            with contextlib.suppress(KeyError):
                self.poller.unregister(connection)
            with connection, contextlib.suppress(OSError):
                connection.sendall(report(event="exited", code=code))
                connection.shutdown(socket.SHUT_RDWR)

    def stop(self) -> NoReturn:
        for pid in self.runs:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            processes.kill_group(pid)
        processes.kill_children(spare=())
        os._exit(0)


def main() -> NoReturn:
    home = os.path.dirname(os.path.abspath(__file__))
    search_paths.extend(home)
    engine = run.choose_engine(home, want_warm=sys.argv[2] == "warm")
    # Roles' own plugins must not import the worker's modules by accident.
    sys.path.remove(home)
    processes.adopt_orphans()
    server = Server(sys.argv[1], engine)
    os.write(sys.stdout.fileno(), report(event="ready", message=engine.description))
    server.serve()


if __name__ == "__main__":
    main()
