"""A suite as it is typed, checked before anything starts."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents.internal import check_solvable
from blitz_common import (
    InputError,
    PathLike,
    as_list,
    check_version,
    nearest,
    printable,
    reworded,
    unknown,
    user_path,
)
from blitz_env import Rules
from blitz_env.internal import RULE_NAMES

from .._algorithms import find_algorithm
from .._migrations.benchmarks import earlier_defaults
from .._runs.plan import make_plan, merge, read_toml, tidy_keys
from .measures import measure_for
from .store import Claim
from .suite import VERSION, Entry, Suite

MAX_ALGORITHMS, MAX_LABEL = 32, 100
_KEYS = (*Suite.model_fields, "game")
_NOT_PER_ALGORITHM = (*_KEYS, *RULE_NAMES, "seed", "episode", "exact", "eval_matches")
_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "suites").glob("*.toml"))}


def find_suite(name: PathLike) -> Path:
    text = os.fspath(name)
    if isinstance(name, str) and text.strip().lower() in _SHIPPED:
        return _SHIPPED[text.strip().lower()]
    path = user_path(text)
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no suite file at {path}")
    raise InputError(f"{unknown('suite', text, _SHIPPED)} A suite can also be a TOML file.")


def read_suite(
    source: PathLike | Mapping[str, Any], begun: Claim | None = None, added: Any = ()
) -> Suite:
    """Defaults, of opponents and of settings, are those that the folder has `begun` with."""
    given = source if isinstance(source, Mapping) else read_toml(find_suite(source))
    table = tidy_keys(given, "A suite")
    check_version("The suite", table.get("version", VERSION), VERSION)
    for key in table:
        if key not in _KEYS:
            misplaced = f"{key} is a house rule, and goes under [rules]"
            raise InputError(misplaced if key in RULE_NAMES else unknown("suite key", key, _KEYS))
    if not isinstance(table.get("seeds", []), list | tuple | range):
        raise InputError(f"seeds must be a list, like [0, 1, 2], not {table['seeds']!r}")

    defaults = earlier_defaults(table)
    table |= {"version": VERSION, "rules": _read_rules(table.pop("game", None), table)}
    entries = table.pop("algorithms", [])
    if isinstance(entries, list | tuple):
        entries = [*entries, *as_list(added)]
    defaults |= measure_for(Suite.parse(table)).defaults
    if begun:
        defaults = {"against": begun.suite.against, "champion": begun.suite.champion}
    suite = Suite.parse(defaults | table)
    if suite.lookahead_matches and "lookahead" not in measure_for(suite).columns:
        raise InputError("This suite is scored exactly, so it needs no lookahead_matches")
    for players in suite.players:
        for opponent in suite.against:
            blitz_agents.load(suite.versioned(opponent), suite.rules_for(players))
    return suite.replace(
        algorithms=_read_algorithms(entries, suite, begun.defaults if begun else {})
    )


def _read_rules(game: Any, table: dict[str, Any]) -> dict[str, Any]:
    house_rules = merge({"rules": table.get("rules", {})})["rules"]
    if "players" in house_rules:
        raise InputError("Table sizes go at the top of a suite, like players = [2, 4]")
    if game is not None:
        house_rules = dataclasses.asdict(Rules.named(game)) | house_rules
        check_solvable(Rules.from_dict(house_rules))
    return house_rules


def _read_algorithms(given: Any, suite: Suite, kept_settings: Mapping[str, Any]) -> list[Entry]:
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_ALGORITHMS:
        raise InputError(
            f"A suite needs a list of 1 to {MAX_ALGORITHMS} algorithms, like algorithms = "
            '["selfplay", "dmc"], or a table [[algorithms]] for each'
        )
    entries: dict[str, Entry] = {}
    for number, each in enumerate(given, 1):
        with reworded(f"Algorithm {number} of the suite: "):
            entry = _read_algorithm(each, suite, kept_settings)
        if entries.setdefault(entry.label, entry) is not entry:
            raise InputError(f"Two algorithms are called {entry.label!r}. Give each its own label.")
    return list(entries.values())


def _read_algorithm(given: Any, suite: Suite, kept_settings: Mapping[str, Any]) -> Entry:
    bare = isinstance(given, str) or callable(given)
    own = tidy_keys({"algo": given} if bare else given, "An algorithm that is not a name")
    if "algo" not in own:
        raise InputError(f'It needs a key like algo = "selfplay", and has only {list(own)}')
    if callable(own["algo"]):
        own["algo"] = _import_path(own["algo"])
    for key in own:
        if key in _NOT_PER_ALGORITHM:
            raise InputError(
                f"{key} is the same for all algorithms. A suite's own keys go above its tables."
            )
        if key != "label" and nearest(key, ["label"]):
            raise InputError(unknown("setting", key, ["label"]))
    label = own.pop("label", None)
    kept = {"options": kept_settings.get(find_algorithm(own["algo"]).name, {})}
    for players in suite.players:
        config = make_plan(kept, own, measure_for(suite).run_settings(players)).to_dict()
    label = config["algo"] if label is None else label
    if not isinstance(label, str) or not 1 <= len(text := printable(label).strip()) <= MAX_LABEL:
        raise InputError(f"A label is text of 1 to {MAX_LABEL} characters, not {label!r}")
    return Entry.parse(config | {"label": text})


def _import_path(function: Any) -> str:
    name = getattr(function, "__qualname__", "")
    if not name.isidentifier():
        raise InputError(f"{function!r} must be a function at the top level of its module")
    return f"{function.__module__}:{name}"
