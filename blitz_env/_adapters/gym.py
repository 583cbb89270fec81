"""The Gymnasium environments: one seat against agents, singly and as a vector."""

import copy
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from blitz_common import CallOrderError, InputError

from .._game.values import Snapshot
from .._render import RENDER_METADATA
from .._spec.views import STATE
from .one_seat import OneSeatAdapter


class _Branching(OneSeatAdapter):
    """Clones and snapshots, which take the opponents' memories along."""

    _ended: Any  # whether each game has reported its end

    def clone(self) -> Self:
        """A copy that plays on alike, and apart, against copies of the opponents."""
        return copy.deepcopy(self)

    def snapshot(self) -> Snapshot:
        """Freeze the games, to `restore`. The opponents' random choices are not part of it."""
        return self._set.snapshot(kind=type(self), ended=copy.copy(self._ended), seated=self._names)

    def restore(self, snapshot: Snapshot) -> tuple[np.ndarray, dict[str, Any]]:
        """Go back to a snapshot. Returns the observation and the info, as `reset` does."""
        if isinstance(snapshot, Snapshot):
            if snapshot._extras.get("kind") is not type(self) or len(snapshot) != len(
                self._set.rows
            ):
                raise InputError("The snapshot is from another kind or size of environment")
            if snapshot._memories and snapshot._extras["seated"] != self._names:
                raise InputError("The snapshot holds the memories of other opponents")
        self._set.restore(snapshot)
        self._ended = copy.copy(snapshot._extras["ended"])
        self._core.showdowns.clear()
        return self._observe()

    @property
    def _names(self) -> list[str]:
        return [agent.name for agent in self._core.opponents.agents]

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        raise NotImplementedError


class OneSeatEnv(_Branching, gymnasium.Env):
    """The learner in seat 0, against `opponents`. Made by `gymnasium.make("Blitz-v0")`."""

    metadata = RENDER_METADATA

    def __init__(self, *, render_mode: str | None = None, **options: Any) -> None:
        spaces = self._set_up(1, render_mode=render_mode, **options)
        self.observation_space, self.action_space = spaces
        self.state_space = STATE.space(self.rules.players)
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._start(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._ended = False
        return self._observe()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._set.require_started()
        if self._ended:
            raise CallOrderError("The episode is over. Call reset() to start another.")
        rewards, terminated, _, illegal = self._core.step_one(action)
        self._ended = bool(terminated[0])
        observation, info = self._observe()
        info["illegal_action"] = bool(illegal[0])
        return observation, float(rewards[0]), self._ended, False, info

    def action_masks(self) -> np.ndarray:
        return self._core.observe()[1][0]

    def state(self) -> np.ndarray:
        """The whole game, hidden cards too, laid out as in `state_layout`."""
        return self._set.state()[0]

    def render(self) -> Any:
        return self._render(0)

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._core.observe()
        # Gymnasium's `Discrete.sample(mask)` takes int8 only.
        return observations[0], {"action_mask": masks[0].astype(np.int8)}


class OneSeatVectorEnv(_Branching, VectorEnv):
    """Many one-seat games, with the opponents batched. Made by `gymnasium.make_vec`."""

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int, *, render_mode: str | None = None, **options: Any) -> None:
        spaces = self._set_up(num_envs, render_mode=render_mode, **options)
        self.num_envs, (self.single_observation_space, self.single_action_space) = num_envs, spaces
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.single_state_space = STATE.space(self.rules.players)
        self._ended = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._start(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._ended = np.zeros(self.num_envs, np.bool_)
        return self._observe()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        rewards, terminated, _, illegal = self._core.step(actions, ignored=self._ended)
        if self._ended.any():
            self._core.restart(np.flatnonzero(self._ended))
        self._ended = terminated.copy()
        observations, info = self._observe(illegal_action=illegal)
        return observations, rewards, terminated, np.zeros_like(terminated), info

    def action_masks(self) -> np.ndarray:
        return self._core.observe()[1]

    def state(self) -> np.ndarray:
        """Every game in full, hidden cards too."""
        return self._set.state()

    def render(self) -> tuple[Any, ...]:
        return tuple(map(self._render, range(self.num_envs)))

    def _observe(self, **info: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._core.observe()
        info["action_mask"] = masks.astype(np.int8)
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
