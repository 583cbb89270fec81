import collections
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import blitz_agents
import blitz_env
from blitz_env import Rules, parse_cards
from blitz_env.internal import VIEWS

pyspiel = pytest.importorskip("pyspiel")
openspiel = pytest.importorskip("blitz_env.openspiel")
policies = pytest.importorskip("open_spiel.python.policy")
theirs = pytest.importorskip("open_spiel.python.algorithms.exploitability")
rl_environment = pytest.importorskip("open_spiel.python.rl_environment")
ismcts = pytest.importorskip("open_spiel.python.algorithms.ismcts")
mcts = pytest.importorskip("open_spiel.python.algorithms.mcts")
q_learning = pytest.importorskip("open_spiel.python.algorithms.tabular_qlearner")

TINY = Rules.named("tiny")
EXAMPLE = Path(__file__).parents[3] / "examples" / "openspiel_mccfr.py"


@pytest.mark.parametrize(
    "name",
    [
        "python_blitz",
        "python_blitz(game=tiny)",
        "python_blitz(game=small,three_of_a_kind=30.5)",
        "python_blitz(pack=piquet,players=10,max_laps=2,first_lap_knock=False,knocker_penalty=1)",
    ],
)
def test_openspiels_own_checks(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=4, serialize=True, verbose=False)


def test_rules_are_parameters():
    rules = Rules(players=3, pack="piquet", three_of_a_kind=30, knocker_safe_in_tie=False)
    assert pyspiel.load_game(str(openspiel.load_game(rules))).rules == rules
    assert pyspiel.load_game("python_blitz", {"game": "tiny"}).rules == Rules.named("tiny")
    assert pickle.loads(pickle.dumps(openspiel.load_game(rules))).rules == rules
    standard_endings = "python_blitz(game=tiny,max_laps=30,empty_stock=reshuffle)"
    assert pyspiel.load_game(standard_endings).rules == Rules(pack=Rules.named("tiny").pack)
    with pytest.raises(blitz_env.IllegalActionError):
        openspiel.load_game(Rules.named("tiny")).new_initial_state().apply_action(0)


def test_openspiel_agrees_on_the_examples_policy(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "100"])
    names = runpy.run_path(str(EXAMPLE))
    policy, ours = names["solver"].average_policy(), names["result"].value
    assert ours == pytest.approx(theirs.exploitability(policy.game, policy), abs=1e-9)
    assert abs(ours - 0.366555060) > 1e-8  # it is no longer uniform play
    assert f"{ours:.4f}" in capsys.readouterr().out


def test_an_agent_shows_its_policy_the_information_states_of_openspiel():
    class Noting(policies.UniformRandomPolicy):
        def action_probabilities(self, state):
            self.shown = state.information_state_string(), state.information_state_tensor()
            self.history = state.history()
            return super().action_probabilities(state)

    game, rng = openspiel.load_game(pack=Rules.named("small").pack), np.random.default_rng(0)
    policy = Noting(game)
    agent, decisions = blitz_agents.load(openspiel.as_agent(policy)), 0
    memories = [agent.initial_state(), agent.initial_state()]
    for _ in range(20):
        state = game.new_initial_state()
        while not state.is_terminal():
            action, seat = rng.choice(state.legal_actions()), state.current_player()
            if seat >= 0 and not state.round.forced:
                row = state.round.observation(seat, VIEWS["history"])
                mask = np.array(state.legal_actions_mask(), bool)
                action, memories[seat] = agent(
                    {"observation": row, "action_mask": mask}, memories[seat]
                )
                assert policy.shown == (
                    state.information_state_string(),
                    state.information_state_tensor(),
                )
                told = game.state_after(policy.history)
                assert told.information_state_string() == policy.shown[0]
                decisions += 1
            state.apply_action(action)
    assert decisions > 100
    assert blitz_agents.evaluate(agent, "greedy", rules=game.rules, matches=4).matches == 4


def random_states(game, rounds):
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        yield (state := game.new_initial_state())
        while not state.is_terminal():
            yield (state := state.child(rng.choice(state.legal_actions())))


def test_a_pack_with_commas_can_be_serialized():
    game = pyspiel.load_game("python_blitz", {"pack": TINY.pack.replace(" ", ",")})
    *_, state = random_states(game, 1)
    again, read = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))
    assert (again.rules, read.history()) == (game.rules, state.history())


