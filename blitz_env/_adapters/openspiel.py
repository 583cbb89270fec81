"""One round as an OpenSpiel game. The last seat deals, and chance nodes choose every card."""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyspiel

from blitz_common import IllegalActionError, InputError, derive_seed, whole

from .._engine.cards import DECK, HAND, NO_CARD
from .._engine.state import ACTIONS, MAX_PLAYERS
from .._spec.cards import MOVE_NAMES, action_name, card_name
from .._spec.rules import Rules, resolve_rules
from .._spec.views import CARDS
from .openspiel_guess import IMPOSSIBLE, guess_history
from .openspiel_round import CHANCE, TERMINAL, Engine, Round

NAME = "python_blitz"
_STANDARD = "standard"
_MOST_GUESSES = 100_000  # one in a thousand fits where another seat was dealt a 31
# OpenSpiel has no None, and fills in every parameter that is left out. These say "as in `game`".
_UNSET = {"three_of_a_kind": 0.0, "pack": "default", "max_laps": 0, "empty_stock": "default"}
_DEFAULTS: dict[str, Any] = {"game": _STANDARD} | dataclasses.asdict(Rules()) | _UNSET


def _parameters(rules: Rules) -> dict[str, Any]:
    fields = dataclasses.asdict(rules).items()
    return {name: type(_DEFAULTS[name])(value) for name, value in fields if value is not None}


def _rules(parameters: dict[str, Any]) -> Rules:
    changed = {name: value for name, value in parameters.items() if value != _DEFAULTS[name]}
    named = Rules.named(changed.pop("game")) if "game" in changed else Rules()
    return dataclasses.replace(named, **changed)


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
    parameter_specification=_DEFAULTS,
)


def load_game(rules: Rules | None = None, **overrides: Any) -> "BlitzGame":
    """The game under these rules, as `pyspiel.load_game` gives it for their parameters."""
    return pyspiel.load_game(NAME, _parameters(resolve_rules(rules, overrides)))


class BlitzGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = dict(params or {})
        self.rules = rules = _rules(params)
        self.engine = Engine(rules)
        self.pack, self._start = self.engine.pack, Round(self.engine)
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
        if params.get("pack", _UNSET["pack"]) != _UNSET["pack"]:
            params["pack"] = " ".join(map(card_name, self.pack))  # a game's name splits at commas
        super().__init__(_GAME_TYPE, info, params)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own way of pickling a game would lose its Python attributes."""
        return load_game, (self.rules,)

    def new_initial_state(self) -> "BlitzState":
        return BlitzState(self, self._start)

    def state_after(self, history: Sequence[int]) -> "BlitzState":
        state = self.new_initial_state()
        for action in history:
            state.apply_action(action)
        return state

    def guess_state(self, so_far: Round, seat: int, rng: np.random.Generator) -> "BlitzState":
        """A state that `seat` cannot tell from `so_far`. What it has not seen there is not read."""
        for _ in range(_MOST_GUESSES):
            with contextlib.suppress(IllegalActionError):  # a guessed 31 ended the round too soon
                state = self.state_after(guess_history(so_far, seat, rng))
                if (state.round.player, state.round.forced) == (so_far.player, so_far.forced):
                    return state
        raise InputError(IMPOSSIBLE)

    def max_chance_nodes_in_history(self) -> int:
        return HAND * self.rules.players + 1 + self.max_turns

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if params:
            raise InputError(f"Blitz's observations take no parameters, not {params}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None  # OpenSpiel's word for a kind of observation that a game lacks
        return _Recall(self) if kind.perfect_recall else _Observer(self)


class BlitzState(pyspiel.State):
    def __init__(self, game: BlitzGame, so_far: Round) -> None:
        super().__init__(game)
        self.round = so_far

    def current_player(self) -> int:
        return self.round.player

    def is_terminal(self) -> bool:
        return self.round.player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.round.chances()

    def _legal_actions(self, player: int) -> list[int]:
        return list(self.round.legal)

    def _apply_action(self, action: int) -> None:
        self.round = self.round.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return card_name(action) if player == CHANCE else action_name(action)

    def returns(self) -> list[float]:
        return self.round.rewards()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "BlitzState":
        """As chance would have dealt it, given all that the player has seen."""
        game, rng = self.get_game(), np.random.default_rng(derive_seed(0, str(sampler())))
        return game.guess_state(self.round, whole("player", player, 0, game.num_players() - 1), rng)

    def __str__(self) -> str:
        return self.round.in_words(range(self.round.engine.rules.players))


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
        if so_far.forced:  # which shows as a last turn with every move
            fields["moves"][len(so_far.turns)] = 1
        for number, turn in enumerate(so_far.turns):
            fields["moves"][number, turn.move] = 1
            if turn.seat == player and turn.drawn != NO_CARD:
                fields["drawn"][number, place(turn.drawn)] = 1
            if turn.discarded != NO_CARD:
                fields["discarded"][number, place(turn.discarded)] = 1

    def string_from(self, state: BlitzState, player: int) -> str:
        return state.round.in_words(range(player, player + 1))


pyspiel.register_game(_GAME_TYPE, BlitzGame)
