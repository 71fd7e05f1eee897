"""Prepares the Kubernetes client, if one is installed, and lets runs share API discovery."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
import types
from typing import Any

from ansible import constants

# The client refreshes by itself when it misses a kind. This bounds how long it believes in one that is gone.
DISCOVERY_SECONDS = 30


class Discovery:
    """The client names its cache after the server's address, which holds a token that differs in each run."""

    def __init__(self, directory: str) -> None:
        os.mkdir(directory)
        self.directory = directory
        self.since = time.monotonic()

    def expire(self) -> None:
        if time.monotonic() - self.since > DISCOVERY_SECONDS:
            self.since = time.monotonic()
            for entry in os.scandir(self.directory):
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(entry)

    def share(self, dynamic_client: Any) -> None:
        initialize = dynamic_client.__init__

        def shared(client: Any, api: Any, cache_file: str | None = None, discoverer: Any = None) -> None:
            if cache_file is None and api.configuration.host == os.environ.get("MAJORDOMO_PROXY"):
                # Each discoverer stores its own classes.
                cache_file = os.path.join(self.directory, getattr(discoverer, "__module__", "default"))
            initialize(client, api, cache_file, discoverer)

        dynamic_client.__init__ = shared


def warm_up(discovery: Discovery) -> None:
    if dynamic := sys.modules.get("kubernetes.dynamic"):
        discovery.share(dynamic.DynamicClient)
        read_kubeconfig_as_json(sys.modules["kubernetes.config.kube_config"])


def read_kubeconfig_as_json(kube_config: Any) -> None:
    """The client parses the kubeconfig for each call, with PyYAML's slow parser. Ours is JSON."""
    yaml = kube_config.yaml

    def safe_load(stream: Any) -> Any:
        if getattr(stream, "name", None) == os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeconfig"):
            with contextlib.suppress(ValueError):
                return json.load(stream)
            stream.seek(0)
        return yaml.safe_load(stream)

    kube_config.yaml = types.SimpleNamespace(**{**vars(yaml), "safe_load": safe_load})


def reset() -> None:
    """The client reads KUBECONFIG once, on import, and remembers the last configuration that it loaded."""
    if module := sys.modules.get("kubernetes.client"):
        module.Configuration._default = None
    for name in ("kubernetes.config", "kubernetes.config.kube_config"):
        if module := sys.modules.get(name):
            vars(module)["KUBE_CONFIG_DEFAULT_LOCATION"] = os.environ.get("KUBECONFIG", "~/.kube/config")
