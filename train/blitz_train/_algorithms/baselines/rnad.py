"""Regularised Nash dynamics (Perolat and others, 2022), as in DeepNash.

Rewards are transformed: a seat pays for straying from a regularisation policy, and the others gain
what it pays. NeuRD finds that game's fixed point, which then becomes the regularisation policy.
Play is never more than a round behind learning, so V-trace's ratios are taken to be 1, and with
its λ of 1 a value's target is the plain return.
"""

from typing import Annotated

import numpy as np
import torch

from blitz_agents import Policy
from blitz_env import Transitions
from blitz_train import Run, kit


class RnadSettings(kit.Settings):
    games: kit.Games = 1024
    rollout: kit.Count = 2
    learning_rate: kit.Share = 0.002
    eta: Annotated[float, kit.Range(0, 10)] = 0.05
    iterations: kit.Count = 10
    logit_limit: Annotated[float, kit.Range(0, 100)] = 5.0
    target_rate: kit.Share = 0.05
    hidden: kit.Layers = (128, 128)
    threads: kit.Threads = 1


def train(run: Run) -> Policy:
    settings = RnadSettings.parse(run.options)
    torch.set_num_threads(settings.threads)
    nets = [kit.Net(run, name, settings.hidden) for name in ("net", "target", "newer", "older")]
    net, target, newer, older = nets  # the last two are regularisation policies
    if not run.checkpoint:
        for each in (target, newer, older):
            each.follow(net)

    def checkpoint() -> dict[str, np.ndarray]:
        return net.save() | target.save() | newer.save() | older.save()

    collector = kit.collector_for(run, settings.games, settings.rollout)
    step, games = collector.reset(), len(collector.env)
    rounds = np.arange(games)  # a number for each round, which no other has
    for rollout in kit.rollouts(run, games, settings.rollout):
        for _ in range(rollout.decisions):
            actions, log_probs = net.sample(step.observation, step.action_mask)
            step = collector.step(actions, log_probs=log_probs, rounds=rounds)
            rounds += games * step.round_over
        iteration, within = divmod(rollout.progress * settings.iterations, 1)
        if len(data := collector.take(whole_episodes=True)):
            loss = _loss(data, nets, min(2 * within, 1), settings, run.rules.players)
            net.descend(loss, settings.learning_rate * (1 - rollout.progress))
            target.follow(net, settings.target_rate)
        if rollout.steps / run.steps * settings.iterations >= iteration + 1:
            older.follow(newer)
            newer.follow(target)
        run.report(rollout.steps, target.policy, checkpoint)
    return target.policy()


def _loss(
    data: Transitions, nets: list[kit.Net], alpha: float, settings: RnadSettings, players: int
) -> torch.Tensor:
    """`alpha` eases the regularisation from the older policy to the newer."""
    logits, values = nets[0](data.observations)
    legal = torch.from_numpy(data.masks)
    with torch.no_grad():
        (_, baseline), (newer, _), (older, _) = (each(data.observations) for each in nets[1:])
        log_pi = kit.log_softmax(logits, data.masks)
        log_reg = kit.log_softmax(older, data.masks).lerp(kit.log_softmax(newer, data.masks), alpha)
        pi, penalties = log_pi.softmax(1), settings.eta * (log_pi - log_reg) * legal
        paid = (pi * penalties).sum(1)
        in_round = data.extras["rounds"]
        own = _sums_onward(paid.numpy(), in_round * players + data.seats)
        others = _sums_onward(paid.numpy(), in_round) - own
        returns = torch.from_numpy(data.returns() - own + others / (players - 1))

        # Each move's transformed value. The outcome counts for the move that was played.
        surprises = (returns + paid - baseline) / torch.from_numpy(data.extras["log_probs"]).exp()
        played = torch.nn.functional.one_hot(torch.from_numpy(data.actions), legal.shape[1])
        q = baseline[:, None] - penalties + played * surprises[:, None]
        advantages = q - (pi * q).sum(1, keepdim=True)

    # NeuRD pushes each logit by its advantage, unless it is already far out in that direction.
    centred = logits - (logits * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True)
    free = legal & (centred * advantages.sign() < settings.logit_limit)
    return ((values - returns).square() - (centred * advantages * free).sum(1)).mean()


def _sums_onward(terms: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each term, plus the later ones of its group."""
    order = np.argsort(groups, kind="stable")
    totals, sums = np.cumsum(terms[order], dtype=np.float64), np.empty_like(terms)
    last = np.searchsorted(groups[order], groups[order], "right") - 1
    sums[order] = totals[last] - totals + terms[order]
    return sums
