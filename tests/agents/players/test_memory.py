"""Agents that remember, and agents that choose their view, wherever an agent can play."""

import copy
import pickle
import signal

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO

import blitz_agents
import blitz_env
import blitz_train
from remembering import Auditor, Counter
from tables import KNOCK, random_actions

TINY = {"games": 8, "rollout": 8, "hidden": [8], "critic_hidden": [8], "curve_matches": 4}


def vector(opponents, games=6, **options):
    return gymnasium.make_vec("Blitz-v0", games, opponents=opponents, tokens=1, **options)


def play_on(env, steps=60):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        seen.append(env.step(random_actions(env.action_masks(), rng))[0])
    return np.array(seen)


@pytest.mark.parametrize("listed", [False, True])
def test_a_memory_belongs_to_one_seat_of_one_match(listed, tmp_path):
    """Each memory's decisions are those of exactly one seat in one recorded match."""
    auditor, record = Auditor(), tmp_path / "matches.jsonl"
    opponents = [auditor] * 3 if listed else auditor
    blitz_agents.evaluate(auditor, opponents, players=4, tokens=1, matches=40, record=record)
    data = blitz_env.load_dataset(record, view="history")
    assert sorted(auditor.diaries) == sorted(diaries_in(data))


def diaries_in(data, first_seat=0):
    for match, seat in {*zip(data.matches, data.seats, strict=True)}:
        if seat >= first_seat:
            own = (data.matches == match) & (data.seats == seat)
            yield [row.tobytes() for row in data.observations[own]]


@pytest.mark.parametrize(
    "make",
    [
        vector,
        lambda agent, **options: blitz_train.make_vec_env(6, opponents=agent, tokens=1, **options),
    ],
)
def test_opponents_start_afresh_with_each_match_of_an_environment(make, tmp_path):
    auditor, record = Auditor(), tmp_path / "matches.jsonl"
    env = make(auditor, players=3, seed=0, record=record)
    env.reset()
    play_on(env, 5)
    env.reset()
    play_on(env, 100)
    finished = list(diaries_in(blitz_env.load_dataset(record, view="history"), first_seat=1))
    assert len(finished) > 30 and all(diary in auditor.diaries for diary in finished)


@pytest.mark.parametrize(
    "duplicate",
    [lambda env: env.clone(), copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))],
)
def test_a_copy_takes_its_memories_along(duplicate):
    env = vector(Counter(), players=3)
    env.reset(seed=0)
    play_on(env, 3)
    twin, forgetful = duplicate(env), duplicate(env)
    twin.set_opponents(twin.opponents)  # who keep their seats, and so their memories
    forgetful.set_opponents(Counter())
    played = play_on(env)
    assert np.array_equal(play_on(twin), played) and not np.array_equal(play_on(forgetful), played)


def test_a_snapshot_brings_the_memories_back():
    env = vector(Counter(), players=3)
    env.reset(seed=0)
    before = play_on(env, 3)[-1]
    snapshot, played = env.snapshot(), play_on(env)
    for other in (env, env, vector(Auditor(), players=3)):
        assert np.array_equal(other.restore(snapshot)[0], before)
        assert np.array_equal(play_on(other), played)
    with pytest.raises(ValueError, match="kind or size"):
        vector(Counter(), 2, players=3).restore(snapshot)


def test_a_single_environment_goes_back_from_the_end_of_its_episode():
    env = gymnasium.make("Blitz-v0", opponents=Counter(), tokens=0).unwrapped
    env.reset(seed=0)

    def finish():
        steps = [env.step(env.action_masks().argmax())]
        while not steps[-1][2]:
            steps.append(env.step(env.action_masks().argmax()))
        return [step[0].tobytes() for step in steps]

    snapshot, played = env.snapshot(), finish()
    env.restore(snapshot)
    assert finish() == played


def test_in_a_tournament_and_at_the_terminal(blitz):
    alone = blitz_agents.evaluate("greedy", Counter(), matches=40).win_rate
    result = blitz_agents.tournament(["remembering:make", "greedy"], matches=40, workers=2)
    assert result.win_rates["greedy"]["remembering:make"] == alone
    run = blitz("play", "remembering:make", "--seed", 1, input="d1 " * 200)
    assert run.code == 0 and "knocked" in run.out


