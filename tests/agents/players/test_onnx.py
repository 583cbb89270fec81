"""ONNX files as agents: those that Blitz writes, and those from anywhere else."""

import json
import pickle

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

import blitz_agents
import blitz_env
import blitz_train
from blitz_agents._players.honesty import sample_positions
from blitz_agents.internal import module_agent
from blitz_env.internal import COMPACT
from tables import KNOCK

QUICK = {"curve_points": 1, "curve_matches": 2, "eval_matches": 0}


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.GRUCell(192, 5), nn.Linear(5, 7)

    def forward(self, observations, state):
        state = self.cell(observations, state)
        return self.head(state), state


class Branching(nn.Linear):
    """A trace follows one branch, so its export would play otherwise."""

    def forward(self, observations):
        scores = super().forward(observations)
        return scores if observations[0, 0] == 1 else -scores  # true only in the first lap


def odd_network(inputs=192, outputs=7):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(inputs, 9), nn.GELU(), nn.Dropout(), nn.Linear(9, outputs))


def odd_algorithm(run):
    return odd_network()


def decisions(agent, tmp_path, view, **options):
    """Seat 0's observations, masks and actions, match by match."""
    blitz_agents.evaluate(agent, matches=6, record=tmp_path / "matches.jsonl", **options)
    data = blitz_env.load_dataset(tmp_path / "matches.jsonl", view)
    for match in range(6):
        own = (data.matches == match) & (data.seats == 0)
        yield torch.tensor(data.observations[own]).float(), data.masks[own], data.actions[own]


def best(scores, masks):
    return np.where(masks, scores.detach(), -np.inf).argmax(1)


@pytest.mark.parametrize(("view", "shape"), [("compact", (192, 7)), ("history", (940, 55))])
def test_a_module_becomes_a_file_that_makes_its_moves(view, shape, tmp_path):
    module, generator = odd_network(*shape), torch.get_rng_state()
    blitz_agents.from_torch(module, tmp_path / "mine.onnx", view=view, players=3)
    assert module.training and torch.equal(torch.get_rng_state(), generator)
    agent = pickle.loads(pickle.dumps(blitz_agents.load(tmp_path / "mine.onnx")))
    for seen, masks, actions in decisions(agent, tmp_path, view, players=3):
        assert np.array_equal(best(module.eval()(seen), masks), actions)


def test_a_file_holds_its_rules(tmp_path):
    rules, module = blitz_env.Rules.named("small"), odd_network().eval()
    cards, compact = (
        blitz_env.BatchEnv(64, rules=rules, seed=0, view=view).reset()
        for view in ("cards", "compact")
    )
    scores = module(torch.from_numpy(compact.observation))[:, :3]
    blitz_agents.from_torch(module, tmp_path / "mine.onnx", rules=rules)
    agent = blitz_agents.load(tmp_path / "mine.onnx")
    assert blitz_agents.evaluate(agent, matches=2).rules == rules
    chances = agent.probabilities(cards.observation, cards.action_mask)[:, :3]
    assert chances == pytest.approx(scores.softmax(1).detach().numpy(), abs=1e-5)


def test_a_module_with_memory(tmp_path):
    module, start = Remembering(), np.full(5, 0.5)
    blitz_agents.from_torch(module, tmp_path / "mine.onnx", initial_state=start)
    for seen, masks, actions in decisions(tmp_path / "mine.onnx", tmp_path, "compact"):
        state = torch.tensor(start[None]).float()
        for row, mask, action in zip(seen, masks, actions, strict=True):
            scores, state = module(row[None], state)
            assert best(scores, mask[None]) == action


def test_a_plain_mlp_becomes_a_policy_and_no_other_network_does(tmp_path):
    plain = nn.Sequential(nn.Linear(192, 4), nn.Tanh(), nn.Linear(4, 7))
    blitz_agents.from_torch(plain, tmp_path / "plain.safetensors")
    assert blitz_agents.load(tmp_path / "plain.safetensors").activation == "tanh"
    with pytest.raises(ValueError, match=r"ends in \.onnx"):
        blitz_agents.from_torch(odd_network(), tmp_path / "odd.safetensors")


def test_a_hook_and_an_attention_layer_are_part_of_the_network(tmp_path, capfd):
    hooked = nn.Sequential(nn.Linear(192, 7))
    hooked.register_forward_pre_hook(lambda module, inputs: (-inputs[0],))
    layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
    attending = nn.Sequential(
        nn.Unflatten(1, (24, 8)), layer, nn.Flatten(), nn.RMSNorm(192), nn.Linear(192, 7)
    )
    for number, module in enumerate((hooked, attending.eval())):
        with torch.no_grad():
            agent = blitz_agents.from_torch(module)
        for seen, masks, actions in decisions(agent, tmp_path / str(number), "compact"):
            assert np.array_equal(best(module(seen), masks), actions)
    assert [text for text in capfd.readouterr() if "is compiling" not in text and text] == []


