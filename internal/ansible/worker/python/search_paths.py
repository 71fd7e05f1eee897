"""Adds the operator's plugins, and the names that old roles use, to Ansible's search paths."""

from __future__ import annotations

import os
import sys

from ansible import constants

OLD_MODULE_NAMES = {
    "k8s_status.py": "operator_sdk/util/plugins/modules/k8s_status.py",
    "k8s_facts.py": "kubernetes/core/plugins/modules/k8s_info.py",
}


def extend(home: str) -> None:
    """Appends to what the user configured, here and for any Ansible that we start."""
    library = os.path.join(home, "library")
    for paths, variable, addition in (
        (constants.DEFAULT_MODULE_PATH, "ANSIBLE_LIBRARY", library),
        (constants.DEFAULT_CALLBACK_PLUGIN_PATH, "ANSIBLE_CALLBACK_PLUGINS", os.path.join(home, "callback")),
        (constants.COLLECTIONS_PATHS, "ANSIBLE_COLLECTIONS_PATH", os.path.join(home, "collections")),
    ):
        paths.append(addition)
        os.environ[variable] = os.pathsep.join(paths)

    os.mkdir(library)
    for name, target in OLD_MODULE_NAMES.items():
        for root in (*constants.COLLECTIONS_PATHS, *sys.path):
            path = os.path.join(root.removesuffix("/ansible_collections"), "ansible_collections", target)
            if os.path.exists(path):
                os.symlink(path, os.path.join(library, name))
                break


def set_roles_path(first: list[str], last: list[str]) -> None:
    constants.DEFAULT_ROLES_PATH[:] = [*first, *constants.DEFAULT_ROLES_PATH, *last]
    os.environ["ANSIBLE_ROLES_PATH"] = os.pathsep.join(constants.DEFAULT_ROLES_PATH)
