"""What a benchmark is to run: a suite as it is typed, checked before anything starts."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents.internal import (
    LOWEST_TARGET,
    MAX_MATCHES,
    check_solvable,
    is_solvable,
    policy_file_of,
)
from blitz_common import (
    InputError,
    PathLike,
    UserError,
    check_version,
    derive_small_seed,
    nearest,
    printable,
    reworded,
    unknown,
    user_path,
)
from blitz_env import Rules
from blitz_env.internal import RULE_NAMES
from blitz_env.internal.engine import MAX_PLAYERS

from .._algorithms import BUILT_IN
from .._algorithms.settings import make_settings, setting, setting_names
from .._runs.plan import MAX_STEPS, make_plan, merge, read_toml, tidy_keys

BEST_RESPONSE = "best response"  # on a small game, the one opponent that runs are scored against
MAX_ALGORITHMS, MAX_SEEDS, MAX_OPPONENTS, MAX_LABEL = 32, 100, 8, 100
_VERSION = 2
_NEW_KEYS = ("game", "against", "cfr_target")  # without these or a version, a suite is version 1
_YARDSTICKS = {1: ("threshold", "greedy"), 2: ("champion", "threshold")}  # by version
_BASELINES = ("champion", "threshold", "greedy", "random")
_SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "suites").glob("*.toml"))}


@dataclass(frozen=True)
class Shared:
    """The settings that all algorithms get alike."""

    version: int = setting(1, 1, _VERSION)
    steps: int = setting(1_000_000, 1, MAX_STEPS)
    players: tuple[int, ...] = setting((2,), 2, MAX_PLAYERS)
    seeds: tuple[int, ...] = setting((0, 1, 2, 3, 4), 0, 2**63 - 1)
    matches: int = setting(4000, 1, MAX_MATCHES)
    cross_play_matches: int = setting(1000, 1, MAX_MATCHES)
    curve_points: int = setting(10, 1, 1000)
    curve_matches: int = setting(500, 1, MAX_MATCHES)
    deal_seed: int = setting(0)
    against: tuple[str, ...] = _YARDSTICKS[1]  # the curves use the first
    cfr_target: float = setting(0.001, LOWEST_TARGET, 1)


_NOT_PER_ALGORITHM = (
    *setting_names(Shared), *RULE_NAMES, "rules", "game", "seed", "episode", "exact", "eval_matches"
)  # fmt: skip


@dataclass(frozen=True)
class Trial:
    """One training run of a suite."""

    key: str  # its folder's name, which holds nothing that a user chose
    label: str
    players: int
    seed: int
    config: dict[str, Any]


@dataclass(frozen=True)
class Suite:
    shared: Shared
    rules: Rules  # but for the table size
    algorithms: dict[str, dict[str, Any]]  # by label: algo, device and options, defaults filled in

    @property
    def scoring_seed(self) -> int:
        """Not one that an algorithm which evaluates itself would happen to use."""
        return derive_small_seed(self.shared.deal_seed, "benchmark scores")

    @property
    def exact(self) -> bool:
        return _is_exact(self.shared, self.rules)

    @property
    def measure(self) -> str:
        """What a score is, and its name in a run's record."""
        return "exploitability" if self.exact else "win_rate"

    @property
    def opponents(self) -> tuple[str, ...]:
        return (BEST_RESPONSE,) if self.exact else self.shared.against

    def trained_against(self, label: str, opponent: str) -> bool:
        """Whether an algorithm's `opponents` setting names this one, in any spelling."""
        options = self.algorithms[label]["options"]
        named = options.get("opponents") if options.get("opponent_share", 1) else None
        met = named if isinstance(named, list) else [named]
        return _identity(opponent) in [_identity(each) for each in met if isinstance(each, str)]

    def rules_for(self, players: int) -> Rules:
        return dataclasses.replace(self.rules, players=players)

    def trials(self) -> list[Trial]:
        """Seed by seed, so that a change in the machine's load falls on all algorithms alike."""
        trials = []
        for seed in self.shared.seeds:
            for players in self.shared.players:
                for number, (label, own) in enumerate(self.algorithms.items(), 1):
                    kind = own["algo"] if own["algo"] in BUILT_IN else "own"
                    key = f"{number:02}-{kind}-{players}p-seed{seed}"
                    config = own | _common(self.shared, self.rules_for(players)) | {"seed": seed}
                    trials.append(Trial(key, label, players, seed, config))
        return trials

    def to_dict(self) -> dict[str, Any]:
        """Plain values, in the shape of a suite file."""
        rules = {name: getattr(self.rules, name) for name in RULE_NAMES if name != "players"}
        algorithms = [{"label": label, **own} for label, own in self.algorithms.items()]
        content = dataclasses.asdict(self.shared) | {"rules": rules, "algorithms": algorithms}
        return dict(json.loads(json.dumps(content)))