class Centred(nn.Linear):
    def forward(self, observations):
        return super().forward(observations - observations.mean(0))


class Named(nn.Linear):
    def forward(self, observations):
        return {"logits": super().forward(observations)}


class SharesItsMemory(Remembering):
    def forward(self, observations, state):
        scores, state = super().forward(observations, state)
        return scores, state - state.mean(0)


class MaskedAfterwards(nn.Linear):
    def forward(self, observations, masks):
        return super().forward(observations).softmax(1) * masks


class Noisy(nn.Linear):
    def forward(self, observations):
        return super().forward(observations) + torch.tensor(np.random.default_rng().random(7))


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (nn.Sequential(nn.Linear(192, 7), nn.Softmax(0)), "Rows must not mix"),
        (Centred(192, 7), "Rows must not mix"),
        (Branching(192, 7), "Rows must not mix"),
        (Noisy(192, 7), "uses chance"),
        (Named(192, 7), "scores as a tensor, not a dict"),
        (nn.Linear(192, 7).double(), r"module\.float\(\)"),
        (
            nn.Sequential(nn.Linear(192, 7), nn.BatchNorm1d(7, track_running_stats=False)),
            "any number of rows",
        ),
        (nn.Sequential(nn.Linear(192, 7), nn.Threshold(9, np.nan)), "not finite"),
        (nn.Sequential(nn.Linear(192, 7), nn.Threshold(9, -np.inf)), "not finite"),
    ],
)
def test_a_broken_module_is_refused(module, cause):
    with pytest.raises(ValueError, match=cause):
        blitz_agents.from_torch(module)


def test_rows_must_not_mix_in_the_memory():
    with pytest.raises(ValueError, match="Rows must not mix"):
        blitz_agents.from_torch(SharesItsMemory(), initial_state=np.zeros(5))


def test_the_callers_autocast_does_not_reach_the_network():
    module, (seen, masks) = odd_network().eval(), sample_positions(COMPACT, blitz_env.Rules())
    with torch.autocast("cpu"):
        agent = blitz_agents.from_torch(module)
    assert np.array_equal(agent.act(seen, masks), best(module(torch.tensor(seen)), masks))


def test_probabilities_that_are_masked_after_the_softmax_get_no_second_one():
    module, (seen, masks) = MaskedAfterwards(192, 7), sample_positions(COMPACT, blitz_env.Rules())
    own = module(torch.tensor(seen), torch.tensor(masks)).detach().numpy()
    chances = blitz_agents.from_torch(module, deterministic=False).probabilities(seen, masks)
    assert chances == pytest.approx(own / own.sum(1, keepdims=True), abs=1e-5)


def test_a_module_that_branches_is_asked_one_row_at_a_time():
    module, rules = Branching(192, 7), blitz_env.Rules()
    seen, masks = sample_positions(COMPACT, rules)
    alone = torch.cat([module(torch.tensor(row[None])) for row in seen])
    assert np.array_equal(module_agent(module, rules).act(seen, masks), best(alone, masks))


@pytest.mark.parametrize("last", [nn.Softmax(1), nn.LogSoftmax(1)])
def test_a_network_that_ends_in_a_softmax_samples_by_its_own_probabilities(last, tmp_path):
    module, step = nn.Linear(192, 7), blitz_env.BatchEnv(50, view="compact", seed=0).reset()
    blitz_agents.from_torch(nn.Sequential(module, last), tmp_path / "a.onnx", deterministic=False)
    chances = blitz_agents.load(tmp_path / "a.onnx").probabilities(
        step.observation, step.action_mask
    )
    expected = module(torch.tensor(step.observation))[:, :3].softmax(1).detach().numpy()
    assert chances[:, :3] == pytest.approx(expected, abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_module_that_knows_no_masks():
    module, step = odd_network().eval(), blitz_env.BatchEnv(200, view="compact", seed=0).reset()
    agent = blitz_agents.from_torch(torch.jit.script(module), masked=False)
    wanted = module(torch.tensor(step.observation)).argmax(1).numpy()
    assert (wanted > KNOCK).any()
    assert np.array_equal(agent.act(step.observation, step.action_mask), wanted * (wanted <= KNOCK))


def by_hand(path, inputs=("N", 192), actions=7, domain="", metadata=None, bias=1, **saving):
    """A network that always wants to knock, made without PyTorch."""
    weights, biases = (
        np.zeros((inputs[1], actions), "f4"),
        bias * np.eye(actions, dtype="f4")[KNOCK],
    )
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["x", "w", "b"], ["y"], domain=domain)],
        "knocker",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, inputs)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(biases, "b")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {"blitz": json.dumps(metadata)} if metadata else {})
    onnx.save(model, path, **saving)
    return path


