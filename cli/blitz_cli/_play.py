"""A person in seat 0, against agents."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rich.text import Text

import blitz_agents
from blitz_env import Rules
from blitz_env._cards import MOVE_NAMES
from blitz_env._checks import printable
from blitz_env._engine import kernels
from blitz_env._engine.cards import HAND
from blitz_env._engine.state import DRAW, FIRST_DISCARD, KNOCK, TAKE, Phase
from blitz_env._games import GameSet
from blitz_env._opponents import Opponents, ask
from blitz_env._render.commentary import Commentary
from blitz_env._render.scene import describe, sorted_hand
from blitz_env._render.text import card_text, scene_text, show
from blitz_env._rules import Options
from blitz_env._seeds import checked_seed, derive_small_seed

from ._keys import is_terminal, keyboard

_YOU = 0
_ADVISER = "champion"
_LONGEST_NAME = 14
_HINT, _QUIT = "h", "q"
_MOVE_KEYS = {DRAW: "d", TAKE: "t", KNOCK: "k"}
_CARD_KEYS = [str(place + 1) for place in range(HAND + 1)]
_WORDS = {MOVE_NAMES[action]: key for action, key in _MOVE_KEYS.items()}
_WORDS |= {"hint": _HINT, "quit": _QUIT} | {key: key for key in _CARD_KEYS}


class _LeftError(Exception):
    """The person quit, or their input ended."""


class HumanMatch:
    def __init__(
        self, agents: list[str], rules: Rules, seed: int | None, record: Path | None
    ) -> None:
        others = rules.players - 1
        if len(agents) not in (1, others):
            raise ValueError(
                f"A table of {rules.players} has room for {others} besides you, and "
                f"{len(agents)} agents are named. Name one for each seat, or one for all."
            )
        self._seed = derive_small_seed(checked_seed(None)) if seed is None else checked_seed(seed)
        self._opponents = Opponents(agents if len(agents) > 1 else agents[0], rules, self._seed)
        self._names = ["You", *_opponent_names(agents * (others // len(agents)))]
        self._set = GameSet(1, rules, Options(), self._seed, record)
        self._game, self._record = self._set.games[0], record
        self._commentary = Commentary(self._names, _YOU)
        self._keys: Iterator[str] = iter(())

    def run(self) -> None:
        self._set.prepare(None, None)
        try:
            with keyboard(_WORDS) as self._keys:
                show(_welcome(self._seed), end="\n\n")
                self._play_match()
        except (_LeftError, KeyboardInterrupt):
            show(Text("\nYou left the match."))
        finally:
            if self._set.recorder:
                self._set.recorder.finish(self._set.rows)
        if self._record:
            show(Text(f"Recorded in {printable(str(self._record))}."))

    def _play_match(self) -> None:
        while True:
            self._play_round()
            self._show_table()
            lives = self._game["seats"]["lives"]
            if not lives[_YOU]:
                place = np.count_nonzero(lives) + 1
                show(Text(f"You are out, in place {place} of {len(self._names)}.", "bold red"))
                return
            if not kernels.prepare_one(self._set.games):
                return
            if is_terminal():
                self._ask(Text("Press any key for the next round.", "dim"))

    def _play_round(self) -> None:
        games = self._set
        seat = kernels.deal_one(games.games)
        while seat != kernels.ROUND_ENDED:
            action = self._choose() if seat == _YOU else self._opponents.moves(games, games.rows)[0]
            self._commentary.add(self._game, int(action))
            if games.recorder:
                games.recorder.note(games.rows, np.array([action]))
            seat = kernels.play_one(games.games, int(action))

    def _choose(self) -> int:
        if self._game["phase"] == Phase.CHOOSE:
            self._show_table()
        else:
            self._commentary.flush()
        choices = self._choices()
        while (key := self._ask(self._menu(choices))) not in choices:
            if key == _HINT:
                show(self._hint(choices))
            else:
                show(Text(f"Press {', '.join([*choices, _HINT])} or {_QUIT}.", "yellow"))
        return choices[key]

    def _choices(self) -> dict[str, int]:
        """The legal actions, by their keys."""
        mask = self._set.observe(self._set.rows, self._set.turns())[1][0]
        discards = [FIRST_DISCARD + card for card in sorted_hand(self._game["seats"][_YOU]["hand"])]
        keys = _MOVE_KEYS | dict(zip(filter(mask.__getitem__, discards), _CARD_KEYS, strict=False))
        return {key: action for action, key in keys.items() if mask[action]}

    def _menu(self, choices: dict[str, int]) -> Text:
        labels = {key: self._label(action) for key, action in choices.items()}
        labels |= {_HINT: Text("hint"), _QUIT: Text("quit")}
        entries = [Text.assemble((key, "bold cyan"), " ", label) for key, label in labels.items()]
        title = "Discard:  " if self._game["phase"] == Phase.DISCARD else "Your move:  "
        return Text.assemble((title, "bold"), Text("   ").join(entries), "  >")

    def _label(self, action: int) -> Text:
        if action >= FIRST_DISCARD:
            return card_text(action - FIRST_DISCARD)
        if action == TAKE:
            return Text.assemble("take ", card_text(int(self._game["top"])))
        return Text(MOVE_NAMES[action])

    @functools.cached_property
    def _adviser(self) -> Any:
        return blitz_agents.load(_ADVISER, self._set.rules)

    def _hint(self, choices: dict[str, int]) -> Text:
        try:
            action = int(ask(self._adviser, self._set, self._set.rows)[0])
        except (ValueError, OSError) as error:  # a hint is not worth losing the match for
            return Text(f"No hint: {printable(str(error))}", "yellow")
        key = next(key for key, choice in choices.items() if choice == action)
        verb = "discard " if action >= FIRST_DISCARD else ""
        return Text.assemble(
            ("Hint: ", "bold green"),
            f"the {_ADVISER} would {verb}",
            self._label(action),
            f" ({key}).",
        )

    def _ask(self, prompt: Text) -> str:
        show(prompt, end=" ")
        key = next(self._keys, None)
        show(Text(key if key and key in _WORDS.values() else ""))
        if key is None or key == _QUIT:
            raise _LeftError
        return key

    def _show_table(self) -> None:
        self._commentary.flush()
        show(scene_text(describe(self._game, [], self._set.rules, _YOU, self._names)), end="\n\n")


def _opponent_names(agents: list[str]) -> list[str]:
    """Short and distinct: a long path keeps its end, and at a larger table the seat follows."""
    names = [printable(agent)[-_LONGEST_NAME:] for agent in agents]
    return names if len(names) == 1 else [f"{name} {seat}" for seat, name in enumerate(names, 1)]


def _welcome(seed: int) -> Text:
    return Text.assemble(
        ("Blitz", "bold"),
        f" · seed {seed}\n"
        "Collect one suit: an ace is 11, a picture 10, and 31 wins the round.\n"
        "A knock gives the others one last turn, and then the lowest hand loses a token.",
    )