def test_a_probe_resumes_with_its_opponents_memories(tmp_path, monkeypatch):
    def probe(name, **more):
        return blitz_train.exploit("remembering:make", out=tmp_path / name, matches=4, **more)

    def interrupt(now):
        if now.steps_done >= 300:
            signal.raise_signal(signal.SIGINT)

    settings = TINY | {"steps": 900, "curve_points": 1}
    whole = probe("whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        probe("parts", progress=interrupt, **settings)
    parts = probe("parts", resume=True)
    first, second = (blitz_agents.load(each.folder).layers[0][0] for each in (whole, parts))
    assert np.array_equal(first, second)


def test_an_agent_gets_the_view_and_the_actions_that_it_asks_for():
    policy = blitz_agents.Policy([(np.random.default_rng(0).normal(size=(7, 192)), np.zeros(7))])

    class Compact:
        observes, name = "compact", "policy"

        def act(self, observations, masks):
            return np.where(masks, observations @ policy.layers[0][0].T, -np.inf).argmax(1)

    results = (blitz_agents.evaluate(each, players=3, matches=60) for each in (Compact(), policy))
    assert next(results) == next(results)


def test_each_seat_of_each_match_gets_an_initial_state_of_its_own(tmp_path):
    class Numbered(Auditor):
        def initial_state(self):
            self.diaries.append([])
            return np.array(len(self.diaries) - 1)

    agent, record = Numbered(), tmp_path / "matches.jsonl"
    blitz_agents.evaluate(agent, agent, players=3, tokens=1, matches=30, record=record)
    assert sorted(agent.diaries) == sorted(diaries_in(blitz_env.load_dataset(record, "history")))


def test_calling_an_agent_with_memory_takes_and_gives_its_state():
    agent, seen = blitz_agents.load(Counter()), blitz_env.Position("2C 3D 4H", "5S").observe()
    assert agent(seen, np.array([4])) == (KNOCK, 5)
    with pytest.raises(ValueError, match="initial_state"):
        agent(seen)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"observes": "histroy"}, "observes must be one of"),
        ({"initial_state": np.zeros(1)}, "must be a function"),
        ({"initial_state": lambda: {}}, "NumPy array of numbers"),
        ({"act": lambda observations, masks: 0}, r"must take \(observations, masks, state\)"),
        ({"act": lambda _, masks, state: masks.argmax(1)}, r"return \(actions, state\)"),
        ({"act": lambda _, masks, state: (masks.argmax(1), state[0])}, "a row like"),
        ({"act": lambda _, masks, state: (masks.argmax(1), state + 0.5)}, "state of float64"),
    ],
)
def test_a_mistake_in_the_protocol_is_named(change, cause):
    agent = Counter()
    vars(agent).update(change)
    with pytest.raises(blitz_env.UserError, match=cause):
        blitz_agents.evaluate(agent, matches=8)


@pytest.mark.filterwarnings("ignore:An illegal action was replaced")
@pytest.mark.parametrize("view", ["compact", "history"])
def test_recurrent_ppo_makes_the_moves_of_predict(view, tmp_path):
    network = {"lstm_hidden_size": 8, "n_lstm_layers": 2, "net_arch": [8]}
    env = blitz_train.make_vec_env(2, view=view)
    model = RecurrentPPO(
        "MlpLstmPolicy", env, n_steps=4, batch_size=8, policy_kwargs=network, seed=0
    )
    model.learn(8)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights)
    model.save(tmp_path / "model")
    for number, agent in enumerate([blitz_agents.from_sb3(model), f"sb3:{tmp_path}"]):
        record = tmp_path / f"{number}.jsonl"
        blitz_agents.evaluate(agent, "greedy", matches=6, record=record)
        data, forgetting_shows = blitz_env.load_dataset(record, view), False
        for match in range(6):
            own, state = (data.matches == match) & (data.seats == 0), None
            for seen, mask, made in zip(
                data.observations[own], data.masks[own], data.actions[own], strict=True
            ):
                action, state = model.predict(seen.astype(np.float32), state, deterministic=True)
                assert made == action or not mask[action]
                fresh = model.predict(seen.astype(np.float32), deterministic=True)[0]
                forgetting_shows |= mask[fresh] and fresh != made
        assert forgetting_shows or view == "history"  # there, few of its 55 choices are legal
    copy.deepcopy(vector(blitz_agents.from_sb3(model)))
