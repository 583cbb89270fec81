"""Neural fictitious self-play (Heinrich and Silver, 2016), with all seats sharing two networks.

One learns a best response by DQN. The other learns the average of all past best responses, by
imitating their moves, and is the result. For each round, each seat picks one of them to play by.
"""

from typing import Annotated

import numpy as np
import torch

from blitz_agents import Policy
from blitz_train import Run, kit

Rows = Annotated[int, kit.Range(1, 10**9)]


class NfspSettings(kit.Settings):
    games: kit.Games = 1024
    rollout: kit.Count = 8
    updates: kit.Count = 6
    batch: Annotated[int, kit.Range(1, 2**16)] = 1024
    learning_rate: kit.Share = 0.003
    anticipation: kit.Share = 0.1
    epsilon: kit.Share = 0.06
    buffer: Rows = 200_000
    reservoir: Rows = 500_000
    target_interval: kit.Count = 4
    hidden: kit.Layers = (128, 128)
    threads: kit.Threads = 1


class Memory:
    """The latest rows, or as a reservoir an even sample of all that there have been."""

    def __init__(self, size: int, rng: np.random.Generator, reservoir: bool = False) -> None:
        self.size, self.rng, self.reservoir = size, rng, reservoir
        self.seen, self.columns = 0, list[np.ndarray]()

    def add(self, *columns: np.ndarray) -> None:
        numbers = self.seen + np.arange(len(columns[0]))
        places = numbers % self.size
        if self.reservoir:
            places = np.where(numbers < self.size, numbers, self.rng.integers(numbers + 1))
        self.columns = self.columns or [
            np.zeros((self.size, *c.shape[1:]), c.dtype) for c in columns
        ]
        for kept, new in zip(self.columns, columns, strict=True):
            kept[places[places < self.size]] = new[places < self.size]
        self.seen += len(numbers)

    def sample(self, count: int) -> list[np.ndarray]:
        rows = self.rng.integers(min(self.seen, self.size), size=count)
        return [column.take(rows, 0) for column in self.columns]


def train(run: Run) -> Policy:
    settings = NfspSettings.parse(run.options)
    torch.set_num_threads(settings.threads)
    nets = [kit.Net(run, name, settings.hidden) for name in ("response", "target", "average")]
    response, target, average = nets
    rng = np.random.default_rng([run.seed, run.steps_done])
    replay, moves = Memory(settings.buffer, rng), Memory(settings.reservoir, rng, reservoir=True)
    if saved := run.checkpoint:  # the replay fills again, but the moves are the whole history
        moves.add(*(saved[f"moves.{index}"] for index in range(3)))
        moves.seen = int(saved["moves.seen"])

    def checkpoint() -> dict[str, np.ndarray]:
        arrays = {f"moves.{at}": each[: moves.seen] for at, each in enumerate(moves.columns)}
        arrays["moves.seen"] = np.array(moves.seen)
        return arrays | response.save() | target.save() | average.save()

    collector = kit.collector_for(run, settings.games, settings.rollout)
    step, games = collector.reset(), np.arange(len(collector.env))
    lots = rng.random((len(games), run.rules.players))  # by seat, for the round in play
    for count, rollout in enumerate(kit.rollouts(run, len(games), settings.rollout)):
        epsilon, rate = np.array([settings.epsilon, settings.learning_rate]) * (
            1 - rollout.progress
        )
        for _ in range(rollout.decisions):
            actions, _ = average.sample(step.observation, step.action_mask)
            responds = lots[games, step.seat] < settings.anticipation
            seen, legal = step.observation[responds], step.action_mask[responds]
            actions[responds] = response.greedy(seen, legal, epsilon)
            moves.add(seen.astype(np.float16), legal, actions[responds])
            step = collector.step(actions)
            lots[step.round_over] = rng.random(lots[step.round_over].shape)
        data = collector.take()
        replay.add(
            data.observations, data.actions, data.rewards, data.next_observations, data.next_masks
        )

        if count % settings.target_interval == 0:
            target.follow(response)
        for _ in range(settings.updates if replay.seen and moves.seen else 0):
            seen, actions, rewards, seen_next, legal_next = replay.sample(settings.batch)
            goals = torch.from_numpy(rewards + target.best_q(seen_next, legal_next))
            response.descend(
                (kit.of_moves(response.q(seen), actions) - goals).square().mean(), rate
            )

            seen, legal, actions = moves.sample(settings.batch)
            log_probs = kit.log_softmax(average(seen)[0], legal)
            average.descend(-kit.of_moves(log_probs, actions).mean(), rate)
        run.report(rollout.steps, average.policy, checkpoint)
    return average.policy()
