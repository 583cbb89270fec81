"""A user's own object as a `Player`. This is the only code that asks what such an object has."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from blitz_common import IllegalActionError, InputError, check_takes, one_of, reworded
from blitz_common.origins import code_digests
from blitz_env import Rules
from blitz_env.internal import VIEWS, whole_actions

from .agent import Agent, Player
from .game import check_same_round
from .honesty import check_chances, check_moves

_ROUNDING = 1e-3  # allowed in a sum of probabilities, which may have come in half precision


def is_agent(thing: Any) -> bool:
    return hasattr(thing, "act") and not isinstance(thing, type)


def _only_game(own: Any) -> Rules | None:
    """An object that says `made_for`, as OpenSpiel's policies do, plays only that game."""
    game = getattr(own, "made_for", None)
    return game if isinstance(game, Rules) else None


class Adapted(Player):
    concurrent = False

    def __init__(self, own: Any, seed: int) -> None:
        self.name, self._maker = getattr(own, "name", type(own).__name__), own
        self._adapt(own)
        self.deterministic = self._declared
        Player.reseed(self, seed)
        if isinstance(own, Player):
            self.rules, self.in_force = own.rules, own.in_force
        elif game := _only_game(own):
            self.rules = self.in_force = game

    def _adapt(self, own: Any) -> None:
        observes = getattr(own, "observes", Agent.observes)
        self.observes = one_of(f"{self.name}.observes", observes, VIEWS)
        self._own, self.reads = own, VIEWS[self.observes]
        self._reseed = getattr(own, "reseed", None)
        declared = getattr(own, "deterministic", None)
        self._declared = None if declared is None else bool(declared)
        self.remembers = hasattr(own, "initial_state")
        self.states_chances = hasattr(own, "probabilities") and not self.remembers
        if self.remembers:
            self.initial_state = own.initial_state
            check_takes(f"{self.name}.initial_state", own.initial_state)
        arguments = ("observations", "masks", "state")[: 2 + self.remembers]
        check_takes(f"{self.name}.act", own.act, *arguments)

    @functools.cached_property
    def digests(self) -> dict[str, str]:  # type: ignore[override]
        return code_digests(self._maker)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        if self._reseed:
            self._reseed(seed)

    def _follow(self, rules: Rules) -> None:
        self._seat(self._own, rules)

    def _seat(self, own: Any, rules: Rules) -> None:
        if game := _only_game(own):
            check_same_round(self.name, game, rules)
        self._adapt(own.for_rules(rules) if isinstance(own, Player) else own)
        self.in_force = rules

    def made_for(self, players: int) -> Rules | None:
        own = self._own
        return own.made_for(players) if isinstance(own, Player) else _only_game(own)

    def new_states(self, count: int) -> np.ndarray:
        """One call for each seat, since a memory may start with a random number."""
        states = [self.initial_state() for _ in range(count)]
        for state in states:
            if not isinstance(state, np.ndarray | np.generic) or state.dtype.kind not in "biuf":
                raise InputError(f"{self.name}.initial_state must return a NumPy array of numbers")
            if state.shape != states[0].shape:
                raise InputError(f"{self.name}.initial_state must always return the same shape")
        return np.array(states)

    def choose(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        if self.deterministic != self._declared:  # `load` was asked for the other way to play
            return super().choose(observations, masks, state)
        if self.remembers:
            actions, state = self._split(self._own.act(observations, masks.copy(), state), state)
        else:
            actions = self._own.act(observations, masks.copy())
        with reworded(f"The agent {self.name} broke the rules. "):
            return self._legal(whole_actions(actions, len(masks)), masks), state

    def _split(self, answer: Any, before: np.ndarray) -> tuple[Any, np.ndarray]:
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError(
                f"{self.name} has initial_state, so its act must return (actions, state)"
            )
        after = np.asarray(answer[1])
        if after.shape != before.shape or not np.can_cast(after.dtype, before.dtype, "same_kind"):
            raise InputError(
                f"{self.name}.act returned a state of {after.dtype} and shape {after.shape}. It "
                "must have a row like initial_state for each observation: "
                f"{before.dtype} and shape {before.shape}."
            )
        return answer[0], after.astype(before.dtype, copy=False)

    def _legal(self, actions: np.ndarray, masks: np.ndarray) -> np.ndarray:
        nearest = actions.clip(0, masks.shape[1] - 1)
        suspects = np.flatnonzero((actions != nearest) | ~masks[np.arange(len(masks)), nearest])
        for row in suspects[masks[suspects].any(1)][:1]:  # a seat that is not to act has no move
            legal = np.flatnonzero(masks[row]).tolist()
            names = ", ".join(f"{each} ({self.reads.actions.name(each)})" for each in legal)
            raise IllegalActionError(f"Action {actions[row]} is not legal. Legal actions: {names}")
        return nearest

    def weigh(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        name = f"{self.name}.probabilities"
        check_takes(name, self._own.probabilities, "observations", "masks")
        given = np.asarray(self._own.probabilities(observations, masks.copy()))
        if given.shape != masks.shape:
            raise InputError(
                f"{name} must have the shape of the masks, {masks.shape}, not {given.shape}"
            )
        chances = np.where(masks, given, 0).astype(np.float64, copy=False)
        totals = chances.sum(1, keepdims=True) + ~masks.any(1, keepdims=True)
        if not ((chances >= 0).all() and (np.abs(totals - 1) <= _ROUNDING).all()):
            raise InputError(
                f"{name} must be 0 or more, and add up to 1 over the legal actions of each row"
            )
        return chances / totals, state

    def check(self, observations: np.ndarray, masks: np.ndarray, askings: int) -> None:
        if self.samples:
            check_chances(self, observations, masks, askings)
        else:
            check_moves(self, observations, masks)


class Made(Adapted):
    """What a user's `factory(rules, seed)` returns. It is made again for other rules."""

    def __init__(self, name: str, factory: Callable[..., Any], rules: Rules, seed: int) -> None:
        check_takes(name, factory, "rules", "seed")
        self.name = self.source = name
        self._maker, self._seed = factory, seed
        self._follow(rules)
        self.deterministic = self._declared
        Player.reseed(self, seed)

    def reseed(self, seed: int) -> None:
        self._seed = seed
        if not self._reseed:
            self._follow(self.in_force)
        super().reseed(seed)

    def _follow(self, rules: Rules) -> None:
        if not is_agent(own := self._maker(rules, self._seed)):
            raise InputError(f"{self.name} must return an object with `act`, not {own!r}")
        self._seat(own, rules)
