"""One round as an OpenSpiel game. The last seat deals, and chance nodes choose every card."""

import dataclasses
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from blitz_common import IllegalActionError, InputError

from .._engine.cards import DECK, HAND, NO_CARD
from .._engine.state import ACTIONS, DRAW, FIRST_DISCARD, MAX_PLAYERS, Phase
from .._game.game_set import GameSet
from .._game.rig import Rig
from .._spec.cards import MOVE_NAMES, action_name, card_name
from .._spec.options import Options
from .._spec.rules import Rules, pack_cards, resolve_rules
from .._spec.views import CARDS

NAME = "python_blitz"
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_NONE: dict[str, Any] = {
    "three_of_a_kind": 0.0,
    "pack": "all",
}  # OpenSpiel's parameters have no None
_STANDARD = "standard"
_NAMES = [card_name(card) for card in range(DECK)]


def _parameters(rules: Rules) -> dict[str, Any]:
    fields = dataclasses.asdict(rules)
    return fields | {name: type(none)(fields[name] or none) for name, none in _NONE.items()}


_DEFAULTS = _parameters(Rules())


def _rules(parameters: dict[str, Any]) -> Rules:
    """Those of the named game, with every parameter that is not at its default."""
    game = parameters.get("game", _STANDARD)
    changed = {k: v for k, v in parameters.items() if k != "game" and v != _DEFAULTS[k]}
    return dataclasses.replace(Rules() if game == _STANDARD else Rules.named(game), **changed)


_GAME_TYPE = pyspiel.GameType(
    short_name=NAME,
    long_name="Python Blitz",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"game": _STANDARD, **_DEFAULTS},
)


def load_game(rules: Rules | None = None, **overrides: Any) -> "BlitzGame":
    """The game under these rules, as `pyspiel.load_game` gives it for their parameters."""
    return pyspiel.load_game(NAME, _parameters(resolve_rules(rules, overrides)))


class BlitzGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.rules = rules = _rules(params or {})
        self.pack = pack_cards(rules.pack)
        self.max_turns = rules.players * (rules.max_laps + 1) - 1  # last turns run past the limit
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=DECK,
            num_players=rules.players,
            min_utility=-rules.knocker_penalty * (1 - 1 / rules.players),
            max_utility=rules.knocker_penalty * (1 - 1 / rules.players),
            utility_sum=0.0,
            max_game_length=2 * self.max_turns,
        )
        super().__init__(_GAME_TYPE, info, params or {})

    def new_initial_state(self) -> "BlitzState":
        return BlitzState(self, Round(self.rules))

    def max_chance_nodes_in_history(self) -> int:
        return HAND * self.rules.players + 1 + self.max_turns

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if (
            params
            or not kind.public_info
            or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER
        ):
            raise InputError("Blitz has only a player's own observation and information state")
        return _Recall(self) if kind.perfect_recall else _Observer(self)


class Turn(NamedTuple):
    seat: int
    move: int
    drawn: int = NO_CARD
    discarded: int = NO_CARD


@dataclass(frozen=True, eq=False)
class Round:
    """A round so far. It never changes, so that clones of a state can share it."""

    rules: Rules
    dealt: tuple[int, ...] = ()  # each seat's hand from its lowest card up, then the first discard
    turns: tuple[Turn, ...] = ()
    player: int = _CHANCE
    legal: tuple[int, ...] = ()
    games: GameSet | None = None  # once all is dealt
    seen: np.ndarray | None = None  # in place of `games`, where only the player's view is known

    def __deepcopy__(self, memo: Any) -> "Round":
        return self

    def chances(self) -> list[tuple[int, float]]:
        if self.games:
            stock = sorted(self._stock())
            return [(card, 1 / len(stock)) for card in stock]
        # A hand comes in one order only, which spares the tree five copies of each.
        held = len(self.dealt) % HAND
        lowest = self.dealt[-1] if held else NO_CARD
        cards = [c for c in pack_cards(self.rules.pack) if c > lowest and c not in self.dealt]
        to_come = HAND - held if len(self.dealt) < HAND * self.rules.players else 1
        ways = (comb(above, to_come - 1) for above in reversed(range(len(cards))))
        return [(c, n / comb(len(cards), to_come)) for c, n in zip(cards, ways, strict=True) if n]

    def _stock(self) -> list[int]:
        assert self.games
        game = self.games.games[0]
        return game["stock"][: game["stock_size"]].tolist()

    def after(self, action: int) -> "Round":
        if self.player == _CHANCE:
            if action not in dict(self.chances()):
                raise IllegalActionError(f"Chance cannot give the card {action!r} now")
            return self._draw(action) if self.games else self._deal(action)
        if action not in self.legal:
            raise IllegalActionError(f"Action {action!r} is not one of {list(self.legal)}")
        if action >= FIRST_DISCARD:
            turns = *self.turns[:-1], self.turns[-1]._replace(discarded=action - FIRST_DISCARD)
        else:
            turns = *self.turns, Turn(self.player, action)
        if action == DRAW:
            return Round(self.rules, self.dealt, turns, games=self.games)
        assert self.games
        games = self.games.clone()
        games.play_one(action)
        return _waiting(games, self.dealt, turns)

    def _deal(self, card: int) -> "Round":
        dealt, players = (*self.dealt, card), self.rules.players
        if len(dealt) <= HAND * players:
            return Round(self.rules, dealt)
        deck = [dealt[HAND * seat + index] for index in range(HAND) for seat in range(players)]
        games = GameSet(1, self.rules, Options.of("round"), seed=0)
        games.start(rig=Rig((*deck, card), players - 1))
        return _waiting(games, dealt, ())

    def _draw(self, card: int) -> "Round":
        assert self.games
        games = self.games.clone()
        games.restack([card, *(other for other in self._stock() if other != card)])
        games.play_one(DRAW)
        return _waiting(games, self.dealt, (*self.turns[:-1], self.turns[-1]._replace(drawn=card)))

    def hand_dealt(self, seat: int) -> tuple[int, ...]:
        return self.dealt[HAND * seat : HAND * (seat + 1)]

    def first_discard(self) -> tuple[int, ...]:
        return self.dealt[HAND * self.rules.players :]

    def observation(self, seat: int) -> np.ndarray:
        """The `cards` view, which is all zeros during the deal."""
        if self.games:
            return self.games.observe_one(seat)[0]
        return np.zeros(CARDS.width(self.rules.players)) if self.seen is None else self.seen

    def in_words(self, seats: range) -> str:
        """All that these seats have seen, in order."""
        hands = (" ".join(_NAMES[card] for card in self.hand_dealt(seat)) for seat in seats)
        parts = [f"seat {seat} has {hand}" for seat, hand in zip(seats, hands, strict=True)]
        parts += [f"{_NAMES[card]} is turned up" for card in self.first_discard()]
        for seat, move, drawn, discarded in self.turns:
            shown = f" {_NAMES[drawn]}" if drawn != NO_CARD and seat in seats else ""
            let_go = "" if discarded == NO_CARD else f", discard {_NAMES[discarded]}"
            parts.append(f"{seat}: {MOVE_NAMES[move]}{shown}{let_go}")
        return "; ".join(parts)


