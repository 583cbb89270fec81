"""A match that is played a step at a time, and keeps every position."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.text import Text

from blitz_common import (
    CallOrderError,
    InputError,
    InputTypeError,
    PathLike,
    as_list,
    checked_seed,
    derive_small_seed,
    short_names,
    whole,
)
from blitz_env import Match, Rules
from blitz_env.internal import (
    GameSet,
    OneGame,
    Opponents,
    Playback,
    is_scored,
    scene_of,
    seat_names,
    table_text,
    to_line,
)
from blitz_env.internal.engine import Game, Phase

from .._advice.advise import BEST_PLAYER, MoveAdvice, rank_moves, with_opinion
from .._advice.opinion import Onlooker, whole_percents
from .._players.game import other_games
from .._players.load import load
from .._players.own_game import rules_for
from .view import legal_moves, view_of

YOU = 0
HINT_BUDGET = 40_000
_WAITING = {
    "you": "It is your move",
    "agent": "It is an agent's move",
    "deal": "The next round has not been dealt",
    None: "The match is over",
}


class Session:
    """A match in which you play seat 0, or watch `player` do so, against `opponents`.

    Those are one agent for all the other seats, or a list. Without `rules`, the agents' own game
    is played. Steps number the positions from 0, showdowns among them. Until your match is over,
    nothing here tells more than seat 0 may know.
    """

    made_for: dict[str, Rules]  # by name, the game of each agent that was made for another

    def __init__(
        self,
        opponents: Any = BEST_PLAYER,
        *,
        player: Any = None,
        rules: Rules | None = None,
        names: Sequence[str] | None = None,
        seed: int | None = None,
        record: PathLike | None = None,
    ) -> None:
        agents = as_list(opponents)
        rules = rules_for(agents if player is None else [player, *agents], rules)
        seed = checked_seed(seed)
        _check_seats(len(agents), rules.players)
        self._opponents = Opponents(agents if len(agents) > 1 else agents[0], rules, seed, load)
        own_seed = derive_small_seed(seed, "player")
        self._player = None if player is None else load(player, rules, own_seed)
        seated: list[Any] = [self._player, *self._opponents.seated[1:]]
        if names is None:
            first = "You" if self._player is None else self._player.name
            names = [first, *_opponent_names(agents, self._opponents, rules.players - 1)]
        games = OneGame(rules, seed=seed, record=record)
        games.seat(seated)
        self._begin(games, names, seed, YOU if player is None else None, None)
        self.made_for = other_games(filter(None, seated), rules)
        games.begin()
        self._arrive()

    @classmethod
    def from_match(cls, match: Match) -> "Session":
        """A match from `read_matches`, to study."""
        if not isinstance(match, Match):
            raise InputTypeError(
                f"Expected one match from read_matches, not {type(match).__name__}"
            )
        session, playback = cls.__new__(cls), Playback(match)
        session._begin(playback.set, seat_names(match.rules.players), 0, None, match)
        for action in playback:
            session._arrive()
            session._actions.append(action)
        session._actions.pop()
        session._closed = True
        return session

    def _begin(
        self, games: OneGame, names: Sequence[str], seed: int, you: int | None, source: Match | None
    ) -> None:
        self.rules, self._names = games.rules, list(names)
        self.made_for = {}
        if len(self._names) != self.rules.players:
            raise InputError(f"names must list {self.rules.players} seats, not {len(self._names)}")
        self._set, self._seed, self._you, self._source = games, seed, you, source
        self._positions: list[GameSet] = []
        self._actions: list[int | None] = []  # from each position but the last; None is a deal
        self._onlookers: list[tuple[Any, Onlooker]] = []  # an agent need not be hashable
        self._rankings: dict[tuple[int, int], list[MoveAdvice]] = {}  # by step and budget
        self._closed = False

    # Playing

    @property
    def step(self) -> int:
        """The number of the latest position."""
        return len(self._positions) - 1

    @property
    def waiting(self) -> str | None:
        """For "you", an "agent" or the next "deal". None once it is over, or you are out."""
        game = self._game(self.step)
        if self._closed:
            return None
        if is_scored(game):
            return "deal"
        return "you" if game["turn"] == self._you else "agent"

    def play(self, action: int) -> None:
        """Make your move."""
        self._require_waiting("you")
        (vetted,), _ = self._set.vet(self._set.rows, [action], strict=True)
        self._take_step(int(vetted))

    def advance(self) -> int | None:
        """Let one agent make one move, and return it; or deal the next round."""
        self._require_waiting("agent", "deal")
        games = self._set
        if self.waiting == "deal":
            action = None
        elif self._player and games.turns().item() == YOU:
            action = self._player.moves(games, games.rows).item()
        else:
            action = self._opponents.moves(games, games.rows).item()
        self._take_step(action)
        return action

    def close(self) -> None:
        """Play no further. With `record`, the match is saved as far as it got.

        If that fails, the error is raised and the match is kept: call this again.
        """
        self._closed = True
        self._set.finish(self._set.rows)

    def _require_waiting(self, *expected: str) -> None:
        if self.waiting not in expected:
            raise CallOrderError(_WAITING[self.waiting])

    def _take_step(self, action: int | None) -> None:
        if action is None:
            self._set.deal()
        else:
            self._set.play_one(action)
        self._actions.append(action)
        self._arrive()

    def _arrive(self) -> None:
        position = self._set.clone()
        position.seat([None] * self.rules.players)  # an onlooker must not get their memories
        self._positions.append(position)
        game = position.games[0]
        you_are_out = self._you is not None and not game["seats"][self._you]["lives"]
        if game["phase"] == Phase.OVER or you_are_out:
            self.close()

    # Looking

    def view(self, step: int | None = None, seat: int | None = YOU) -> dict[str, Any]:
        """The table at a step, by default the latest, as `seat` sees it. None sees all hands."""
        self._check_seat(seat)
        step = self._checked_step(step)
        return view_of(self._positions, self._actions, step, self._names, seat, self._you)

    def table(self) -> Text:
        """The latest table as seat 0 sees it, for a terminal."""
        scene = scene_of(self._game(self.step), [], self.rules, YOU, self._names)
        return table_text(scene.playing or scene.showdowns[-1])

    def round_starts(self) -> list[int]:
        """The step at which each round was dealt."""
        return [0, *(step for step, made in enumerate(self._actions, 1) if made is None)]

    def to_record(self) -> str:
        """The match as a line of a record file. While you play, only its finished rounds."""
        moves = [action for action in self._actions if action is not None]
        transcript = self._source or self._set.transcript(moves)
        # A round's deck would give its hidden cards away.
        hidden = self._is_secret() and self.waiting != "deal"
        deals = transcript.deals[: len(self.round_starts()) - hidden]
        if not deals:
            raise CallOrderError("There is no record yet: the first round is still in play")
        return to_line(dataclasses.replace(transcript, deals=deals))

    def _game(self, step: int) -> Game:
        return self._positions[step].games[0]

    def _is_secret(self) -> bool:
        return self._you is not None and not self._closed

    def _checked_step(self, step: int | None) -> int:
        return self.step if step is None else whole("step", step, 0, self.step)

    def _check_seat(self, seat: int | None) -> None:
        if seat is not None:
            whole("seat", seat, 0, self.rules.players - 1)
        if self._is_secret() and seat != self._you:
            raise CallOrderError("The other hands stay hidden until your match is over")

    # Asking

    def probabilities(self, agent: Any = BEST_PLAYER, step: int | None = None) -> dict[int, float]:
        """By legal action, how likely `agent` would be to play it in place of the seat to act."""
        step = self._checked_decision(step)
        chances = self._opinion(agent, step)
        return {action: float(chances[action]) for action in legal_moves(self._positions[step])}

    def percents(self, agent: Any = BEST_PLAYER, step: int | None = None) -> dict[int, int]:
        """The same in whole percents, which add up to 100."""
        step = self._checked_decision(step)
        percents = whole_percents(self._opinion(agent, step))
        return {action: percents[action] for action in legal_moves(self._positions[step])}

    def advise(
        self, agent: Any = BEST_PLAYER, step: int | None = None, *, budget: int = HINT_BUDGET
    ) -> list[MoveAdvice]:
        """A hint: what `blitz_agents.advise` says to the seat to act."""
        step = self._checked_decision(step)
        chances, key = self._opinion(agent, step), (step, whole("budget", budget, 1))
        if key not in self._rankings:  # the play-outs are the same whoever is asked
            self.made_for |= other_games([load(BEST_PLAYER)], self.rules)  # which plays them out
            self._rankings[key] = rank_moves(self._positions[step], budget, seed=step)
        return with_opinion(self._rankings[key], chances)

    def next_disagreement(
        self,
        agent: Any,
        step: int,
        seat: int | None = None,
        *,
        back: bool = False,
        within: int | None = None,
    ) -> int | None:
        """The nearest later or earlier step at which `agent` prefers another move than was made.

        Two moves that `advise` calls level are no disagreement. With `seat`, only its decisions
        count. With `within`, it looks only that many steps away.
        """
        self._check_seat(seat)
        step = self._checked_step(step)
        steps = range(step)[::-1] if back else range(step + 1, self.step)
        for each in steps if within is None else steps[: whole("within", within, 1)]:
            if seat in (None, self._game(each)["turn"]) and self._disagrees(agent, each):
                return each
        return None

    def _disagrees(self, agent: Any, step: int) -> bool:
        if (made := self._actions[step]) is None:
            return False
        chances = self._opinion(agent, step)
        if chances[made] == chances.max():
            return False
        level = {move.action for move in self.advise(agent, step) if move.level}
        return not level >= {made, int(chances.argmax())}

    def _checked_decision(self, step: int | None) -> int:
        step = self._checked_step(step)
        if is_scored(self._game(step)):
            raise InputError("Nobody has a move to make at a showdown")
        self._check_seat(int(self._game(step)["turn"]))
        return step

    def _opinion(self, agent: Any, step: int) -> np.ndarray:
        onlooker = next((made for given, made in self._onlookers if given == agent), None)
        if onlooker is None:
            loaded = load(agent, self.rules, derive_small_seed(self._seed, "onlooker"))
            self.made_for |= other_games([loaded], self.rules)
            onlooker = Onlooker(loaded, self._positions)
            self._onlookers.append((agent, onlooker))
        return onlooker.opinion(step)


def _check_seats(agents: int, players: int) -> None:
    if agents not in (1, players - 1):
        raise InputError(
            f"A table of {players} has room for {players - 1} besides you, and "
            f"{agents} agents are named. Name one for each seat, or one for all."
        )


def _opponent_names(given: Sequence[Any], opponents: Opponents, seats: int) -> list[str]:
    """Short and distinct. At a larger table the seat follows."""
    seated = zip(given, opponents.agents, strict=True)
    names = [name if isinstance(name, str) else agent.name for name, agent in seated]
    names = short_names(names) * (seats // len(given))
    return names if seats == 1 else [f"{name} {seat}" for seat, name in enumerate(names, 1)]
