"""Everything that decides a run: as typed in a TOML file, and as stored beside the run."""

import dataclasses
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tomli

import blitz_agents
from blitz_agents.internal import MAX_MATCHES, check_solvable
from blitz_common import InputError, PathLike, open_text, require, unknown
from blitz_env import Rules
from blitz_env.internal import RULE_NAMES

from .._algorithms import Algorithm, find_algorithm
from .._algorithms.settings import make_settings, setting, setting_names

MAX_STEPS = 10**13
_MAX_TOML_CHARACTERS = 2**20


@dataclass(frozen=True)
class RunSettings:
    """The settings that every algorithm has."""

    algo: str = "selfplay"
    steps: int = setting(1, 1, MAX_STEPS)  # the default is the algorithm's
    seed: int = setting(0)
    device: str = "cpu"
    episode: str = setting("match", choices=("match", "round"))  # what the learner plays
    exact: bool = False  # the learning curve has the exact exploitability too
    against: str = "threshold"  # the learning curve's opponent
    curve_points: int = setting(12, 1, 1000)
    curve_matches: int = setting(2000, 1, MAX_MATCHES)
    eval_matches: int = setting(10_000, 0, MAX_MATCHES)  # against each baseline, at the end


RUN_KEYS = tuple(setting_names(RunSettings))


@dataclass(frozen=True)
class Plan:
    run: RunSettings
    rules: Rules
    options: dict[str, Any]
    algorithm: Algorithm

    def to_dict(self) -> dict[str, Any]:
        """Plain values, in the shape of a config file."""
        tables = {"rules": dataclasses.asdict(self.rules), "options": self.options}
        try:
            return dict(json.loads(json.dumps(dataclasses.asdict(self.run) | tables)))
        except TypeError as error:
            raise InputError(f"Options must be numbers, text, lists or tables: {error}") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        with open_text(path) as file:
            text = file.read(_MAX_TOML_CHARACTERS + 1)
        if len(text) > _MAX_TOML_CHARACTERS:
            raise InputError(f"{path} is larger than the 1 MiB that a settings file may be")
        return tomli.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8. Save it with that encoding.") from None
    except tomli.TOMLDecodeError as error:
        # Pasted text brings no-break spaces and curly quotes, which look like the right ones.
        found = error.doc[error.pos : error.pos + 1]
        hint = "" if found.isascii() else f". That is {unicodedata.name(found, ascii(found))}."
        if "\\" in error.doc.split("\n")[error.lineno - 1]:
            hint += (
                ". In double quotes a backslash starts an escape: put a path in 'single quotes'."
            )
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None


def tidy_keys(table: Any, name: str) -> dict[str, Any]:
    """A table's keys in lower case with underscores."""
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table, not {table!r}")
    tidy = {str(key).strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(tidy) < len(table):
        raise InputError(f"{name} has the same key twice, spelt in two ways")
    return tidy


def _tidy_rule(value: Any) -> Any:
    """TOML has no None, so "none" stands for it."""
    text = value.strip().lower() if isinstance(value, str) else value
    return None if text == "none" else text


def merge(*configs: Mapping[str, Any]) -> dict[str, Any]:
    """Configs as one, later ones winning, with every house rule moved into `rules`."""
    merged: dict[str, Any] = {"rules": {}, "options": {}}
    for config in configs:
        rest = tidy_keys(config, "The config")
        rules = tidy_keys(rest.pop("rules", {}), "rules")
        for name in RULE_NAMES:
            if name in rest and rules.setdefault(name, rest[name]) != rest.pop(name):
                raise InputError(f"{name} is set twice, to different values")
        merged["rules"] |= {name: _tidy_rule(value) for name, value in rules.items()}
        options = rest.pop("options", {})
        tidy_keys(options, "options")
        merged["options"] |= options
        merged |= rest
    return merged


def difference(old: Any, new: Any, name: str = "") -> str | None:
    """The first setting in which two configs differ, in words."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = (difference(old.get(key), new.get(key), key) for key in old | new)
        return next(filter(None, found), None)
    return None if old == new else f"{name} = {old!r}, not {new!r}"


def make_plan(*configs: Mapping[str, Any]) -> Plan:
    """A checked plan. A built-in algorithm's settings may stand at the top or under `options`."""
    config = merge(*configs)
    rules, options = Rules.from_dict(config.pop("rules")), config.pop("options")
    algorithm = find_algorithm(config.get("algo", RunSettings.algo))
    own = setting_names(algorithm.settings) if algorithm.settings else []
    for key in config:
        if key not in (*RUN_KEYS, *own):
            known = (*RUN_KEYS, *RULE_NAMES, *own, "rules", "options")
            hint = "" if own else " Your own algorithm's settings go under [options]."
            raise InputError(unknown("setting", key, known) + hint)
    if own:
        options = tidy_keys(options, "options") | {k: config.pop(k) for k in own if k in config}
    run = make_settings(RunSettings, {"steps": algorithm.steps, **config, "algo": algorithm.name})
    run = dataclasses.replace(run, device=_available_device(run.device))
    blitz_agents.load(run.against, rules)
    if run.exact:
        check_solvable(rules)
    return Plan(run, rules, algorithm.full_options(options, rules), algorithm)


def _available_device(name: str) -> str:
    name = name.strip().lower()
    if name == "cpu":
        return name
    torch = require("torch", "train")
    kinds = {"cuda": torch.cuda, "mps": torch.backends.mps}
    gpus = [kind for kind, backend in kinds.items() if backend.is_available()]
    if name == "auto":
        return [*gpus, "cpu"][0]
    present = ["cpu", *gpus, *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in present:
        raise InputError(f"There is no device {name!r} here. Use auto, or: {', '.join(present)}")
    return name