def _waiting(games: GameSet, dealt: tuple[int, ...], turns: tuple[Turn, ...]) -> Round:
    if games.games["phase"][0] == Phase.OVER:
        return Round(games.rules, dealt, turns, _TERMINAL, games=games)
    player = int(games.games["turn"][0])
    legal = games.observe_one(player)[1].nonzero()[0].tolist()
    return Round(games.rules, dealt, turns, player, tuple(legal), games)


class BlitzState(pyspiel.State):
    def __init__(self, game: BlitzGame, so_far: Round) -> None:
        super().__init__(game)
        self.round = so_far

    def current_player(self) -> int:
        return self.round.player

    def is_terminal(self) -> bool:
        return self.round.player == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.round.chances()

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.round.legal)

    def _apply_action(self, action: int) -> None:
        self.round = self.round.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return card_name(action) if player == _CHANCE else action_name(action)

    def returns(self) -> list[float]:
        games, players = self.round.games, self.round.rules.players
        return games.games["seats"]["reward"][0, :players].tolist() if games else [0.0] * players

    def __str__(self) -> str:
        return self.round.in_words(range(self.round.rules.players))


class _Observer:
    """The `cards` view."""

    def __init__(self, game: BlitzGame) -> None:
        self.tensor = np.zeros(CARDS.width(game.rules.players), np.float32)
        self.dict = {
            name: self.tensor[place] for name, place in CARDS.layout(game.rules.players).items()
        }

    def set_from(self, state: BlitzState, player: int) -> None:
        self.tensor[:] = state.round.observation(player)

    def string_from(self, state: BlitzState, player: int) -> str:
        seen = state.round.observation(player)
        return " ".join(f"{place}:{seen[place]:g}" for place in seen.nonzero()[0])


class _Recall:
    """The information state: all that a seat has seen, in order. Only the pack has places."""

    def __init__(self, game: BlitzGame) -> None:
        self._pack, cards, turns = game.pack, len(game.pack), game.max_turns
        shapes = {
            "player": (game.rules.players,),
            "hand": (cards,),  # this one follows from the rest, and spares a network the work
            "dealt": (cards,),
            "first_discard": (cards,),
            "moves": (turns, len(MOVE_NAMES)),
            "drawn": (turns, cards),
            "discarded": (turns, cards),
        }
        stops = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(stops[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, stops[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: BlitzState, player: int) -> None:
        so_far, fields, place = state.round, self.dict, self._pack.index
        self.tensor.fill(0)
        fields["player"][player] = 1
        fields["hand"][:] = so_far.observation(player)[self._pack]  # the view starts with it
        fields["dealt"][list(map(place, so_far.hand_dealt(player)))] = 1
        fields["first_discard"][list(map(place, so_far.first_discard()))] = 1
        for number, turn in enumerate(so_far.turns):
            fields["moves"][number, turn.move] = 1
            if turn.seat == player and turn.drawn != NO_CARD:
                fields["drawn"][number, place(turn.drawn)] = 1
            if turn.discarded != NO_CARD:
                fields["discarded"][number, place(turn.discarded)] = 1

    def string_from(self, state: BlitzState, player: int) -> str:
        return state.round.in_words(range(player, player + 1))


pyspiel.register_game(_GAME_TYPE, BlitzGame)
