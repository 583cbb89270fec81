"""Exact answers, against known values and against a plain walk that the referee plays."""

import copy
import dataclasses
import itertools
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_env
import referee
import tables
from blitz_agents import exploitability, solve
from blitz_agents._exact.game import SmallGame, Subgame
from blitz_env import Rules, UserError

TINY = Rules.named("tiny")
STORED = Path(__file__).parents[2] / "data" / "solution-v1.safetensors"
TINY_VALUE = 0.269642857


def tiny(**changes):
    return dataclasses.replace(TINY, **changes)


@pytest.mark.parametrize(
    ("game", "states", "value"), [("tiny", 7560, 0.366555060), ("small", 994_140, 0.558700305)]
)
def test_uniform_play(game, states, value):
    shares = []
    result = exploitability("random", Rules.named(game), workers=2, progress=shares.append)
    assert result.information_states == states and result.value == pytest.approx(value, abs=1e-8)
    assert shares == sorted(shares) and shares[-1] == 1


def plain_best_response(rules, first_discard, seat):
    """What a seat with perfect recall wins against uniform play, over every order of the cards."""

    def worth(worlds):
        """`worlds` are the referees, with their weights, that the seat cannot tell apart."""
        judge = worlds[0][0]
        if judge.over:
            return sum(weight * each.collect()[0][seat] for each, weight in worlds)
        if judge.turn.seat == seat:
            return max(follow([(*each, a) for each in worlds]) for a in judge.legal_actions())
        options = [(each, weight, each.legal_actions()) for each, weight in worlds]
        return follow([(each, w / len(legal), a) for each, w, legal in options for a in legal])

    def follow(moves):
        seen = defaultdict(list)
        for before, weight, action in moves:
            judge = copy.copy(before)
            judge.__dict__.update(copy.deepcopy(vars(before), {id(rules): rules}))
            judge.play(action)
            seen[action, judge.over, *sorted(judge.players[seat].hand)].append((judge, weight))
        return sum(map(worth, seen.values()))

    rest, dealt = set(referee.pack_of(rules)) - {first_discard}, defaultdict(list)
    for first in itertools.combinations(rest, 3):
        for second in itertools.combinations(rest - {*first}, 3):
            hands = itertools.chain(*zip(first, second, strict=True))
            deck = [*hands, first_discard, *rest - {*first, *second}]
            judge = referee.Referee(rules, 1, deck.copy, list, episode="round")
            judge.deal()
            dealt[judge.over, frozenset((first, second)[seat])].append((judge, 1 / 140))
    return sum(map(worth, dealt.values()))


# A 31 can be made, three of a kind too, and the stock of one card runs out with every draw.
BUSY = "9C 9D 9H 10S JS QS AS AH"


@pytest.mark.parametrize(
    ("house", "seat"),
    [
        ({"three_of_a_kind": 30, "knocker_safe_in_tie": False, "tokens": 0}, 0),
        ({"three_of_a_kind": 30.5, "knocker_penalty": 1}, 1),
        ({"first_lap_knock": False, "empty_stock": "reshuffle"}, 0),
    ],
    ids=str,
)
def test_house_rules_are_followed(house, seat):
    rules, card = tiny(pack=BUSY, **house), blitz_env.parse_cards("QS")[0]
    subgame = Subgame(SmallGame(rules), card)
    wins, _ = subgame.respond(subgame.uniform_policy())
    assert wins[seat] == pytest.approx(plain_best_response(rules, card, seat))


def wins_when_played_out(result, agent):
    played = blitz_agents.evaluate(result.best_response, agent, episode="round", matches=60_000)
    mean, (low, high) = played.mean_reward, played.interval
    return abs(mean - result.value) < high - low < 0.01


def test_the_best_response_wins_the_figure():
    result = exploitability("greedy", tiny(pack=BUSY, empty_stock="reshuffle"))
    assert wins_when_played_out(result, "greedy") and result.best_response.observes == "cards"


def test_where_the_cards_view_is_not_enough_a_strategy_remembers(tmp_path, monkeypatch):
    monkeypatch.setattr("blitz_agents._exact.solve._FIRST_CHECK", 2)
    rules = Rules(pack="10S JS QS KS AS 10H JH AH", max_laps=2, first_lap_knock=False)
    solve(rules, target=1).save(tmp_path / "solution.safetensors")
    solution = blitz_agents.load(tmp_path / "solution.safetensors")
    result = exploitability(solution, rules)
    assert result.value == pytest.approx(solution.exploitability, abs=1e-12)
    assert wins_when_played_out(result, solution) and result.best_response.observes == "history"


