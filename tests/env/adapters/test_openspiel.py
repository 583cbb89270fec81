import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_env import Rules
from blitz_env.internal import VIEWS

pyspiel = pytest.importorskip("pyspiel")
openspiel = pytest.importorskip("blitz_env.openspiel")
policies = pytest.importorskip("open_spiel.python.policy")
theirs = pytest.importorskip("open_spiel.python.algorithms.exploitability")

EXAMPLE = Path(__file__).parents[3] / "examples" / "openspiel_mccfr.py"


@pytest.mark.parametrize(
    "name",
    [
        "python_blitz",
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
            return super().action_probabilities(state)

    game, rng = openspiel.load_game(pack=Rules.named("small").pack), np.random.default_rng(0)
    policy = Noting(game)
    agent, decisions = blitz_agents.load(openspiel.as_agent(policy)), 0
    memories = [agent.initial_state(), agent.initial_state()]
    for _ in range(20):
        state = game.new_initial_state()
        while not state.is_terminal():
            action, seat = rng.choice(state.legal_actions()), state.current_player()
            if seat >= 0:
                row = state.round.observation(seat, VIEWS["history"])
                mask = np.array(state.legal_actions_mask(), bool)
                action, memories[seat] = agent(
                    {"observation": row, "action_mask": mask}, memories[seat]
                )
                assert policy.shown == (
                    state.information_state_string(),
                    state.information_state_tensor(),
                )
                decisions += 1
            state.apply_action(action)
    assert decisions > 100
    assert blitz_agents.evaluate(agent, "greedy", rules=game.rules, matches=4).matches == 4
