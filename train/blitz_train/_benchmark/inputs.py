"""The user's own files, modules and functions that a suite names, and their way to a job."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from blitz_agents.internal import POLICY_FILES, SB3_PREFIX, import_function, policy_file_of
from blitz_common import InputError
from blitz_common.jobs import Job
from blitz_common.origins import code_digests, file_digest, module_digests, module_files

from .suite import Entry, Suite

Digests = dict[str, dict[str, str]]  # by a text of the suite, and then by file or module
COPIES = "blitz-agents/"  # where a cluster's jobs find the agents' files
_MAIN = "__main__"
_AGENT_SUFFIXES = {".zip", *(Path(name).suffix for name in POLICY_FILES)}


class Inputs:
    def __init__(self, suite: Suite, on_cluster: bool) -> None:
        self._on_cluster, texts = on_cluster, texts_of(suite.against, suite.algorithms)
        self.digests = {text: found for text in texts if (found := _digests(text))}
        self._functions = {text: import_function(text) for text in texts if _module(text) == _MAIN}
        self._data: set[str] = set()  # files that are no agents, which a run may also write to
        self._copies: dict[str, str] = {}
        self.travelling: dict[str, Path] = {}
        for number, (text, digests) in enumerate(self.digests.items()):
            if not (file := _file(text)):
                self.travelling |= module_files(digests) if on_cluster else {}
            elif text not in suite.against and file.suffix.lower() not in _AGENT_SUFFIXES:
                self._data.add(text)
            elif on_cluster:
                self.travelling[copy := f"{COPIES}{number}{file.suffix}"] = file
                self._copies[text] = SB3_PREFIX + copy if _module(text) == "sb3" else copy

    def there(self, settings: Any) -> Any:
        """The settings, naming files as a job finds them."""
        if isinstance(settings, dict):
            return {key: self.there(each) for key, each in settings.items()}
        if isinstance(settings, list):
            return [self.there(each) for each in settings]
        return self._copies.get(settings, settings)

    def job(self, call: Callable[[], Any], texts: Iterable[str], gpus: int = 0) -> Job:
        """A job that uses what these texts name. A cluster has copies, which cannot be edited."""
        editable = () if self._on_cluster else self.digests.keys() - self._data - {*self._functions}
        expected = {text: self.digests[text] for text in texts if text in editable}
        return Job(functools.partial(_call_with, call, self._functions, expected), gpus)


def _call_with(call: Callable[[], Any], functions: dict[str, Any], expected: Digests) -> Any:
    for text, function in functions.items():
        setattr(sys.modules[_MAIN], text.partition(":")[2], function)
    if name := edited(expected, {text: _digests(text) for text in expected}):
        raise InputError(f"{name} has changed since the benchmark began")
    return call()


def edited(before: Digests, now: Digests) -> str | None:
    """The first file or module that is not as it was."""
    for text in filter(now.__contains__, before):
        for name in before[text] | now[text]:
            if before[text].get(name) != now[text].get(name):
                return text if name == _MAIN else name
    return None


def texts_of(against: Iterable[str], entries: Iterable[Entry]) -> list[str]:
    """All that may name something of the user's."""
    settings = [*against, *([entry.algo, entry.options] for entry in entries)]
    return list(dict.fromkeys(texts_in(settings)))


def texts_in(settings: Any) -> Iterator[str]:
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, dict | list):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from texts_in(each)


def _digests(text: str) -> dict[str, str]:
    if file := _file(text):
        return {text: file_digest(file)}
    if _module(text) == _MAIN:
        return code_digests(import_function(text), with_data=True)
    return module_digests(_module(text))


def _module(text: str) -> str:
    """That of `my_module:function`, and none for other text."""
    return text.partition(":")[0] if text.count(":") == 1 else ""


def _file(text: str) -> Path | None:
    with contextlib.suppress(OSError, ValueError):  # most text is no file's name
        return policy_file_of(text.removeprefix(SB3_PREFIX)) if text else None
    return None
