import json

import numpy as np
import pytest

import blitz_agents
import blitz_env
import referee
from blitz_env import BatchEnv, Position, Rules
from tables import RefereedMatch, at_random, collector, patient_actions, throw_back

SMALL = Rules.named("small")
TABLES = [
    SMALL,
    Rules(pack=Rules.named("tiny").pack, tokens=1),  # a stock of one card, reshuffled
    Rules(pack="piquet", players=10, tokens=0),
]
each_table = pytest.mark.parametrize("rules", TABLES, ids=["small", "eight", "piquet"])


def steps(rules, count=12, **options):
    batch, rng = BatchEnv(16, rules=rules, seed=0, **options), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(count):
        yield step
        step = batch.step(patient_actions(step.action_mask, rng))


def test_a_pack_has_one_spelling():
    assert Rules(pack="as 9d,10d ad 9h th A♥ 9s 10s") == Rules(pack=SMALL.pack)
    assert Rules(pack=range(52)) == Rules()
    assert len(Rules(pack="Piquet").pack.split()) == 32 and "6C" not in Rules(pack="piquet").pack


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Rules(pack=SMALL.pack, players=3), "has 9 cards, and 3 players need 11"),
        (lambda: Rules(pack=""), "need 8"),
        (lambda: Rules(pack="AS AS"), "named twice"),
        (lambda: Rules(pack="skat"), '"piquet"'),
        (lambda: Rules.named("huge"), "'tiny', 'small', 'medium'"),
        (lambda: blitz_env.env(rules=SMALL).reset(options={"deck": "AS 2C"}), "has no 2C"),
        (lambda: Position("9D 10D 2C", "AS").observe(SMALL), "has no 2C"),
        (lambda: Position("9D 10D 9H", "AS", pack="piquet").observe(SMALL), "different packs"),
    ],
)
def test_mistakes(make, cause):
    with pytest.raises(blitz_env.UserError, match=cause):
        make()


@each_table
def test_the_referee_agrees(rules):
    for seed, policy in enumerate((at_random, collector, throw_back)):
        options = {"deck": "AS 10S"} if seed else None
        assert RefereedMatch(rules, seed, options).play_out(policy, seed, limit=700)


def test_the_compact_view_counts_only_cards_of_the_pack():
    seen = Position("10D AD 9H", "9S").observe(SMALL)
    features, _ = blitz_env.to_compact(*seen.values(), SMALL)
    diamonds = features[blitz_env.layout(view="compact")["suits"]][:12]
    assert diamonds[4] == 0  # tens left to draw: the full deck would have J, Q and K
    with pytest.raises(ValueError, match="game of 9 cards, not from these 52"):
        blitz_env.to_compact(*seen.values())


@each_table
def test_networks_see_what_the_compact_environment_shows(rules):
    weights = np.random.default_rng(0).normal(size=(7, 192))
    policy = blitz_agents.load(blitz_agents.Policy([(weights, np.zeros(7))]), rules)
    cards, compact = (BatchEnv(64, rules=rules, seed=1, view=v) for v in ("cards", "compact"))
    step, twin = cards.reset(), compact.reset()
    for _ in range(10):
        features, _ = blitz_env.to_compact(step.observation, step.action_mask, rules)
        assert np.array_equal(features, twin.observation)
        actions = policy.act(step.observation, step.action_mask)
        best = np.where(twin.action_mask, twin.observation @ weights.T, -np.inf).argmax(1)
        assert np.array_equal(blitz_env.actions_to_compact(step.observation, actions), best)
        step, twin = cards.step(actions), compact.step(best)


def test_a_network_keeps_its_own_rules_and_refuses_another_pack():
    policy = blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))])
    assert blitz_agents.load(policy, SMALL).rules == Rules()
    with pytest.raises(ValueError, match="game of 9 cards, not from these 52"):
        policy(Position("10D AD 9H", "9S").observe(SMALL))


@each_table
def test_sampled_games_hold_the_pack_and_nothing_else(rules):
    at = blitz_env.state_layout(rules)
    for step in steps(rules):
        if blitz_env.describe(step.observation[0], rules).phase == "over":
            continue
        games = blitz_env.sample_games(step.observation[0], 4, rules=rules, seed=0)
        assert (games.current().observation == step.observation[0]).all()
        for state in games.state():
            places = [state[at[name]] for name in ("hands", "discard_top", "buried", "stock")]
            held = (np.concatenate(places).reshape(-1, 52) != 0).sum(0)
            assert np.flatnonzero(held == 1).tolist() == referee.pack_of(rules)


@pytest.mark.parametrize("agent", [blitz_agents.Search(budget=200), "champion"])
def test_agents_play_and_records_read_back(agent, tmp_path):
    path = tmp_path / "matches.jsonl"
    blitz_agents.evaluate(agent, rules=TABLES[1], matches=6, record=path)
    matches = blitz_env.read_matches(path)
    assert [match.rules for match in matches] == [TABLES[1]] * 6
    assert sorted(matches[0].deals[0].deck) == referee.pack_of(TABLES[1])
    first = json.loads(path.read_text().splitlines()[0])
    first["rounds"][0]["deck"] = first["rounds"][0]["deck"].replace("7C", "2C")
    path.write_text(json.dumps(first))
    with pytest.raises(blitz_env.UserError, match="has no 2C"):
        blitz_env.read_matches(path)


def test_game_is_an_option_wherever_rule_is(blitz):
    import typer.main

    from blitz_cli._app import app

    for command in typer.main.get_command(app).commands.values():
        flags = {parameter.opts[0] for parameter in command.params}
        assert ("--game" in flags) == ("--rule" in flags)
    run = blitz("eval", "greedy", "--game", "small", "--rule", "max_laps=3", "--json")
    rules = json.loads(run.out)["rules"]
    assert (rules["pack"], rules["max_laps"], rules["empty_stock"]) == (SMALL.pack, 3, "showdown")
