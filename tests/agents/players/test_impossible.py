"""No agent answers an observation or a mask that no game gives."""

import numpy as np
import pytest

import blitz_agents
import blitz_env
from tables import DRAW, random_actions

AT = blitz_env.layout(players=3)
AGENTS = {
    **{name: blitz_agents.load(name) for name in ("random", "greedy", "threshold", "champion")},
    "search": blitz_agents.Search(budget=10),
    "cards policy": blitz_agents.Policy([(np.zeros((55, 748)), np.zeros(55))], view="cards"),
}


def discarding():
    batch = blitz_env.BatchEnv(3, players=3, seed=0)
    batch.reset()
    return batch, batch.step([DRAW] * 3)


@pytest.mark.parametrize("name", AGENTS)
def test_a_mask_must_be_its_observers(name):
    batch, step = discarding()
    noise = np.random.default_rng(0).integers(-128, 128, step.observation.shape, np.int8)
    others = batch.observe((step.seat + 1) % 3), step.observation[::-1], 0 * step.observation, noise
    for observations in others:
        with pytest.raises(ValueError, match=r"does not fit|no position"):
            AGENTS[name].act(observations, step.action_mask)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize(
    ("field", "values"),
    [
        *(
            (field, 1)
            for field in ("hand", "taken", "buried", "phase", "to_act", "knocker", "known")
        ),
        *[("discard_top", 0), ("lap", -1), ("stock_size", 99), ("in_play", 0)],
    ],
)
def test_an_observation_must_be_possible(name, field, values):
    _, step = discarding()
    step.observation[1, AT[field]] = values
    with pytest.raises(ValueError, match="Observation 1 is no position"):
        AGENTS[name].act(step.observation, step.action_mask)


@pytest.mark.parametrize(
    "options", [{"players": 16, "tokens": 0}, {"players": 13, "first_lap_knock": False}]
)
def test_all_that_a_game_gives_passes(options):
    batch, rng = blitz_env.BatchEnv(300, seed=0, **options), np.random.default_rng(0)
    step = batch.reset()
    for number in range(150):
        AGENTS["greedy"].act(step.observation, step.action_mask)
        assert len(AGENTS["greedy"].act(batch.observe(number % 13), 0 * step.action_mask)) == 300
        step = batch.step(random_actions(step.action_mask, rng))
