"""A person in seat 0, against agents."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from rich.text import Text

from blitz_common import InputError, PathLike, UserError, checked_seed, derive_small_seed, printable
from blitz_env import Rules, action_name
from blitz_env.internal import (
    Commentary,
    GameSet,
    Opponents,
    ask,
    card_text,
    resolve_rules,
    scene_of,
    scene_text,
    show,
    sorted_hand,
)
from blitz_env.internal.engine import DRAW, FIRST_DISCARD, HAND, KNOCK, ROUND_ENDED, TAKE, Phase

from .._players.load import load
from .keys import is_terminal, keyboard

_YOU = 0
_ADVISER = "champion"
_LONGEST_NAME = 14
_HINT, _QUIT = "h", "q"
_MOVE_KEYS = {DRAW: "d", TAKE: "t", KNOCK: "k"}
_CARD_KEYS = [str(place + 1) for place in range(HAND + 1)]
_WORDS = {action_name(action): key for action, key in _MOVE_KEYS.items()}
_WORDS |= {"hint": _HINT, "quit": _QUIT} | {key: key for key in _CARD_KEYS}


class _LeftError(Exception):
    """The person quit, or their input ended."""


def play(
    opponents: Any = "champion",
    *,
    rules: Rules | None = None,
    seed: int | None = None,
    record: PathLike | None = None,
    **overrides: Any,
) -> None:
    """Play a match in the terminal, against one agent in every other seat or a list of them."""
    agents = opponents if isinstance(opponents, list | tuple) else [opponents]
    _HumanMatch(agents, resolve_rules(rules, overrides, play), seed, record).run()


class _HumanMatch:
    def __init__(
        self, agents: Sequence[Any], rules: Rules, seed: int | None, record: PathLike | None
    ) -> None:
        others = rules.players - 1
        if len(agents) not in (1, others):
            raise InputError(
                f"A table of {rules.players} has room for {others} besides you, and "
                f"{len(agents)} agents are named. Name one for each seat, or one for all."
            )
        self._seed = derive_small_seed(checked_seed(None)) if seed is None else checked_seed(seed)
        self._opponents = Opponents(agents if len(agents) > 1 else agents[0], rules, self._seed)
        seated = zip(agents, self._opponents.agents, strict=True)
        names = [given if isinstance(given, str) else agent.name for given, agent in seated]
        self._names = ["You", *_opponent_names(names * (others // len(agents)))]
        self._set = GameSet(1, rules, seed=self._seed, record=record)
        self._game, self._record = self._set.games[0], record
        self._commentary = Commentary(self._names, _YOU)
        self._keys: Iterator[str] = iter(())

    def run(self) -> None:
        try:
            with keyboard(_WORDS) as self._keys:
                show(_welcome(self._seed), end="\n\n")
                self._play_match()
        except (_LeftError, KeyboardInterrupt):
            show(Text("\nYou left the match."))
        finally:
            self._set.finish(self._set.rows)
        if self._record:
            show(Text(f"Recorded in {printable(str(self._record))}."))

    def _play_match(self) -> None:
        games, lives = self._set, self._game["seats"]["lives"]
        ended = bool(len(games.deal_first()))
        while True:
            while not ended:
                mine = self._game["turn"] == _YOU
                action = self._choose() if mine else self._opponents.moves(games, games.rows).item()
                self._commentary.add(self._game, action)
                ended = games.play_one(action) == ROUND_ENDED
            self._show_table()
            if not lives[_YOU]:
                place = np.count_nonzero(lives) + 1
                show(Text(f"You are out, in place {place} of {len(self._names)}.", "bold red"))
            if not lives[_YOU] or self._game["phase"] == Phase.OVER:
                return
            if is_terminal():
                self._ask(Text("Press any key for the next round.", "dim"))
            ended = bool(len(games.deal(games.rows)))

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
        return Text(action_name(action))

    @functools.cached_property
    def _adviser(self) -> Any:
        return load(_ADVISER, self._set.rules)

    def _hint(self, choices: dict[str, int]) -> Text:
        try:
            action = int(ask(self._adviser, self._set, self._set.rows)[0])
        except UserError as error:  # a hint is not worth losing the match for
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
        show(scene_text(scene_of(self._game, [], self._set.rules, _YOU, self._names)), end="\n\n")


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