class Sampler:
    def __init__(self, fresh=False):
        self.rng, self.fresh = np.random.default_rng(0), fresh

    def act(self, observations, masks):
        return tables.random_actions(masks, np.random.default_rng(0) if self.fresh else self.rng)


class Scaled(Sampler):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale

    def probabilities(self, observations, masks):
        return self.scale * masks / masks.sum(1, keepdims=True)


class SaysItIsFixed(Sampler):
    deterministic = True


class SaysItIsUniform(Scaled):
    """It makes this share of its moves as `threshold` does."""

    def __init__(self, share):
        super().__init__(1)
        self.share, self.real = share, blitz_agents.load("threshold", TINY)

    def act(self, observations, masks):
        chosen = self.rng.random(len(masks)) < self.share
        return np.where(
            chosen, self.real.act(observations, masks), super().act(observations, masks)
        )


class LooksAtOtherRows:
    def act(self, observations, masks):
        return np.where(masks[:, 2] & (masks[:, 2].mean() < 0.9), 2, masks.argmax(1))


class NeedsNoMasks(Sampler):
    def probabilities(self, observations): ...


class Remembers(Sampler):
    def initial_state(self):
        return np.zeros(1)

    def act(self, observations, masks, state): ...


def test_a_network_is_scored_as_it_plays():
    layers = [(np.random.default_rng(0).normal(size=(7, 192)), np.zeros(7))]
    network = blitz_agents.Policy(layers, rules=TINY)

    class InItsOwnView:
        observes = "compact"

        def probabilities(self, observations, masks):
            weights = masks * np.exp(observations @ layers[0][0].T)
            return weights / weights.sum(1, keepdims=True)

        def act(self, observations, masks):
            return (
                self.probabilities(observations, masks) / rng.exponential(size=masks.shape)
            ).argmax(1)

    rng = np.random.default_rng(0)
    likeliest = exploitability(network, TINY)
    sampled = exploitability(blitz_agents.load(network, deterministic=False), TINY)
    assert (likeliest.samples, sampled.samples) == (False, True)
    assert abs(likeliest.value - sampled.value) > 0.001
    assert exploitability(InItsOwnView(), TINY).value == pytest.approx(sampled.value, abs=1e-6)


@pytest.mark.parametrize(
    ("agent", "rules", "cause"),
    [
        (Sampler(), TINY, "two different moves"),
        (Sampler(fresh=True), TINY, "two different moves"),
        (SaysItIsFixed(), TINY, "two different moves"),
        (SaysItIsUniform(1), TINY, "does not play by its own probabilities"),
        (SaysItIsUniform(0.1), TINY, "does not play by its own probabilities"),
        (LooksAtOtherRows(), TINY, "Rows must not mix"),
        ("search", TINY, "samples its moves"),
        (STORED, tiny(knocker_penalty=1), "plays only with knocker_penalty=2"),
        (STORED, tiny(three_of_a_kind=30), "plays only with three_of_a_kind=None"),
        (STORED, tiny(tokens=0), "plays only with tokens=3"),
        (Scaled(2), TINY, "add up to 1"),
        (Scaled(np.nan), TINY, "add up to 1"),
        (NeedsNoMasks(), TINY, r"probabilities must take .observations, masks."),
        (Remembers(), TINY, "has memory"),
        ("random", Rules(max_laps=1), r"52 cards and max_laps=1 has up to 2,\d{3},\d{3},\d{3} inf"),
        ("random", Rules(max_laps=120), "far more than 1e.18 information states"),
        ("random", Rules(pack="piquet", players=3), "players=2, not players=3"),
    ],
)
def test_refusals(agent, rules, cause):
    with pytest.raises(UserError, match=cause):
        exploitability(agent, rules, workers=2)


def test_a_solution_is_as_good_as_it_says(tmp_path):
    solution = solve(TINY, target=1e-3)
    solution.save(tmp_path / "solution.safetensors")
    again = exploitability(tmp_path / "solution.safetensors", TINY)
    assert again.value == pytest.approx(solution.exploitability, abs=1e-12) and again.value < 1e-3
    assert blitz_agents.evaluate(solution, "random", rules=TINY, matches=200).win_rate > 0.6
    assert blitz_agents.evaluate("random", solution, tokens=1, matches=2).rules == tiny(tokens=1)
    assert exploitability(solution) == exploitability(solution, TINY)
    with pytest.raises(UserError, match=r"plays only with .*pack="):
        blitz_agents.evaluate(solution, rules=Rules())


