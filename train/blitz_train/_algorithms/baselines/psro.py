"""Policy-space response oracles (Lanctot and others, 2017), with one population for both seats.

Each iteration learns a best response to the population's Nash mixture, adds it to the population,
and estimates its payoffs by play. The oracle is Q(λ), and starts from its last response.
"""

from typing import Annotated

import numpy as np
import torch

from blitz_agents import Mixture, Policy, evaluate
from blitz_env import Rules, UserError
from blitz_train import Run, kit

LEARNER = 0  # its seat; who deals is drawn by lot


class PsroSettings(kit.Settings):
    games: kit.Games = 2048
    rollout: kit.Count = 8
    batch: Annotated[int, kit.Range(1, 2**20)] = 1024
    learning_rate: kit.Share = 0.0015
    epsilon: kit.Share = 0.2
    trace: kit.Share = 0.7
    iterations: Annotated[int, kit.Range(1, 200)] = 12
    payoff_rounds: Annotated[int, kit.Range(1, 10**7)] = 10_000
    hidden: kit.Layers = (128, 128)
    threads: kit.Threads = 1


def check(rules: Rules) -> None:
    if rules.players != 2:
        raise UserError(f"psro solves a game between two players, not players={rules.players}")


def train(run: Run) -> Mixture:
    check(run.rules)
    settings = PsroSettings.parse(run.options)
    torch.set_num_threads(settings.threads)
    oracle = kit.Net(run, "oracle", settings.hidden)
    payoffs = run.checkpoint["payoffs"] if run.checkpoint else np.zeros((1, 1))
    # The first member has learnt nothing, and plays almost uniformly.
    nets = [kit.Net(run, f"member{at}", settings.hidden) for at in range(len(payoffs))]
    population = [net.policy(deterministic=at > 0) for at, net in enumerate(nets)]

    def checkpoint() -> dict[str, np.ndarray]:
        arrays = {name: each for net in (oracle, *nets) for name, each in net.save().items()}
        return arrays | {"payoffs": payoffs}

    collector = kit.collector_for(run, settings.games, settings.rollout)
    step, steps = collector.reset(), run.steps_done
    mixture = Mixture(population, kit.equilibrium(payoffs), seed=run.seed + steps)
    drawn = np.tile(mixture.initial_state(), (len(step.seat), 1))
    while steps < run.steps:
        iteration, within = divmod(steps / run.steps * settings.iterations, 1)
        for _ in range(settings.rollout):
            actions, ours = np.empty_like(step.seat), step.seat == LEARNER
            seen, legal = step.observation, step.action_mask
            actions[ours] = oracle.greedy(seen[ours], legal[ours], settings.epsilon)
            actions[~ours], drawn[~ours] = mixture.act(seen[~ours], legal[~ours], drawn[~ours])
            step, steps = collector.step(actions), steps + int(ours.sum())
            drawn[step.done] = mixture.initial_state()
            if steps >= run.steps:
                break

        data = collector.take()
        ours, next_values = np.flatnonzero(data.seats == LEARNER), np.zeros(len(data))
        next_values[ours] = oracle.best_q(data.next_observations[ours], data.next_masks[ours])
        goals = torch.from_numpy(data.returns(next_values, gae_lambda=settings.trace))
        for batch in oracle.batches(len(ours), settings.batch):
            rows = ours[batch]
            errors = (
                kit.of_moves(oracle.q(data.observations[rows]), data.actions[rows]) - goals[rows]
            )
            oracle.descend(errors.square().mean(), settings.learning_rate * (1 - within))

        if steps / run.steps * settings.iterations >= iteration + 1:
            nets.append(oracle.copy(f"member{len(nets)}"))
            population.append(oracle.policy(deterministic=True))
            payoffs = _with_the_newest(
                payoffs, population, settings.payoff_rounds, run.seed + steps
            )
            mixture = Mixture(population, kit.equilibrium(payoffs), seed=run.seed + steps)
            drawn[:] = mixture.initial_state()
        run.report(steps, mixture, checkpoint, members=len(mixture.parts))
    return mixture


def _with_the_newest(
    payoffs: np.ndarray, population: list[Policy], rounds: int, seed: int
) -> np.ndarray:
    """The game is symmetric, so what one member wins from another is what that one loses."""
    *earlier, newest = population
    grown = np.pad(payoffs, (0, 1))
    for at, other in enumerate(earlier):
        played = evaluate(newest, other, episode="round", matches=rounds, seed=seed, workers=1)
        grown[-1, at], grown[at, -1] = played.mean_reward, -played.mean_reward
    return grown
