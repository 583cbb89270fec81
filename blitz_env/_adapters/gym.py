"""The Gymnasium environments: one seat against agents, singly and as a vector."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from blitz_common import CallOrderError, InputError, one_of, whole

from .._game.values import Snapshot
from .._render import RENDER_METADATA
from .one_seat import OneSeatAdapter

_AUTORESET_MODES = [mode.value for mode in AutoresetMode]
_ASSIGNED_GENERATOR = -1  # what Gymnasium calls the seed of an `np_random` that was assigned


class _GymnasiumAdapter(OneSeatAdapter):
    """What the two forms share: Gymnasium's seeding, and copies that take memories along."""

    np_random: Any
    np_random_seed: Any
    _ended: np.ndarray  # whether each game has reported its end
    _steps: np.ndarray  # in each game's episode

    def _start_all(self, seed: int | None, options: Any) -> int | None:
        """Returns the seed that `np_random` is to take, if the games have a new one."""
        if seed is None and self.np_random_seed == _ASSIGNED_GENERATOR:
            self._start(int(self.np_random.integers(2**63)), options)
            return None
        goes_on = seed is None and self._set.seeded
        self._start(seed, options)
        return None if goes_on else self._seed

    def clone(self) -> Self:
        """A copy that plays on alike, and apart, against copies of the opponents."""
        return copy.deepcopy(self)

    def snapshot(self) -> Snapshot:
        """Freeze the games, to `restore`. The opponents' random choices are not part of it."""
        episodes = {"ended": self._ended.copy(), "steps": self._steps.copy()}
        return self._set.snapshot(kind=type(self), opponents=self._core.opponents, **episodes)

    def restore(self, snapshot: Snapshot) -> tuple[np.ndarray, dict[str, Any]]:
        """Go back to a snapshot. Returns the observation and the info, as `reset` does."""
        ours = type(self), len(self._ended)
        if isinstance(snapshot, Snapshot) and (snapshot._extras.get("kind"), len(snapshot)) != ours:
            raise InputError("The snapshot is from another kind or size of environment")
        self._core.opponents = self._core.opponents.restore(snapshot, self._set)
        self._ended, self._steps = (snapshot._extras[name].copy() for name in ("ended", "steps"))
        self._core.showdowns.clear()
        return self._observe(np.zeros_like(self._ended))

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        raise NotImplementedError


class OneSeatEnv(_GymnasiumAdapter, gymnasium.Env):
    """The learner in seat 0, against `opponents`. Made by `gymnasium.make`."""

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(self, *, render_mode: str | None = None, **options: Any) -> None:
        spaces = self._set_up(1, render_mode=render_mode, **options)
        self.observation_space, self.action_space = spaces
        self._ended, self._steps = np.zeros(1, np.bool_), np.zeros(1, np.int64)
        self._made_with_seed = self._set.seeded  # and not reset since

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if seed is None and self._made_with_seed:
            raise InputError(
                "Pass the seed to reset(seed=...). Given to make or make_vec, it would have every "
                "environment of a sync or async vector play the same games."
            )
        super().reset(seed=self._start_all(seed, options))
        self._ended[:] = self._made_with_seed = False
        return self._observe(self._ended)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._set.require_started()
        if self._ended[0]:
            raise CallOrderError("The episode is over. Call reset() to start another.")
        rewards, self._ended, _, illegal = self._core.step_one(action)
        observation, info = self._observe(illegal)
        return observation, float(rewards[0]), bool(self._ended[0]), False, info

    def action_masks(self) -> np.ndarray:
        return self._core.observe()[1][0]

    def state(self) -> np.ndarray:
        """The whole game, hidden cards too, laid out as in `state_layout`."""
        return self._set.state()[0]

    def render(self) -> Any:
        return self._render(0)

    def close(self) -> None:
        self._set.finish()

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._core.observe()
        # Gymnasium's `Discrete.sample(mask)` takes int8 only.
        info = {"action_mask": masks[0].astype(np.int8), "illegal_action": bool(illegal[0])}
        return observations[0], info


class OneSeatVectorEnv(_GymnasiumAdapter, VectorEnv):
    """Many one-seat games, with the opponents batched. Made by `gymnasium.make_vec`."""

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, _AUTORESET_MODES))
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        limit = max_episode_steps
        self._step_limit = np.inf if limit is None else whole("max_episode_steps", limit, 1)
        spaces = self._set_up(num_envs, render_mode=render_mode, **options)
        self.num_envs, (self.single_observation_space, self.single_action_space) = num_envs, spaces
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.single_state_space = self.state_space
        self._ended, self._steps = np.zeros(num_envs, np.bool_), np.zeros(num_envs, np.int64)
        if self._set.seeded:
            super().reset(seed=self._seed)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`seed` may list one for each game. The option `reset_mask` picks the games to restart."""
        rows, options = self._rows_to_reset(options)
        if isinstance(seed, list | tuple) and len(seed) != self.num_envs:
            raise InputError(f"Expected a seed for each of {self.num_envs} games, not {len(seed)}")
        if isinstance(seed, list | tuple) or len(rows) < self.num_envs:
            self._start_each(seed, [options] * len(rows), rows)
        else:
            super().reset(seed=self._start_all(seed, options))  # type: ignore[arg-type]
        self._ended[rows], self._steps[rows] = False, 0
        return self._observe(np.zeros_like(self._ended))

    def _rows_to_reset(self, options: Any) -> tuple[list[int], Any]:
        if not isinstance(options, Mapping) or "reset_mask" not in options:
            return list(range(self.num_envs)), options
        rest = dict(options)
        mask = np.asarray(rest.pop("reset_mask"))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise InputError(f"reset_mask must be {self.num_envs} bools, at least one of them True")
        return np.flatnonzero(mask).tolist(), rest

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        with self._set.lock:
            if self.autoreset_mode == AutoresetMode.DISABLED and self._ended.any():
                raise CallOrderError("An episode is over. Call reset() with a reset_mask for it.")
            rewards, terminated, _, illegal = self._core.step(actions, ignored=self._ended)
            self._steps += 1
            self._restart_ended()
            truncated = self._steps >= self._step_limit
            self._ended, final = terminated | truncated, {}
            if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
                final = self._final_info(illegal)
                self._restart_ended()
            observations, info = self._observe(illegal)
        return observations, rewards, terminated, truncated, info | final

    def _restart_ended(self) -> None:
        if len(rows := np.flatnonzero(self._ended)):
            self._core.restart(rows)
            self._ended[rows], self._steps[rows] = False, 0

    def _final_info(self, illegal: np.ndarray) -> dict[str, Any]:
        """How the episodes ended, in the form of Gymnasium's own vectors."""
        (observations, info), last = self._observe(illegal), np.full(self.num_envs, None)
        for row in np.flatnonzero(self._ended):
            last[row] = observations[row]
        info |= {key: self._ended.copy() for key in info if key.startswith("_")}
        present = {"_final_obs": self._ended.copy(), "_final_info": self._ended.copy()}
        return {"final_obs": last, "final_info": info} | present

    def action_masks(self) -> np.ndarray:
        return self._core.observe()[1]

    def state(self) -> np.ndarray:
        """Every game in full, hidden cards too."""
        return self._set.state()

    def render(self) -> tuple[Any, ...]:
        return tuple(map(self._render, range(self.num_envs)))

    def close_extras(self, **options: Any) -> None:
        self._set.finish()

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._core.observe()
        info = {"action_mask": masks.astype(np.int8), "illegal_action": illegal}
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}