def test_a_file_from_elsewhere_needs_no_metadata(tmp_path):
    step = blitz_env.BatchEnv(50, players=4, seed=0).reset()
    agent = blitz_agents.load(by_hand(tmp_path / "other.ONNX"))
    assert np.array_equal(
        agent.act(step.observation, step.action_mask) == KNOCK, step.action_mask[:, KNOCK]
    )
    for_three = by_hand(tmp_path / "three.onnx", ("N", 748), 55)
    assert blitz_agents.evaluate(for_three, matches=3).rules.players == 3
    with pytest.raises(ValueError, match="view of 3 players"):
        blitz_agents.evaluate(for_three, players=2)
    sampler = blitz_agents.load(by_hand(tmp_path / "s.onnx", metadata={"deterministic": False}))
    assert len(set(sampler.act(step.observation, step.action_mask))) == 3
    assert sampler.probabilities(step.observation, step.action_mask)[0, KNOCK] == pytest.approx(
        np.e / (np.e + 2)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"inputs": ("N", 191)}, "input 'x' has the shape ['N', 191], unlike a view"),
        ({"inputs": (1, 192)}, "any number of rows"),
        ({"actions": 8}, "scores of the shape (592, 8), not (592, 7)"),
        ({"metadata": {"view": "cards"}}, "unlike the 'cards' view"),
        ({"metadata": {"version": 2}}, "Upgrade Blitz"),
        ({"metadata": [1]}, "is damaged"),
        ({"bias": np.nan}, "scores that are not finite"),
        ({"domain": "my.operators"}, "no standard operator"),
        ({"save_as_external_data": True, "location": "weights"}, "weights are in other files"),
    ],
)
def test_a_file_that_cannot_play_is_refused_by_name(options, cause, blitz, tmp_path):
    run = blitz("eval", by_hand(tmp_path / "bad.onnx", **options).name)
    assert run.code == 2 and "bad.onnx" in run.err and cause in run.err


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_file_that_is_no_model(content, blitz, tmp_path):
    (tmp_path / "bad.onnx").write_bytes(content)
    assert "bad.onnx cannot be an agent" in blitz("eval", "bad.onnx").err


def test_a_version_1_file_plays_as_it_did(request):
    agent = blitz_agents.load(request.config.rootpath / "tests/data/agent-v1.onnx")
    step = blitz_env.BatchEnv(12, seed=0).reset()
    actions, states = agent.act(
        step.observation, step.action_mask, np.tile(agent.initial_state(), (12, 1))
    )
    assert actions.tolist() == [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2] and states[
        0, 0
    ] == pytest.approx(0.35708, abs=1e-4)


def test_a_run_takes_a_function_and_saves_any_network_for_probes_and_cross_play(tmp_path):
    trained = blitz_train.train(lambda run: odd_network(), out=tmp_path / "run", **QUICK)
    assert trained.policy_file == tmp_path / "run" / "policy.onnx"
    again = blitz_train.train(lambda run: None, out=tmp_path / "run", resume=True)
    step = blitz_env.BatchEnv(20, seed=0).reset()
    moves = (each.agent.act(step.observation, step.action_mask) for each in (trained, again))
    assert np.array_equal(*moves)

    small = {"games": 4, "rollout": 4, "hidden": [4], "critic_hidden": [4], "steps": 16}
    probe = blitz_train.exploit(
        tmp_path / "run", out=tmp_path / "probe", matches=2, **small, **QUICK
    )
    assert [file.suffix for file in (probe.folder / "opponents").iterdir()] == [".onnx"]

    algorithms = [{"algo": odd_algorithm, "label": label} for label in "ab"]
    suite = {"algorithms": algorithms, "seeds": [0], "steps": 1, "matches": 2, "curve_matches": 2}
    result = blitz_train.benchmark(
        suite | {"cross_play_matches": 10}, out=tmp_path / "suite", workers=1
    )
    crossed = json.loads((result.folder / "results.json").read_text())["cross_play"]
    assert not result.failures and [row["iqm"] for row in crossed] == [0.5, 0.5]