def _identity(agent: str) -> object:
    if file := policy_file_of(agent):
        return file.resolve()
    with contextlib.suppress(UserError):  # such as "self"
        return blitz_agents.load(agent).name
    return agent


def _is_exact(shared: Shared, rules: Rules) -> bool:
    return shared.players == (2,) and is_solvable(rules)


def _common(shared: Shared, rules: Rules) -> dict[str, Any]:
    exact = _is_exact(shared, rules)
    return {
        "rules": dataclasses.asdict(rules),
        "steps": shared.steps,
        "episode": "round" if exact else "match",
        "exact": exact,
        "against": "threshold" if exact else shared.against[0],
        "curve_points": shared.curve_points,
        "curve_matches": shared.curve_matches,
        "eval_matches": 0,
    }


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


def read_suite(source: PathLike | Mapping[str, Any]) -> Suite:
    given = source if isinstance(source, Mapping) else read_toml(find_suite(source))
    table = tidy_keys(given, "A suite")
    version = table.setdefault("version", _VERSION if table.keys() & _NEW_KEYS else 1)
    check_version("The suite", version, _VERSION)
    known = (*setting_names(Shared), "algorithms", "rules", "game")
    for key in table:
        if key in RULE_NAMES and key not in known:
            raise InputError(f"{key} is a house rule, and goes under [rules]")
        if key not in known:
            raise InputError(unknown("suite key", key, known))
    rules = _read_rules(table.pop("game", None), table.pop("rules", {}))
    entries = table.pop("algorithms", [])
    if "seeds" in table and not isinstance(table["seeds"], list | tuple | range):
        raise InputError(f"seeds must be a list, like [0, 1, 2], not {table['seeds']!r}")
    table = {key: list(each) if isinstance(each, range) else each for key, each in table.items()}
    shared = make_settings(Shared, table)
    if "against" not in table:
        against = _BASELINES if _is_exact(shared, rules) else _YARDSTICKS[version]
        shared = dataclasses.replace(shared, against=against)
    for name, values, most in (
        ("players", shared.players, MAX_PLAYERS - 1),
        ("seeds", shared.seeds, MAX_SEEDS),
        ("against", shared.against, MAX_OPPONENTS),
    ):
        if not 1 <= len(values) <= most or len(set(values)) < len(values):
            raise InputError(f"{name} must list 1 to {most} entries, each once")
    for players in shared.players:
        for opponent in shared.against:
            blitz_agents.load(opponent, dataclasses.replace(rules, players=players))
    if not isinstance(entries, list | tuple) or not 1 <= len(entries) <= MAX_ALGORITHMS:
        raise InputError(
            f"A suite needs a list of 1 to {MAX_ALGORITHMS} algorithms, like algorithms = "
            '["selfplay", "dmc"], or a table [[algorithms]] for each'
        )
    algorithms: dict[str, dict[str, Any]] = {}
    for number, entry in enumerate(entries, 1):
        with reworded(f"Algorithm {number} of the suite: "):
            label, own = _read_algorithm(entry, shared, rules)
        if label in algorithms:
            raise InputError(f"Two algorithms are called {label!r}. Give each its own label.")
        algorithms[label] = own
    return Suite(shared, rules, algorithms)


def _read_rules(game: Any, given: Any) -> Rules:
    house_rules = merge({"rules": given})["rules"]
    if "players" in house_rules:
        raise InputError("Table sizes go at the top of a suite, like players = [2, 4]")
    if game is None:
        return Rules.from_dict(house_rules)
    rules = Rules.from_dict(dataclasses.asdict(Rules.named(game)) | house_rules)
    check_solvable(rules)
    return rules


def _read_algorithm(entry: Any, shared: Shared, rules: Rules) -> tuple[str, dict[str, Any]]:
    bare = isinstance(entry, str) or callable(entry)
    own = tidy_keys({"algo": entry} if bare else entry, "An algorithm that is not a name")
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
    for players in shared.players:
        common = _common(shared, dataclasses.replace(rules, players=players))
        config = make_plan(own, common).to_dict()
    label = config["algo"] if label is None else label
    if not isinstance(label, str) or not 1 <= len(printable(label).strip()) <= MAX_LABEL:
        raise InputError(f"A label is text of 1 to {MAX_LABEL} characters, not {label!r}")
    return printable(label).strip(), {key: config[key] for key in ("algo", "device", "options")}


def _import_path(function: Any) -> str:
    name = getattr(function, "__qualname__", "")
    if not name.isidentifier():
        raise InputError(f"{function!r} must be a function at the top level of its module")
    return f"{function.__module__}:{name}"
