"""What differs between versions: above all, how arguments and results are passed."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from ansible.executor import module_common, task_result
from ansible.executor.task_executor import TaskExecutor
from ansible.module_utils import basic
from ansible.module_utils.common import warnings

SERVICES = ("loader", "shared_loader_obj", "final_q", "variable_manager")


def forget_warnings() -> None:
    warnings._global_warnings.clear()
    warnings._global_deprecations.clear()


if hasattr(module_common, "_BuiltModule"):
    from ansible._internal._task import TaskContext
    from ansible._internal._templating._jinja_bits import _TemplateCompileContext
    from ansible.module_utils import _internal
    from ansible.module_utils._internal import _traceback
    from ansible.module_utils._internal._ansiballz import _loader
    from ansible.module_utils.common.json import Direction, get_module_decoder, get_module_encoder

    PROFILE = "legacy"
    IN_A_MODULE: list[tuple[object, str, object]] = [
        (_internal, "is_controller", False),
        (_internal, "get_controller_serialize_map", dict),
        (_internal, "import_controller_module", lambda _: None),
        (_traceback, "_is_traceback_enabled", _traceback._is_module_traceback_enabled),
    ]
    for direction in Direction:
        get_module_decoder(PROFILE, direction)

    def encode(arguments: dict[str, Any]) -> bytes:
        encoder = get_module_encoder(PROFILE, Direction.CONTROLLER_TO_MODULE)
        return json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, cls=encoder).encode()

    def configured(shebang: str, path: str) -> tuple[Any, ...]:
        built = module_common._BuiltModule(
            b_module_data=b"", module_style="new", shebang=shebang, serialization_profile=PROFILE
        )
        return built, path

    @contextlib.contextmanager
    def module_side(arguments: bytes) -> Iterator[None]:
        forget_warnings()
        basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = arguments, PROFILE
        _traceback._module_tracebacks_enabled_events = None
        on_controller = [(owner, name, getattr(owner, name)) for owner, name, _ in IN_A_MODULE]
        for setting in IN_A_MODULE:
            setattr(*setting)
        try:
            yield
        except Exception as error:
            _loader._handle_exception(error, PROFILE)
        finally:
            for setting in on_controller:
                setattr(*setting)

    def lexer_options() -> object:
        return getattr(_TemplateCompileContext.current(optional=True), "escape_backslashes", None)

    def execute_task(task: Any, variables: dict[str, Any], play_context: Any, given: dict[str, Any]) -> None:
        host, queue = given["host"], given["final_q"]
        with TaskContext(task):
            result = TaskExecutor(host, task, variables, play_context, *(given[name] for name in SERVICES)).run()
            queue.send_task_result(task_result._RawTaskResult(host, task, result, task.dump_attrs()))

else:
    from ansible.module_utils.common.json import AnsibleJSONEncoder

    def encode(arguments: dict[str, Any]) -> bytes:
        return json.dumps({"ANSIBLE_MODULE_ARGS": arguments}, cls=AnsibleJSONEncoder, vault_to_text=True).encode()

    def configured(shebang: str, path: str) -> tuple[Any, ...]:
        return "new", shebang, b"", path

    @contextlib.contextmanager
    def module_side(arguments: bytes) -> Iterator[None]:
        forget_warnings()
        basic._ANSIBLE_ARGS = arguments
        yield

    def lexer_options() -> object:
        return None

    def execute_task(task: Any, variables: dict[str, Any], play_context: Any, given: dict[str, Any]) -> None:
        host, queue = given["host"], given["final_q"]
        result = TaskExecutor(host, task, variables, play_context, None, *(given[name] for name in SERVICES)).run()
        queue.send_task_result(host.name, task._uuid, result, task_fields=task.dump_attrs())
