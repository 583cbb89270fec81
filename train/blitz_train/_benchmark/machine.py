"""The hardware and the versions that a run had."""

import contextlib
import importlib.metadata
import platform
import re
from pathlib import Path
from typing import Any

import loky

import blitz_env

_LIBRARIES = ("numpy", "numba", "torch", "gymnasium", "stable-baselines3", "sb3-contrib", "ray")


def describe_machine() -> dict[str, Any]:
    versions = {"blitz": blitz_env.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return {
        "processor": _processor(),
        "cores": loky.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": versions,
    }


def _processor() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()