@pytest.mark.parametrize("rules", [TINY, Rules(players=4, pack="piquet", max_laps=2)])
def test_every_seat_acts_in_every_episode_as_openspiels_learners_need(rules):
    env = rl_environment.Environment(openspiel.load_game(rules))
    env.seed(0)
    learners, forced = [q_learning.QLearner(seat, 55) for seat in range(rules.players)], 0
    legal_in = {}
    for _ in range(150):
        step, acted = env.reset(), set()
        while not step.last():
            acted.add(seat := step.current_player())
            seen, legal = (step.observations[key][seat] for key in ("info_state", "legal_actions"))
            assert legal_in.setdefault(tuple(seen), legal) == legal
            forced += len(legal) == 1
            step = env.step([learners[seat].step(step).action])
        assert len(acted) == rules.players
        for learner in learners:
            learner.step(step)
    assert forced


@pytest.mark.parametrize("rules", [TINY, Rules(players=3, pack=Rules.named("medium").pack)])
def test_a_resampled_state_looks_the_same_to_its_seat(rules):
    sampler, differed = pyspiel.UniformProbabilitySampler(1, 0.0, 1.0), 0
    for number, state in enumerate(random_states(openspiel.load_game(rules), 25)):
        seat = number % rules.players
        guess = state.resample_from_infostate(seat, sampler)
        assert guess.information_state_string(seat) == state.information_state_string(seat)
        if not (state.round.forced or state.is_terminal()):  # when the tokens show who lost
            assert guess.observation_tensor(seat) == state.observation_tensor(seat)
        assert guess.current_player() == state.current_player()
        differed += guess.history() != state.history()
    assert differed > 100


def test_resampling_deals_as_chance_would_across_a_reshuffle():
    game = openspiel.load_game(pack=Rules.named("small").pack)
    state = next(
        state
        for state in random_states(game, 200)
        if state.current_player() >= 0
        and not state.round.forced
        and [turn.move for turn in state.round.turns] == [0] * (len(game.pack) - 5)
    )
    seen, exact = state.information_state_string(0), collections.Counter()

    def visit(node, chance):
        if len(node.history()) == len(state.history()):
            if (node.information_state_string(0), node.current_player()) == (
                seen,
                state.current_player(),
            ):
                exact[tuple(node.history())] += chance
            return
        made = state.history()[place := len(node.history())]
        turns = node.round.turns
        hidden = 3 <= place < 6 or (node.is_chance_node() and turns and turns[-1].seat == 1)
        options = (
            node.chance_outcomes()
            if node.is_chance_node()
            else [(a, 1) for a in node.legal_actions()]
        )
        for action, share in options:
            if hidden or action == made:
                visit(node.child(action), chance * share)

    visit(game.new_initial_state(), 1.0)
    sampler, draws = pyspiel.UniformProbabilitySampler(1, 0.0, 1.0), 1500
    counts = collections.Counter(
        tuple(state.resample_from_infostate(0, sampler).history()) for _ in range(draws)
    )
    assert len(exact) > 3 and counts.keys() <= exact.keys()
    expected = [draws * chance / exact.total() for chance in exact.values()]
    assert scipy.stats.chisquare([counts[history] for history in exact], expected).pvalue > 0.001


def test_information_set_search_finds_the_31():
    game = openspiel.load_game()
    state = game.state_after([*sorted(parse_cards("AS KS 2C")), *parse_cards("3C 4D 5H QS")])
    rng = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 1.0, 300, random_state=rng)
    state.apply_action(1)
    assert (
        blitz_env.action_name(max(bot.get_policy(state), key=lambda pair: pair[1])[0])
        == "discard 2C"
    )


def test_a_compiled_solvers_policy_plays_its_own_game_only():
    game = openspiel.load_game(TINY)
    solver = pyspiel.OutcomeSamplingMCCFRSolver(game)
    solver.run_iteration()
    with pytest.raises(ValueError, match="Pass that as game="):
        openspiel.as_agent(solver.average_policy())
    agent = openspiel.as_agent(solver.average_policy(), game=game)
    assert blitz_agents.evaluate(agent, "greedy", matches=4).rules == TINY
    with pytest.raises(ValueError, match="plays only with knocker_penalty=2"):
        blitz_agents.evaluate(agent, "greedy", matches=4, knocker_penalty=1)


@pytest.mark.parametrize("given", [{0: 0.4, 1: 0.4}, {0: 0.5, 54: 0.5}, {0: np.nan}, {0: 2, 1: -1}])
def test_probabilities_that_are_none_are_refused(given):
    policy = policies.UniformRandomPolicy(openspiel.load_game(TINY))
    policy.action_probabilities = lambda state: given
    with pytest.raises(ValueError, match="add up to 1"):
        openspiel.tabulate(policy)
    with pytest.raises(ValueError, match="add up to 1"):
        blitz_agents.evaluate(openspiel.as_agent(policy), matches=4)
