"""The PettingZoo environment."""

import copy
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from blitz_common import CallOrderError, InputError, PathLike, unknown

from .._engine.kernels import REFUSED, ROUND_ENDED
from .._engine.state import ACTIONS, GAME
from .._game.game_set import GameSet
from .._game.rig import Rig
from .._game.values import Snapshot
from .._render import RENDER_METADATA, Renderer
from .._spec.observations import whole_action
from .._spec.options import Options
from .._spec.rounds import Round, read_round
from .._spec.rules import Rules, resolve_rules
from .._spec.views import CARD_ACTIONS, STATE

# What a snapshot keeps beside the game. Shallow copies do: the containers' items never change.
_TURN_TAKING = (
    "agents",
    "agent_selection",
    "_skip_agent_selection",
    "rewards",
    "_cumulative_rewards",
    "terminations",
    "truncations",
    "_shown",
    "_rounds_before_move",
    "_results_waiting",
    "_paid",
)


class BlitzEnv(AECEnv):
    """Blitz as a PettingZoo AEC environment. It checks its own calls, so it needs no wrappers.

    Any field of `Rules` can be given as a keyword. `render_seat` draws the table from that
    seat's eye, not from above. With `record`, finished matches are appended to that file.
    """

    metadata = {"name": "blitz_v0", "is_parallelizable": False, **RENDER_METADATA}  # noqa: RUF012

    def __init__(
        self,
        *,
        rules: Rules | None = None,
        episode: str = "match",
        reward: str | None = None,
        view: str = "cards",
        illegal: str = "raise",
        render_mode: str | None = None,
        render_seat: int | None = None,
        record: PathLike | None = None,
        **overrides: Any,
    ) -> None:
        super().__init__()
        rules = resolve_rules(rules, overrides, type(self))
        options = Options.of(episode, reward, view, illegal)
        self.render_mode = render_mode
        self._renderer = Renderer(rules, render_mode, render_seat)
        self._set = GameSet(1, rules, options, record=record)
        self._card_actions = options.view.actions is CARD_ACTIONS  # which need no vetting if legal
        self._replaces = options.illegal == "replace"
        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {
            agent: spaces.Discrete(options.view.actions.count) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=options.view.space(rules.players),
                action_mask=spaces.Box(0, 1, (options.view.actions.count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.state_space = STATE.space(rules.players)
        self.agents: list[str] = []
        self._shown: list[bytes] = []  # the record at the end of each round

    @property
    def rules(self) -> Rules:
        return self._set.rules

    @property
    def rounds(self) -> list[Round]:
        """This match's finished rounds, oldest first."""
        return [read_round(np.frombuffer(shown, GAME)[0], self.rules) for shown in self._shown]

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start a match. `options` can rig its `deck`, `dealer` and `tokens`."""
        rig = Rig.of(options, len(self.possible_agents))
        scored = self._set.deal_first(seed, rig)
        lives = rig.lives if rig and rig.lives else itertools.repeat(1)
        self.agents = list(itertools.compress(self.possible_agents, lives))
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._shown, self._rounds_before_move, self._paid = [], 0, False
        self._results_waiting = bool(len(scored))
        self._set.deal_on(scored, self._keep_showdown)
        self.agent_selection = self.possible_agents[self._set.games["turn"].item()]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self._seats.get(agent)
        if seat is None or not self._set.started:
            self._set.require_started()
            raise InputError(unknown("agent", agent, self.possible_agents))
        observation, mask = self._set.observe_one(seat)
        if self.terminations.get(agent, True):
            mask.fill(0)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_idle_call()
        agent = self.agent_selection
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._set.require_started()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_idle_call()
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        number = action if type(action) is int else whole_action(action)
        if number is None or not 0 <= number < ACTIONS:
            self._set.refuse(0, action if number is None else number, self._set.view)
        seat, replaced = self._set.play_one(number) if self._card_actions else REFUSED, False
        if seat == REFUSED:
            vetted, illegal = self._set.vet(self._set.rows, [number])
            seat, replaced = self._set.play_one(int(vetted[0])), bool(illegal[0])
        if self._replaces:
            self.infos[agent] = {"illegal_action": replaced}
        self._rounds_before_move = len(self._shown)
        self._cumulative_rewards[agent] = 0.0
        if self._paid:
            self.rewards, self._paid = dict.fromkeys(self.agents, 0.0), False
        if seat == ROUND_ENDED:
            self._set.deal_on(self._set.rows, self._keep_showdown)
        if seat == ROUND_ENDED or self._results_waiting:
            self._settle()
        else:
            self.agent_selection = self.possible_agents[seat]
        if self.render_mode == "human":
            self.render()

    def _keep_showdown(self, rows: np.ndarray) -> None:
        self._shown.append(self._set.games.tobytes())

    def _settle(self) -> None:
        seat, rewards, ended = self._set.pay_one()
        for agent, reward, terminated in zip(self.possible_agents, rewards, ended, strict=True):
            if agent in self.rewards:
                self.rewards[agent] = reward
                self._cumulative_rewards[agent] += reward
                self.terminations[agent] = terminated
        self._paid, self._results_waiting = True, False
        self.agent_selection = self.possible_agents[seat]
        self._deads_step_first()
        if all(self.terminations.values()):
            self._set.finish(self._set.rows)

    def _refuse_idle_call(self) -> None:
        self._set.require_started()
        raise CallOrderError("The episode is over. Call reset() to start another.")

    def state(self) -> np.ndarray:
        """The whole game, hidden cards too, laid out as in `state_layout`."""
        return self._set.state()[0]

    def snapshot(self) -> Snapshot:
        """Freeze the game, to `restore` here or in a `BatchEnv`."""
        self._set.require_started()
        return self._set.snapshot(turn_taking=_copy_turn_taking(self.__dict__))

    def restore(self, snapshot: Snapshot) -> None:
        if isinstance(snapshot, Snapshot) and "turn_taking" not in snapshot._extras:
            raise InputError("Only its own kind of environment, or a BatchEnv, takes this snapshot")
        self._set.restore(snapshot)
        self.__dict__.update(_copy_turn_taking(snapshot._extras["turn_taking"]))

    def clone(self) -> "BlitzEnv":
        """A copy that plays on alike, and apart. It shares only the spaces."""
        twin = copy.copy(self)
        twin._set = self._set.clone()
        twin.__dict__.update(_copy_turn_taking(self.__dict__))
        return twin

    def render(self) -> Any:
        self._set.require_started()
        fresh = self._shown[self._rounds_before_move :]
        shown = [np.frombuffer(record, GAME)[0] for record in fresh]
        return self._renderer.render(self._set.games[0], shown)

    def close(self) -> None:
        """There is nothing to release."""


def _copy_turn_taking(source: dict[str, Any]) -> dict[str, Any]:
    infos = {agent: info.copy() for agent, info in source["infos"].items()}
    return {name: copy.copy(source[name]) for name in _TURN_TAKING} | {"infos": infos}
