"""Everything that decides a run: as typed in a TOML file, and as stored beside the run."""

import dataclasses
import json
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator

import blitz_agents
from blitz_agents.internal import MAX_MATCHES, check_solvable
from blitz_common import InputError, PathLike, read_text, unknown
from blitz_common.models import Range, Settings
from blitz_env import Rules
from blitz_env.internal import RULE_NAMES, find_device, find_view, parse_device, present_device

from .._algorithms import Algorithm, find_algorithm
from .._algorithms.sb3.settings import is_self

DEFAULT_ALGORITHM = "selfplay"
MAX_STEPS = 10**13
_MAX_TOML_BYTES = 2**20


class RunSettings(Settings):
    """The settings that every algorithm has."""

    algo: str
    steps: Annotated[int, Range(1, MAX_STEPS)]
    seed: Annotated[int, Range()] = 0
    device: Annotated[str, BeforeValidator(lambda name: parse_device(name, "auto", "mps"))] = "cpu"
    episode: Literal["match", "round"] = "match"  # what the learner plays
    exact: bool = False  # the learning curve has the exact exploitability too
    against: str = "threshold"  # the learning curve's opponent
    curve_points: Annotated[int, Range(1, 1000)] = 12
    curve_matches: Annotated[int, Range(1, MAX_MATCHES)] = 2000
    eval_matches: Annotated[int, Range(0, MAX_MATCHES)] = 10_000  # against each baseline


@dataclass(frozen=True)
class Plan:
    run: RunSettings
    rules: Rules
    options: dict[str, Any]
    algorithm: Algorithm

    @property
    def critic_peeks(self) -> bool | None:
        return self.algorithm.critic_peeks(self.algorithm.parse(self.options))

    @property
    def view(self) -> str:
        """The full name of the view that a new run learns from. A starting policy keeps its own."""
        if start := self._built_in_options.get("start_from"):
            return blitz_agents.load(start, self.rules).reads.full_name
        return find_view(self._built_in_options.get("view", "compact")).full_name

    @property
    def agents(self) -> list[str]:
        """The names of all the agents that the run plays against or starts from."""
        options = self._built_in_options
        opponents = [name for name in options.get("opponents", ()) if not is_self(name)]
        return list(filter(None, [*opponents, options.get("start_from"), self.run.against]))

    @property
    def _built_in_options(self) -> dict[str, Any]:
        """What the options of a user's own algorithm mean is not known."""
        return self.options if self.algorithm.settings else {}

    def with_agents(self, rename: Callable[[str], str]) -> Self:
        names, options = {name: rename(name) for name in self.agents}, dict(self.options)
        if opponents := self._built_in_options.get("opponents"):
            options["opponents"] = [names.get(name, name) for name in opponents]
        if start := self._built_in_options.get("start_from"):
            options["start_from"] = names[start]
        run = self.run.replace(against=rename(self.run.against))
        return dataclasses.replace(self, run=run, options=options)

    def check(self) -> None:
        """Refuse what would fail once the run has begun, on whichever machine."""
        blitz_agents.load(self.run.against, self.rules)
        if self.run.exact:
            check_solvable(self.rules)
        if self.algorithm.check:
            self.algorithm.check(self.algorithm.parse(self.options), self.rules)

    def on_this_machine(self) -> Self:
        """With a device that is here, and that the algorithm can use."""
        device = present_device(self.run.device)
        if self.algorithm.games_on_gpu and device.startswith("cuda"):
            find_device(device)
        return dataclasses.replace(self, run=self.run.replace(device=device))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, in the shape of a config file."""
        tables = {"rules": dataclasses.asdict(self.rules), "options": self.options}
        try:
            return dict(json.loads(json.dumps(dict(self.run) | tables)))
        except TypeError as error:
            raise InputError(f"Options must be numbers, text, lists or tables: {error}") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path, _MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}{_toml_hint(text, error)}") from None


def _toml_hint(text: str, error: Exception) -> str:
    """Pasted text brings no-break spaces and curly quotes, which look like the right ones."""
    if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    if not (found := line[int(place[2]) - 1 :][:1]).isascii():
        return f". That is {unicodedata.name(found, ascii(found))}."
    if "\\" in line:
        return ". In double quotes a backslash starts an escape: put a path in 'single quotes'."
    return ""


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
    """A checked plan. Its device need not be on this machine."""
    plan = parse_plan(*configs)
    plan.check()
    return plan


def parse_plan(*configs: Mapping[str, Any]) -> Plan:
    """A built-in algorithm's settings may stand at the top or under `options`."""
    config = merge(*configs)
    rules, options = Rules.from_dict(config.pop("rules")), config.pop("options")
    algorithm = find_algorithm(config.get("algo", DEFAULT_ALGORITHM))
    own = list(algorithm.settings.model_fields) if algorithm.settings else []
    known = [*RunSettings.model_fields, *RULE_NAMES, *own, "rules", "options"]
    for key in config:
        if key not in known:
            hint = "" if own else " Your own algorithm's settings go under [options]."
            raise InputError(unknown("setting", key, known) + hint)
    if own:
        options = tidy_keys(options, "options") | {k: config.pop(k) for k in own if k in config}
    run = RunSettings.parse({"steps": algorithm.steps, **config, "algo": algorithm.name})
    return Plan(run, rules, dict(algorithm.parse(options)), algorithm)
