"""What a run is made from, so that resuming never mixes two versions of it."""

import os
from collections.abc import Iterator
from typing import Any

import blitz_agents
from blitz_agents.internal import policy_file_of
from blitz_common import InputError
from blitz_common.origins import code_digests, file_digest, module_digests

from .folder import RunFolder
from .plan import Plan


def record_origins(plan: Plan, folder: RunFolder) -> None:
    """Store digests of the user's code and files, or refuse to go on with changed ones."""
    record, now = folder.read_record(), _digests(plan, folder)
    if not (record.digests and folder.has_work()):
        record.replace(digests=now).write(folder.settings)
        return
    for name, parts in record.digests.items():
        for part, digest in parts.items():
            if now.get(name, {}).get(part) != digest:
                raise InputError(
                    f"{name} has changed since the run in {folder.path} began ({part} differs). "
                    "Going on would mix two versions. Put it back as it was, or start a new run."
                )


def _digests(plan: Plan, folder: RunFolder) -> dict[str, dict[str, str]]:
    found = {}
    for text in () if plan.algorithm.settings else texts_in(plan.options):
        if os.path.isfile(file := os.path.expanduser(text)):  # noqa: PTH111, PTH113  (any text)
            found[text] = {"its content": file_digest(file)}
        elif ":" in text:
            found[text] = module_digests(text.partition(":")[0])
    for name in plan.agents:
        folder.keep_copy(name)
        if copy := policy_file_of(frozen := folder.frozen(name)):
            found[name] = {"the run's copy": file_digest(copy)}
        else:
            found[name] = dict(blitz_agents.load(frozen, plan.rules).digests)
    found[plan.run.algo] = code_digests(plan.algorithm.train)
    return found


def texts_in(settings: Any) -> Iterator[str]:
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, dict | list | tuple):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from texts_in(each)
