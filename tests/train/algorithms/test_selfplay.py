"""The parts of self-play PPO, against calculations by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

import blitz_agents
import blitz_env
import blitz_train
from blitz_agents import Policy
from blitz_agents.internal import MatchOdds
from blitz_env._spec.cards import as_set, parse_cards
from blitz_env.internal import COMPACT, Cpu
from blitz_env.internal.engine import DRAW, ENDED, KNOCK, TAKE, credit_decisions
from blitz_train._algorithms.selfplay.learner import Batch, Bonuses, _worth_learning_from
from blitz_train._algorithms.selfplay.settings import SelfPlaySettings
from blitz_train._algorithms.selfplay.trainer import SelfPlay
from blitz_train._algorithms.shared.experience import Experience
from blitz_train._algorithms.shared.hardware import Hardware
from blitz_train._algorithms.shared.network import Network, first_weights
from blitz_train._algorithms.shared.opponents import AskedOpponent, MlpOpponent
from blitz_train._algorithms.shared.optimizer import Descent, Optimizer, orthogonalise
from blitz_train._algorithms.shared.table import Lesson, Table
from blitz_train._kernels.choosing import sample_actions
from blitz_train._kernels.luck import LUCK_WIDTH, write_luck
from blitz_train._kernels.peek import PEEK_WIDTH, peek
from tables import patient_actions, random_actions

SEATS = 3


def one_game(*seats):
    experience = Experience(1, SEATS, 8, 1, torch.float32, Cpu())
    for seat in seats:
        experience.add(np.array([seat]))
    return experience


def end_round(experience, *paid):
    flags = np.array([[True], [False]])
    outcome = np.array([0]), *flags, np.float32([paid]), np.zeros((1, SEATS), bool), False
    links = experience.latest, experience.rewards, experience.successors
    Cpu().run(credit_decisions, 1, *outcome, *links)


def advantages(experience, values):
    return experience.advantages(torch.tensor(values), experience.rewards, 0.5).tolist()


def test_advantages_follow_each_seats_own_decisions():
    experience = one_game(0, 1, 2, 0)
    end_round(experience, 2, -1, -1)
    last = 2 - 0.5
    expected = [0.5 - 0.25 + 0.5 * last, -1 - 0.125, -1 + 0.5, last]
    assert advantages(experience, [9, 9, 9, 0.25, 0.125, -0.5, 0.5]) == [0, 0, 0, *expected]


def test_a_cut_off_is_bootstrapped_from_the_seats_own_next_decision():
    experience = one_game(0, 1, 0)
    assert experience.closed()[SEATS:].tolist() == [True, False, False]
    assert advantages(experience, [9, 9, 9, 0.25, 9, 1])[SEATS] == 1 - 0.25

    experience.forget_closed()  # the two open decisions wait for their outcome
    end_round(experience, 1, -1, 5)
    assert advantages(experience, [0.0, 0, 0]) == [1, -1, 0]


def sample(logits, mask, rows=20_000):
    actions, log_probs = np.empty(rows, np.int64), np.empty(rows, np.float32)
    tiled = np.tile(np.float32(logits)[:, None], rows), np.tile(np.bool_(mask), (rows, 1))
    sample_actions(rows, *tiled, np.uint64(0), actions, log_probs)
    return actions, log_probs


def test_the_sampler_follows_the_masked_softmax():
    actions, log_probs = sample(np.log([1, 50, 3]), [1, 0, 1])
    assert np.bincount(actions) / len(actions) == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert np.exp(log_probs) == pytest.approx(np.where(actions, 0.75, 0.25))


@pytest.mark.parametrize("logit", [np.nan, np.inf, -np.inf, -1e38])
def test_no_logit_makes_the_sampler_pick_a_masked_action(logit):
    assert set(sample([1e38, logit, logit, 1e38], [0, 1, 1, 0])[0]) <= {1, 2}


def test_match_odds():
    chances, _ = MatchOdds(3).chances(np.array([[4, 4, 4], [2, 1, 0], [3, 0, 0]]))
    assert chances == pytest.approx(np.array([[1 / 3] * 3, [0.75, 0.25, 0], [1, 0, 0]]), abs=0.01)


def patient_logits(features):
    return torch.tensor([0.0, 0, -2, 0, 0, 0, 0])[:, None].repeat(1, len(features))


def table_of(players, reward="odds", opponent=None, **rules):
    lesson = Lesson("compact", "match", reward, 1, torch.float32, None, 0)
    return Table(64, blitz_env.Rules(players=players, **rules), lesson, 0, Cpu(), opponent)


@pytest.mark.parametrize("reward", ["odds", "round"])
@pytest.mark.parametrize("opponent", [None, "greedy"])
def test_a_seat_that_loses_a_life_alone_is_the_one_charged(reward, opponent):
    table = table_of(SEATS, reward, opponent and AskedOpponent(blitz_agents.load(opponent)))
    experience, lives, checked = table.experience, table.set.games["seats"]["lives"][:, :SEATS], 0
    table.play(patient_logits, 0, 0)
    for turn in range(300):
        before, waiting = lives.copy(), experience.latest[:, 0].numpy().copy()
        acting = table.set.turns() == 0
        waiting[acting] = experience.size + np.flatnonzero(acting)
        table.play(patient_logits, 1, turn)
        lost = before - lives
        alone = (lost >= 0).all(1) & ((lost > 0).sum(1) == 1) & (before > 0).all(1) & (waiting >= 0)
        assert (experience.successors[waiting[alone]] == ENDED).all()
        assert ((experience.rewards[waiting[alone]] < 0).numpy() == (lost[alone, 0] > 0)).all()
        checked += alone.sum()
        experience.forget_closed()
    assert checked > 50


@pytest.mark.parametrize(
    ("players", "rules"), [(2, {}), (5, {}), (3, {"pack": "piquet", "three_of_a_kind": 30.5})]
)
def test_luck_cancels_over_the_cards_that_could_be_on_top(players, rules):
    table, rows = table_of(players, **rules), np.arange(64)
    luck, rng, varied = np.empty((64, LUCK_WIDTH), np.float32), np.random.default_rng(0), 0
    for turn in range(40):
        table.play(patient_logits, 1, turn)
        table.experience.forget_closed()
        masks, games = table.set.current().action_mask, table.set.games.copy()
        actions = table.set.card_actions(rows, random_actions(masks, rng), COMPACT)
        total, sizes = np.zeros_like(luck), games["stock_size"]
        for place in range(sizes.max()):
            games["stock"][rows, sizes - 1] = table.set.games["stock"][:, place]
            games["stock"][:, place] = table.set.games["stock"][rows, sizes - 1]
            write_luck(64, games, actions, luck)
            total += luck * (place < sizes)[:, None]
            varied |= luck.any(0)
            games["stock"] = table.set.games["stock"]
        assert np.abs(total).max() < 1e-4
    assert varied.all()


def game_of(*hands, stock="KS", top="2H", **rules):
    games = table_of(len(hands), **rules).set.games[:1]
    games["buried"] = games["rules"]["pack"] & ~as_set(parse_cards(" ".join([*hands, stock, top])))
    stock = parse_cards(stock)
    games["seats"]["hand"][0, : len(hands)] = [as_set(parse_cards(hand)) for hand in hands]
    games["turn"], games["top"] = 0, parse_cards(top)[0]
    games["stock_size"], games["stock"][0, : len(stock)] = len(stock), stock
    return games


# Of the three cards left, the top one gives the first hand 31. Another gives the second 27.
FIRST, SECOND = [2 / 3] * 4 + [0, 0], [-1 / 3] * 3 + [0, -1 / 3, -1 / 3]


@pytest.mark.parametrize(
    ("action", "first", "expected"),
    [(DRAW, 0, FIRST + SECOND), (KNOCK, LUCK_WIDTH // 2, SECOND + FIRST), (TAKE, 0, [0] * 12)],
)
def test_luck_by_hand(action, first, expected):
    games = game_of("KH QH 3C", "9S 8S 4C", stock="KS 2D AH")
    luck = np.ones((1, LUCK_WIDTH), np.float32)
    write_luck(1, games, np.array([action]), luck)
    assert np.roll(luck[0], -first).tolist() == pytest.approx([*expected, *[0] * 12])


@pytest.mark.parametrize(
    ("three_of_a_kind", "expected"),
    [(None, [0] * 6), (30, [0.5, 0.5, 0.5, 0, 0.5, 0]), (30.5, [0.5, 0.5, 0.5, 0, 0.5, 0.5])],
)
def test_a_third_of_a_kind_is_lucky_where_it_counts(three_of_a_kind, expected):
    games = game_of("7C 7D 2S", "KH QH JH", stock="3H 7H", three_of_a_kind=three_of_a_kind)
    luck = np.empty((1, LUCK_WIDTH), np.float32)
    write_luck(1, games, np.array([DRAW]), luck)
    assert luck[0, :6].tolist() == expected


@pytest.mark.parametrize(
    ("three_of_a_kind", "mine", "with_top"), [(None, 4, 7), (30, 30, 30), (30.5, 30.5, 30.5)]
)
def test_the_critic_sees_what_hands_score(three_of_a_kind, mine, with_top):
    games = game_of("4C 4D 4H", "7C 7D 2S", top="7H", three_of_a_kind=three_of_a_kind)
    peeks = np.empty((1, PEEK_WIDTH), np.float32)
    peek(1, games, peeks)
    assert 5 * peeks[0, [2, 7]] == pytest.approx([with_top - 7, mine - 7])


def trainer_of(**settings):
    run = SimpleNamespace(rules=blitz_env.Rules(), seed=0, episode="match", view="compact")
    return SelfPlay(run, SelfPlaySettings(**settings), Hardware("cpu", "float32", 1))


def test_knowing_the_luck_takes_most_noise_out_of_advantages():
    trainer = trainer_of(games=512, start_from="champion", sharpness=1, critic_warmup=1)
    learner, table = trainer.learner, trainer._tables[0]
    for seed in range(20):
        learner.update(trainer.play(32, seed), 0, seed)
    table.play(learner.actor, 32, 20)
    knowing = learner.judge(table.experience).advantages.var()
    table.experience.luck.zero_()
    assert knowing < 0.5 * learner.judge(table.experience).advantages.var()


def test_a_blind_critic_knows_no_luck():
    assert not trainer_of(games=64, critic_peeks=False).play(8, 0).luck.any()


def test_the_critic_learns_from_its_share(monkeypatch):
    trainer, taught = trainer_of(games=64, critic_share=0.5), []
    batch, teach = trainer.play(32, 0), trainer.learner.critic_loss
    monkeypatch.setattr(
        trainer.learner, "critic_loss", lambda *task: taught.append(task[1]) or teach(*task)
    )
    trainer.learner.update(batch, 0, 0)
    assert len(torch.cat(taught).unique()) == round(batch.closed.sum().item() / 2)


@pytest.mark.parametrize("name", ["champion-v0", "standardised"])
def test_a_frozen_network_makes_its_agents_moves(name):
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=shape), np.zeros(shape[0])) for shape in ((9, 192), (7, 9))]
    scaled = Policy(layers, activation="tanh", normalize=(np.ones(192), np.ones(192) / 9, 0.1))
    agent, table = blitz_agents.load(scaled if name == "standardised" else name), table_of(5)
    rows, sizes = torch.arange(64), set()
    for turn in range(900):
        table.play(patient_logits, 1, turn)
        table.experience.forget_closed()
        if turn % 100 == 0:
            task = table.set, rows, table.set.current()
            moves = MlpOpponent(agent, 5, Hardware("cpu", "float32", 1)).moves(*task)
            assert (moves == AskedOpponent(agent).moves(*task)).all()
            sizes |= set((table.set.games["seats"]["lives"] > 0).sum(1))
    assert sizes == {2, 3, 4, 5}


def test_the_actors_loss_by_hand():
    """A new actor finds two legal moves equally likely, so the ratios are 2, 2 and 1."""
    learner, batch = trainer_of(games=1).learner, Batch.empty(3, torch.float32, "cpu")
    batch.inputs.zero_(), batch.actions.zero_(), batch.masks.copy_(torch.arange(7) < 2)
    batch.log_probs.copy_(torch.tensor([0.25, 0.25, 0.5]).log())
    batch.advantages.copy_(torch.tensor([1, -1, 3]))
    bonuses = Bonuses(entropy=0.1, barrier=0.01)
    loss = learner.actor_loss(batch, torch.tensor([1.0, 1, 2]), bonuses, torch.arange(3)).total
    assert loss.item() == pytest.approx(-(1.2 - 2 + 2 * 3) - (0.1 - 2 * 0.01) * 4 * np.log(2))
    # The clipped decision adds nothing to the slope of the last bias.
    assert learner.actor.gradient(loss)[-7:].tolist() == pytest.approx([-2, 2, 0, 0, 0, 0, 0])


def test_the_barrier_pulls_up_a_move_that_entropy_has_given_up(tmp_path):
    Policy([(np.zeros((7, 192)), np.eye(7)[0] * 30)]).save(start := tmp_path / "a.safetensors")
    learner = trainer_of(games=1, start_from=start, sharpness=1).learner
    batch = Batch.empty(1, torch.float32, "cpu")
    for column in batch:
        column.zero_()
    batch.masks[0, :2] = True
    slopes = [
        learner.actor.gradient(learner.actor_loss(batch, torch.ones(1), each, torch.arange(1))[0])
        for each in (Bonuses(1, 0), Bonuses(0, 1))
    ]
    assert [slope[-6].item() for slope in slopes] == pytest.approx([0, -1], abs=1e-6)


def test_the_barrier_is_in_rewards_and_entropy_in_spreads():
    settings = SelfPlaySettings(entropy_start=0.4, entropy_end=0, barrier_start=0, barrier_end=0.4)
    assert Bonuses.at(settings, 0.25, spread=0.5) == pytest.approx((0.3, 0.2))


def test_the_actor_plays_looser_than_the_agent_that_it_starts_from_and_saves():
    trainer = trainer_of(games=64, start_from="champion-v1", sharpness=4)
    start, batch = blitz_agents.load("champion-v1").policy_for(2), trainer.play(4, 0)
    features, masks = batch.inputs[:, :192], batch.masks.numpy()
    logits, _ = start.scorer(features.numpy(), masks, None)
    played = trainer.learner.actor(features).detach().numpy().T
    np.testing.assert_allclose(4 * played, logits, atol=1e-3)
    np.testing.assert_array_equal(trainer.policy().layers[-1][0], start.layers[-1][0])


def test_a_table_is_a_size_or_some_house_rules():
    trainer = trainer_of(games=6, tables=[3, {"three_of_a_kind": 30}, {"players": 4, "tokens": 1}])
    expected = [{"players": 3}, {"three_of_a_kind": 30}, {"players": 4, "tokens": 1}]
    assert [each.set.rules for each in trainer._tables] == [blitz_env.Rules(**r) for r in expected]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (17, "tables must be a whole number from 2 to 16"),
        ({"token": 1}, "tokens"),
        ({"tokens": -1}, "tokens must"),
    ],
)
def test_a_bad_table_is_refused_before_the_run_has_a_folder(table, message, tmp_path):
    with pytest.raises(blitz_env.UserError, match=message):
        blitz_train.train(tables=[table], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("view", ["compact-v0", "compact-v1"])
def test_a_starting_policy_keeps_its_view(view, tmp_path):
    Policy([(np.zeros((7, 192)), np.zeros(7))], view=view).save(start := tmp_path / "a.safetensors")
    quick = {"steps": 16, "games": 2, "curve_points": 1, "curve_matches": 2, "eval_matches": 0}
    assert blitz_train.train(out=tmp_path / "run", start_from=start, **quick).agent.view == view


def test_the_sample_of_certain_moves_weighs_as_much_as_all_of_them():
    log_probs = torch.tensor([0.5, 0.75, 1.0]).log().repeat(100_000)
    sampled, weights = _worth_learning_from(log_probs, torch.Generator().manual_seed(0))
    chosen = sampled.nonzero()[:, 0]
    assert (chosen % 3).bincount().tolist() == pytest.approx([100_000, 50_000, 5000], rel=0.05)
    assert (chosen % 3).bincount(weights[chosen]).tolist() == pytest.approx([100_000] * 3, rel=0.05)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_muon_evens_out_a_step(shape):
    matrix = torch.tensor(
        np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 9, shape[1])
    )
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert left.T @ orthogonalise(matrix) @ right.T == pytest.approx(np.eye(8), abs=0.35)


def test_without_muon_the_steps_are_those_of_adamw():
    ours, rng = first_weights([5, 8, 3], 1.0, 0), torch.Generator().manual_seed(0)
    optimizer = Optimizer(ours, Descent(False, weight_decay=0.5), torch.float32)
    theirs = torch.nn.utils.parameters_to_vector(ours)
    adamw = torch.optim.AdamW([theirs], 0.01, (0.9, 0.99), weight_decay=0.5)
    for size in (0.01, 1, 0.1):
        theirs.grad = size * torch.randn(len(theirs), generator=rng)
        optimizer.step(theirs.grad, 0.01)
        torch.nn.utils.clip_grad_norm_(theirs, 1)
        adamw.step()
    torch.testing.assert_close(torch.nn.utils.parameters_to_vector(ours), theirs)


def test_a_dead_units_momentum_never_turns_denormal():
    optimizer = Optimizer(first_weights([2, 2, 1], 1.0, 0), Descent(), torch.float32)
    optimizer.step(torch.full([9], 1e-30), 0.01)
    for _ in range(200):
        optimizer.step(torch.zeros(9), 0.01)
    assert all((each >= torch.finfo().tiny).all() for each in optimizer.state().values())


def test_a_policy_picks_the_moves_of_its_network():
    network = Network(first_weights([192, 32, 32, 7], 1.0, 0), "cpu", torch.float32, Descent())
    batch, rng = blitz_env.BatchEnv(300, players=3, seed=0), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(7):
        step = batch.step(patient_actions(step.action_mask, rng))
    features, masks = blitz_env.to_compact(step.observation, step.action_mask)
    logits = network(torch.from_numpy(features)).detach().numpy().T
    chosen = blitz_env.actions_from_compact(
        step.observation, np.where(masks, logits, -np.inf).argmax(1)
    )
    assert (Policy(network.layers()).act(step.observation, step.action_mask) == chosen).all()
