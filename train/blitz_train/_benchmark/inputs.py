"""The user's own files, modules and functions that a suite names, and their way to a job."""

import functools
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from blitz_agents.internal import POLICY_FILES, SB3_PREFIX, import_function
from blitz_common import InputError
from blitz_common.jobs import Job
from blitz_common.origins import module_files

from .._runs.folder import Digests
from .._runs.origins import MAIN, digests_of, edited, file_named, module_named, texts_in
from .suite import Entry, Suite

COPIES = "blitz-agents/"  # where a cluster's jobs find the agents' files
_AGENT_SUFFIXES = {".zip", *(Path(name).suffix for name in POLICY_FILES)}


class Inputs:
    def __init__(self, suite: Suite, on_cluster: bool) -> None:
        self._on_cluster, texts = on_cluster, texts_of(suite.against, suite.algorithms)
        self.digests = _digests(texts)
        self._functions = {
            text: import_function(text) for text in texts if module_named(text) == MAIN
        }
        self._data: set[str] = set()  # files that are no agents, which a run may also write to
        self._copies: dict[str, str] = {}
        self.travelling: dict[str, Path] = {}
        for number, (text, digests) in enumerate(self.digests.items()):
            if not (file := file_named(text)):
                self.travelling |= module_files(digests) if on_cluster else {}
            elif text not in suite.against and file.suffix.lower() not in _AGENT_SUFFIXES:
                self._data.add(text)
            elif on_cluster:
                self.travelling[copy := f"{COPIES}{number}{file.suffix}"] = file
                self._copies[text] = SB3_PREFIX + copy if module_named(text) == "sb3" else copy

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
        setattr(sys.modules[MAIN], text.partition(":")[2], function)
    if name := edited(expected, _digests(expected)):
        raise InputError(f"{name} has changed since the benchmark began")
    return call()


def _digests(texts: Iterable[str]) -> Digests:
    return {text: found for text in texts if (found := digests_of(text, with_data=True))}


def texts_of(against: Iterable[str], entries: Iterable[Entry]) -> list[str]:
    """All that may name something of the user's."""
    settings = [*against, *([entry.algo, entry.options] for entry in entries)]
    return list(dict.fromkeys(texts_in(settings)))
