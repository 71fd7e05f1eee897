"""Keeps hold of every descendant of a run, also those that start a session of their own."""

from __future__ import annotations

import contextlib
import ctypes
import glob
import os
import signal
import sys
from collections.abc import Container, Iterator

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def adopt_orphans() -> None:
    if prctl:
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_with_parent() -> None:
    """Makes a run end itself, and its descendants, if the worker dies."""
    signal.signal(signal.SIGUSR1, lambda *_: end_self())
    if prctl:
        prctl(PR_SET_PDEATHSIG, signal.SIGUSR1, 0, 0, 0)


def end_self() -> None:
    kill_children(spare=())
    kill_group(os.getpid())


def reap() -> Iterator[tuple[int, int]]:
    """Yields the ID and exit code of each child that has ended; a signal is a negative code."""
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            yield ended[0], os.waitstatus_to_exitcode(ended[1])


def children() -> Iterator[int]:
    """Reads every process's entry, so it first asks the kernel whether there is any child to find."""
    if sys.platform != "linux":
        return
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return
    for path in glob.iglob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(path.split("/")[2])


def kill_children(spare: Container[int]) -> None:
    """Ends all descendants of a process that adopts orphans: each death hands it the next generation."""
    while True:
        killed = []
        for pid in children():
            if pid not in spare:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
        if not killed:
            return
        for pid in killed:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def kill_group(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
