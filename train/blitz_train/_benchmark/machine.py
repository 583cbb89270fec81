"""The hardware and the versions that a run had."""

import contextlib
import importlib.metadata
import platform
import re
from pathlib import Path

import loky

import blitz_env
from blitz_common.models import Model

_LIBRARIES = ("numpy", "numba", "torch", "gymnasium", "stable-baselines3", "sb3-contrib", "ray")


class Machine(Model):
    processor: str
    cores: int
    system: str
    versions: dict[str, str]


def describe_machine() -> Machine:
    versions = {"blitz": blitz_env.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    system = f"{platform.system()} {platform.machine()}"
    return Machine(processor=_processor(), cores=loky.cpu_count(), system=system, versions=versions)


def _processor() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()
