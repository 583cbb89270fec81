"""What a run or a benchmark is made from, so that going on never mixes two versions of it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents.internal import SB3_PREFIX, import_function, policy_file_of
from blitz_common import InputError
from blitz_common.origins import code_digests, file_digest, module_digests

from .folder import Digests, RunFolder
from .plan import Plan

MAIN = "__main__"


def record_origins(plan: Plan, folder: RunFolder) -> None:
    """Store digests of the user's code and files, or refuse to go on with changed ones."""
    texts = () if plan.algorithm.settings else texts_in(plan.options)
    record, now = (
        folder.read_record(),
        {text: found for text in texts if (found := digests_of(text))},
    )
    for name in plan.agents:
        folder.keep_copy(name)
        now[name] = dict(blitz_agents.load(folder.frozen(name), plan.rules).digests)
    now[plan.run.algo] = code_digests(plan.algorithm.train)
    if not (record.digests and folder.has_work()):
        record.replace(digests=now).write(folder.settings)
    elif changed := edited(record.digests, now):
        raise InputError(
            f"{changed} has changed since the run in {folder.path} began. Going on would mix two "
            "versions. Put it back as it was, or start a new run."
        )


def edited(before: Digests, now: Digests) -> str | None:
    """The first file or module that is not as it was, or is gone."""
    for text, parts in before.items():
        today = now.get(text, {})
        for name in parts | today:
            if parts.get(name) != today.get(name):
                return text if name == MAIN else name
    return None


def texts_in(settings: Any) -> Iterator[str]:
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, dict | list | tuple):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from texts_in(each)


def digests_of(text: str, *, with_data: bool = False) -> dict[str, str]:
    """Of the user's file or code that a setting's text names, if it names any."""
    if file := file_named(text):
        return {text: file_digest(file)}
    if module_named(text) == MAIN:
        return code_digests(import_function(text), with_data=with_data)
    return module_digests(module_named(text))


def module_named(text: str) -> str:
    """That of `my_module:function`, and none for other text."""
    return text.partition(":")[0] if text.count(":") == 1 else ""


def file_named(text: str) -> Path | None:
    with contextlib.suppress(OSError, ValueError):  # most text is no file's name
        return policy_file_of(text.removeprefix(SB3_PREFIX)) if text else None
    return None
