"""Keeps compiled Jinja templates, which Ansible otherwise compiles again in every task of every run.

An entry is code, found by a hash of its source. No variable's value is in it.
"""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
from typing import Any

from jinja2 import Environment, nodes

from warm import versions

MAX_BLOCKS = 16_384
BLOCK = 4096
MAX_SOURCE = 256 * 1024
SETTINGS = """
    block_start_string block_end_string variable_start_string variable_end_string comment_start_string
    comment_end_string line_statement_prefix line_comment_prefix trim_blocks lstrip_blocks newline_sequence
    keep_trailing_newline optimized is_async
""".split()


class Cache:
    def __init__(self, directory: str) -> None:
        os.mkdir(directory)
        self.directory = directory
        # Code depends on the filters in reach, and those depend on the role.
        self.scope = ""
        self.folded = False
        self.watch_folding()
        compile_source = Environment.compile

        def compile_once(environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
            if not isinstance(source, str) or len(source) > MAX_SOURCE:
                return compile_source(environment, source, *args, **kwargs)
            path = self.path(environment, source, args, kwargs, versions.lexer_options())
            with contextlib.suppress(OSError), open(path, "rb", buffering=0) as entry:
                return marshal.loads(entry.read())
            self.folded = False
            code = compile_source(environment, source, *args, **kwargs)
            if not self.folded:
                self.store(path, code)
            return code

        Environment.compile = compile_once

    def watch_folding(self) -> None:
        """Jinja evaluates `100 | random` while it compiles. Code that holds such a result is not kept."""
        as_const = nodes._FilterTestCommon.as_const

        def noting(node: Any, *args: Any, **kwargs: Any) -> Any:
            value = as_const(node, *args, **kwargs)
            self.folded = True
            return value

        nodes._FilterTestCommon.as_const = noting

    def path(self, environment: Any, source: str, *arguments: object) -> str:
        settings = [getattr(environment, name) for name in SETTINGS]
        finalize = getattr(environment.finalize, "__qualname__", None)
        context = (self.scope, type(environment), finalize, settings, list(environment.extensions), arguments)
        digest = hashlib.sha256(f"{context!r}\0{source}".encode(errors="surrogatepass"))
        return os.path.join(self.directory, digest.hexdigest())

    def store(self, path: str, code: Any) -> None:
        with contextlib.suppress(OSError, ValueError):
            data = marshal.dumps(code)
            # The ledger has a byte for each block in use, and all runs append to it.
            with open(os.path.join(self.directory, "ledger"), "ab") as ledger:
                if ledger.tell() >= MAX_BLOCKS:
                    return
                ledger.write(bytes(len(data) // BLOCK + 1))
            partial = f"{path}.{os.getpid()}"
            with open(partial, "wb") as entry:
                entry.write(data)
            os.replace(partial, path)
