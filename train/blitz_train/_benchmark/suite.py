"""What a benchmark is to run."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any, Self

import pydantic

from blitz_agents.internal import LOWEST_TARGET, MAX_MATCHES, NEWEST_CHAMPION
from blitz_common import InputError, derive_small_seed
from blitz_common.models import Model, Range, Settings
from blitz_env import Rules
from blitz_env.internal.engine import MAX_PLAYERS

from .._algorithms import BUILT_IN
from .._runs.plan import MAX_STEPS

VERSION = 2
_MOST_ENTRIES = {"players": MAX_PLAYERS - 1, "seeds": 100, "against": 8}
_Matches = Annotated[int, Range(1, MAX_MATCHES)]


class Entry(Model):
    """One algorithm of a suite, with the defaults of its options filled in."""

    label: str
    algo: str
    device: str
    options: dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """One training run of a suite."""

    key: str  # its folder's name, which holds nothing that a user chose
    entry: Entry
    players: int
    seed: int


class Suite(Settings):
    """Its fields are the keys of a suite file."""

    version: int = VERSION
    steps: Annotated[int, Range(1, MAX_STEPS)] = 1_000_000
    players: tuple[Annotated[int, Range(2, MAX_PLAYERS)], ...] = (2,)
    seeds: tuple[Annotated[int, Range(0, 2**63 - 1)], ...] = (0, 1, 2, 3, 4)
    matches: _Matches = 4000
    cross_play_matches: _Matches = 1000
    lookahead_matches: Annotated[int, Range(0, 100_000)] = 0  # against each run; 0 for none
    curve_points: Annotated[int, Range(1, 1000)] = 10
    curve_matches: _Matches = 500
    deal_seed: Annotated[int, Range()] = 0
    against: tuple[str, ...] = ("champion", "threshold")  # the curves use the first
    champion: str = NEWEST_CHAMPION  # what that name means, which a folder keeps
    cfr_target: Annotated[float, Range(LOWEST_TARGET, 1)] = 0.001
    rules: dict[str, Any]  # all but the table size
    algorithms: tuple[Entry, ...] = ()

    @pydantic.field_validator("rules")
    @classmethod
    def _with_every_rule(cls, rules: dict[str, Any]) -> dict[str, Any]:
        every = dataclasses.asdict(Rules.from_dict(rules))
        return {name: value for name, value in every.items() if name != "players"}

    @pydantic.model_validator(mode="after")
    def _check_lists(self) -> Self:
        for name, most in _MOST_ENTRIES.items():
            values = getattr(self, name)
            if not 1 <= len(values) <= most or len(set(values)) < len(values):
                raise InputError(f"{name} must list 1 to {most} entries, each once")
        if self.lookahead_matches == 1:
            raise InputError("lookahead_matches must be 2 or more for an interval, or 0 for none")
        return self

    @property
    def scoring_seed(self) -> int:
        """Not one that an algorithm which evaluates itself would happen to use."""
        return derive_small_seed(self.deal_seed, "benchmark scores")

    @property
    def labels(self) -> list[str]:
        return [entry.label for entry in self.algorithms]

    def rules_for(self, players: int) -> Rules:
        return Rules.from_dict(self.rules | {"players": players})

    def versioned(self, agent: str) -> str:
        return self.champion if agent.strip().lower() == "champion" else agent

    def trials(self) -> list[Trial]:
        """Seed by seed, so that a change in the machine's load falls on all algorithms alike."""
        trials = []
        for seed in self.seeds:
            for players in self.players:
                for number, entry in enumerate(self.algorithms, 1):
                    kind = entry.algo if entry.algo in BUILT_IN else "own"
                    key = f"{number:02}-{kind}-{players}p-seed{seed}"
                    trials.append(Trial(key, entry, players, seed))
        return trials
