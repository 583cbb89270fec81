"""The PettingZoo environment."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from blitz_common import (
    CallOrderError,
    IllegalActionError,
    InputError,
    PathLike,
    checked_seed,
    one_of,
    unknown,
)

from .._engine.kernels import REFUSED, ROUND_ENDED
from .._engine.state import ACTIONS, DRAW, GAME
from .._game.game_set import refusal
from .._game.one_game import OneGame
from .._game.rig import Rig
from .._game.values import Snapshot
from .._render import RENDER_METADATA, Renderer
from .._spec.observations import whole_action
from .._spec.options import Options
from .._spec.rounds import Round, read_round
from .._spec.rules import Rules
from .._spec.views import CARD_ACTIONS, STATE
from .seam import load_opponents, rules_against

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
    "_playing",
    "_stranded",
)


class BlitzEnv(AECEnv):
    """Blitz as a PettingZoo AEC environment. It checks its own calls, so it needs no wrappers.

    Any field of `Rules` can be given as a keyword. `render_seat` draws the table from that
    seat's eye, not from above. With `record`, finished matches are appended to that file.
    `opponents` is a dict from seats to agents, and only the other seats are PettingZoo's agents.
    With `keep_seats`, a player who goes out is terminated only when the whole episode ends.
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
        opponents: Any = None,
        keep_seats: bool = False,
        **overrides: Any,
    ) -> None:
        super().__init__()
        rules = rules_against(opponents, rules, overrides, type(self))
        options = Options.of(episode, reward, view, illegal)
        self.render_mode = render_mode
        self._renderer = Renderer(rules, render_mode, render_seat)
        self._opponents = (
            None if opponents is None else load_opponents(opponents, rules, checked_seed(None))
        )
        self._keep_seats = one_of("keep_seats", keep_seats, (True, False))
        self._set = OneGame(rules, options, record=record)
        seated = self._opponents.seated if self._opponents else [None] * rules.players
        self._set.seat(seated)
        self._replaces = options.illegal == "replace"
        # In the usual case a legal action can go straight to the engine, which refuses any other.
        self._as_given = options.view.actions is CARD_ACTIONS and not (self._replaces or opponents)
        self._names = [f"player_{seat}" for seat in range(rules.players)]
        free = (seat for seat, opponent in enumerate(seated) if opponent is None)
        self._seats = {self._names[seat]: seat for seat in free}
        self.possible_agents = list(self._seats)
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
    def view(self) -> str:
        """The view's name, with its version."""
        return self._set.view.full_name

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
        rig = Rig.of(options, self.rules)
        playing = self.possible_agents
        if rig and rig.lives and not (playing := [a for a in playing if rig.lives[self._seats[a]]]):
            raise InputError("tokens must leave a seat in that is no opponent's")
        self._playing = set(playing)  # those whose episode has not been seen to end
        self.agents = list(self.possible_agents if self._keep_seats else playing)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._shown, self._rounds_before_move, self._paid = [], 0, False
        with self._set.lock:
            if seed is None and not self._set.seeded:
                seed = checked_seed(None)  # drawn here, so that the opponents of copies differ too
            self._deal_on(self._set.begin(seed, rig))
            if self._opponents:
                if seed is not None:
                    self._opponents.reseed(int(seed))
                self._opponents.play_on(self._set, self._set.rows, self._keep_showdown)
        self._results_waiting = bool(self._shown)
        turn = self._names[self._set.games["turn"].item()]
        # The turn stays with an opponent only if all learners are done. One gets the forced move.
        self._stranded = turn not in self._seats
        self.agent_selection = playing[0] if self._stranded else turn
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seat = self._seats.get(agent)
        if seat is None or not self._set.started:
            self._set.require_started()
            raise InputError(unknown("agent", agent, self.possible_agents))
        observation, mask = self._set.observe_one(seat)
        if agent not in self._playing:
            mask.fill(0)
        elif self._stranded:
            mask[DRAW] = agent == self.agent_selection
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_idle_call()
        agent = self.agent_selection
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._set.require_started()
        return _Turns(self, max_iter)

    def step(self, action: Any) -> None:
        games = self._set
        games.lock.acquire()  # in half the time of a `with`
        try:
            if not (self.agents and games.started):
                self._refuse_idle_call()
            agent = self.agent_selection
            if self.terminations[agent] or self.truncations[agent]:
                self._remove(action)
                return
            number = action if type(action) is int else whole_action(action)
            seat = REFUSED
            if self._as_given and number is not None and 0 <= number < ACTIONS:
                seat = games.play_one(number)
            if seat == REFUSED:
                seat = self._vet_and_play(agent, action)
            self._rounds_before_move = len(self._shown)
            self._cumulative_rewards[agent] = 0.0
            if self._paid:
                self.rewards, self._paid = dict.fromkeys(self.agents, 0.0), False
            if seat == ROUND_ENDED or self._results_waiting or self._opponents:
                self._settle(seat == ROUND_ENDED)
            else:
                self._select(seat)
        finally:
            games.lock.release()
        if self.render_mode == "human":
            self.render()

    def _vet_and_play(self, agent: str, action: Any) -> int:
        games, number = self._set, whole_action(action)
        in_space = number is not None and 0 <= number < games.view.actions.count
        if self._stranded:
            seat, replaced = REFUSED, number != DRAW
            if replaced and not (in_space and self._replaces):
                raise IllegalActionError(
                    f"Action {action!r} is not legal. Only 0, the forced move, is."
                )
        elif in_space:
            vetted, illegal = games.vet(games.rows, [number])
            seat, replaced = games.play_one(int(vetted[0])), bool(illegal[0])
        else:
            raise refusal(games, 0, action if number is None else number, games.view)
        if self._replaces:
            self.infos[agent] = {"illegal_action": replaced}
        return seat

    def _keep_showdown(self, rows: np.ndarray) -> None:
        self._shown.append(self._set.games.tobytes())

    def _deal_on(self, round_ended: bool) -> None:
        while round_ended:
            self._keep_showdown(self._set.rows)
            round_ended = self._set.deal()

    def _settle(self, round_ended: bool) -> None:
        games = self._set
        self._deal_on(round_ended)
        if self._opponents:
            self._opponents.play_on(games, games.rows, self._keep_showdown)
        seat, rewards, ended = games.pay_one()
        self._results_waiting = False
        if True in ended or any(rewards):
            self._pay(seat, rewards, ended)
        else:
            self._select(seat)

    def _pay(self, seat: int, rewards: list[float], ended: list[bool]) -> None:
        for agent, reward, finished in zip(self._names, rewards, ended, strict=True):
            if agent in self.rewards:
                self.rewards[agent] = reward
                self._cumulative_rewards[agent] += reward
                if finished:
                    self._playing.discard(agent)
                    self.terminations[agent] = not self._keep_seats
        self._paid = True
        if self._playing:
            self._select(seat)
        else:
            self.terminations = dict.fromkeys(self.agents, True)
            self.agent_selection = (
                self._names[seat] if self._names[seat] in self.agents else self.agents[0]
            )
        self._deads_step_first()
        if not self._playing:
            self._set.finish(self._set.rows)

    def _select(self, seat: int) -> None:
        self.agent_selection = self._names[seat]
        if self.agent_selection not in self.truncations:
            self._truncate_all()

    def _remove(self, action: Any) -> None:
        self._was_dead_step(action)
        if self.agents and self.agent_selection not in self.truncations:
            self._truncate_all()

    def _truncate_all(self) -> None:
        """A wrapper has truncated the seat to act, and the game cannot go on without it."""
        self.truncations = dict.fromkeys(self.agents, True)
        self.agent_selection, self._skip_agent_selection = self.agents[0], None

    def _refuse_idle_call(self) -> None:
        self._set.require_started()
        raise CallOrderError("The episode is over. Call reset() to start another.")

    def state(self) -> np.ndarray:
        """The whole game, hidden cards too, laid out as in `state_layout`."""
        return self._set.state()[0]

    def snapshot(self) -> Snapshot:
        """Freeze the game, to `restore` here or in a `BatchEnv`."""
        self._set.require_started()
        extras = {"seats": self._seats, "opponents": self._opponents}
        return self._set.snapshot(turn_taking=_copy_turn_taking(self.__dict__), **extras)

    def restore(self, snapshot: Snapshot) -> None:
        if isinstance(snapshot, Snapshot) and "turn_taking" not in snapshot._extras:
            raise InputError("Only its own kind of environment, or a BatchEnv, takes this snapshot")
        if isinstance(snapshot, Snapshot) and snapshot._extras["seats"] != self._seats:
            raise InputError(
                "The snapshot was taken under other rules, or with opponents in other seats"
            )
        if self._opponents:
            self._opponents = self._opponents.restore(snapshot, self._set)
        else:
            self._set.restore(snapshot)
        self.__dict__.update(_copy_turn_taking(snapshot._extras["turn_taking"]))

    def clone(self) -> "BlitzEnv":
        """A copy that plays on alike, and apart. It shares only the spaces."""
        twin = copy.copy(self)
        twin._set, twin._opponents = self._set.clone(), copy.deepcopy(self._opponents)
        twin.__dict__.update(_copy_turn_taking(self.__dict__))
        return twin

    def render(self) -> Any:
        self._set.require_started()
        fresh = self._shown[self._rounds_before_move :]
        shown = [np.frombuffer(record, GAME)[0] for record in fresh]
        return self._renderer.render(self._set.games[0], shown)

    def close(self) -> None:
        self._set.finish()


class _Turns(AECIterable):
    """PettingZoo's, as a generator, which takes a third of its iterator's time."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        env, turns = self.env, 0
        while env.agents and turns < self.max_iter:
            turns += 1
            yield env.agent_selection


def _copy_turn_taking(source: dict[str, Any]) -> dict[str, Any]:
    infos = {agent: info.copy() for agent, info in source["infos"].items()}
    return {name: copy.copy(source[name]) for name in _TURN_TAKING} | {"infos": infos}