def test_an_agent_keeps_its_game_behind_a_factory(tmp_path, monkeypatch):
    solve(TINY, target=0.01).save(tmp_path / "solution.safetensors")
    (tmp_path / "forgetful.py").write_text(
        "from blitz_agents import load\n"
        "solution = lambda rules, seed: load('solution.safetensors')\n"
        "champion = lambda rules, seed: load('champion')\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    assert exploitability("forgetful:solution", TINY).value <= 0.01
    with pytest.raises(UserError, match="plays only with knocker_penalty=2"):
        exploitability("forgetful:solution", tiny(knocker_penalty=1))
    house = tiny(three_of_a_kind=30.5)
    made = exploitability("forgetful:champion", house)
    assert made.value == pytest.approx(exploitability("champion", house).value)
    assert made.made_for == {"forgetful:champion": Rules()}


def test_solving_under_a_callers_strict_floating_point_errors():
    with np.errstate(all="raise"):
        assert solve(TINY, target=1e-3, workers=1).exploitability <= 1e-3


def test_an_object_plays_as_it_is_asked_to_or_is_refused():
    assert exploitability(Scaled(1), TINY).value == pytest.approx(0.366555060)
    fixed, first = blitz_agents.load(Scaled(1), deterministic=True), tables.Scripted()
    assert exploitability(fixed, TINY).by_seat == exploitability(first, TINY).by_seat
    for agent in (Sampler(), SaysItIsFixed(), "search"):
        with pytest.raises(UserError, match="deterministic"):
            blitz_agents.load(agent, deterministic=True)


def test_a_solution_is_never_lost_and_replaces_nothing(blitz, tmp_path, monkeypatch):
    def slowly(*arguments, **options):
        (tmp_path / "x.safetensors").write_text("mine")
        return blitz_agents.load(STORED)

    monkeypatch.setattr(blitz_agents, "solve", slowly)
    (tmp_path / "a-file").touch()
    assert blitz("solve", "--game", "tiny", "--out", "a-file/x.safetensors").code == 2
    assert not (tmp_path / "x.safetensors").exists()
    assert "x-2.safetensors" in blitz("solve", "--game", "tiny", "--out", "x.safetensors").out
    assert (tmp_path / "x.safetensors").read_text() == "mine"
    assert blitz_agents.load(tmp_path / "x-2.safetensors").rules == TINY


def test_a_stored_solution_and_a_damaged_one(tmp_path):
    solution = blitz_agents.load(STORED)
    assert exploitability(solution, TINY).value == pytest.approx(solution.exploitability)
    (tmp_path / "bad.safetensors").write_bytes(STORED.read_bytes().replace(b"counts", b"cOunts"))
    with pytest.raises(UserError, match="damaged solution"):
        blitz_agents.load(tmp_path / "bad.safetensors")
    step = blitz_env.BatchEnv(2, seed=0).reset()
    with pytest.raises(UserError, match="no position of the game"):
        solution.act(step.observation, step.action_mask)


def test_the_commands(blitz):
    solving = "solve", "--game", "tiny", "--target", 1e-7, "--out", "tiny.safetensors"
    solved = json.loads(blitz(*solving, "--json").out)
    assert solved["game_value"] == pytest.approx(TINY_VALUE, abs=1e-7)
    assert "already exists" in blitz(*solving).err and "--game" in blitz("solve").err
    scored = json.loads(blitz("exploit", "tiny.safetensors", "--game", "tiny", "--json").out)
    assert scored["exploitability"] == pytest.approx(solved["exploitability"], abs=1e-12)
    assert blitz("exploit", "nobody", "--game", "tiny", "--steps", 1).err.count("Unknown") == 1
    assert "exact: 0.366555060" in blitz("exploit", "random", "--game", "tiny").out


def test_a_probe_is_set_beside_the_exact_figure(blitz, tmp_path):
    (tmp_path / "probe.toml").write_text("games = 128\nhidden = [16]\ncurve_matches = 10")
    options = "--game", "tiny", "--steps", 40_000, "--config", "probe.toml", "--matches", 4000
    options = *options, "--out", "probe", "--method", "train"
    assert "% of the exact figure." in blitz("exploit", "random", *options).out
    found = json.loads(blitz("exploit", "random", *options, "--resume", "--json").out)
    assert 0.1 < found["round_reward"] < found["exploitability"] + 0.02
