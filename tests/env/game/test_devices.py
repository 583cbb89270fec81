"""Games and self-play on a GPU: the same results as on the CPU, from kernels that compile."""

import copy
import dataclasses
import gc
import signal
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import blitz_agents
import blitz_train
from blitz_env import BatchEnv, Rules, UserError
from blitz_env._adapters import batch as batch_module
from blitz_env._engine import jit
from blitz_env._game import launch
from blitz_env._game.devices import Gpu
from blitz_env._game.launch import for_gpu, signature
from blitz_env.internal.engine import RowKernel, find_odds
from blitz_train._algorithms.shared import hardware
from blitz_train._algorithms.shared.opponents import MlpOpponent
from blitz_train._algorithms.shared.table import Lesson, Table
from blitz_train._kernels.peek import PEEK_WIDTH, peek, peek_at_next_hand
from gpus import StandIn, needs_gpu
from tables import patient_actions, rig

VIEWS = ["cards", "compact", "compact-v0", "history"]
TRAINING = {"steps": 3000, "games": 96, "rollout": 8, "hidden": [16], "critic_hidden": [16]}
TRAINING |= {"players": 3, "opponents": ["champion-v0", "champion-v1", "greedy"]}
TRAINING |= {"curve_points": 1, "curve_matches": 3, "eval_matches": 0}


@pytest.fixture(scope="module")
def stand_in():
    return StandIn()


@pytest.fixture(params=["stand-in", pytest.param("cuda", marks=needs_gpu)])
def on_gpu(request, stand_in, monkeypatch):
    def make(*arguments, **options):
        with monkeypatch.context() as patch:
            if request.param == "stand-in":
                patch.setattr(batch_module, "find_device", lambda *_: stand_in)
            return BatchEnv(*arguments, device="cuda", **options)

    return make


def assert_same(tensor, array):
    """A GPU fuses multiplications with additions, which can move a feature's last digit."""
    assert tensor.cpu().numpy().dtype == array.dtype
    np.testing.assert_allclose(tensor.cpu().numpy().astype(float), array.astype(float), atol=1e-6)


def assert_same_step(ours, theirs):
    for field in dataclasses.fields(ours):
        assert_same(getattr(ours, field.name), getattr(theirs, field.name))


def play_alike(gpu, cpu, steps):
    rng, step, done = np.random.default_rng(0), cpu.current(), 0
    device = torch.device(gpu._set.device.name)
    for _ in range(steps):
        actions = patient_actions(step.action_mask, rng)
        step, done = cpu.step(actions), done + step.done.sum()
        ours = gpu.step(torch.tensor(actions, device=device))
        assert_same_step(ours, step)
        assert {getattr(ours, field.name).device for field in dataclasses.fields(ours)} == {device}
    return done


@pytest.mark.parametrize("view", VIEWS)
def test_it_plays_the_games_of_the_cpu(on_gpu, view):
    options = {"players": 3, "tokens": 0, "seed": 1, "view": view}
    gpu, cpu = on_gpu(200, copy=False, **options), BatchEnv(200, **options)
    assert_same_step(gpu.reset(), cpu.reset())
    assert play_alike(gpu, cpu, 150) > 50
    assert_same(gpu.state(), cpu.state())
    assert_same(gpu.observe(torch.ones(200, dtype=torch.int64)), cpu.observe(1))


def test_it_is_rigged_copied_and_restored_as_on_the_cpu(on_gpu):
    gpu, cpu = on_gpu(9, seed=1), BatchEnv(9, seed=1)
    deal = rig("AH KH 2C", "3D 4D 5S")
    assert_same_step(gpu.reset(options=deal), cpu.reset(options=deal))
    play_alike(gpu, cpu, 5)
    snapshot = gpu.snapshot([4])
    play_alike(gpu.clone([1, 1, 2]), cpu.clone([1, 1, 2]), 5)
    play_alike(copy.deepcopy(gpu), copy.deepcopy(cpu), 5)
    assert_same_step(gpu.restore(snapshot, [0, 8]), cpu.restore(snapshot, [0, 8]))
    play_alike(gpu, cpu, 5)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (torch.tensor([0, 54]), "Action 54 is not legal for seat . in game 1"),
        ([0, -1], "Action -1 is not legal"),
        (torch.zeros(2), "whole numbers"),
        (torch.zeros(3, dtype=torch.int64), "one action a game"),
    ],
)
def test_a_bad_action_changes_nothing(on_gpu, actions, cause):
    gpu, cpu = on_gpu(2, seed=1), BatchEnv(2, seed=1)
    gpu.reset(), cpu.reset()
    with pytest.raises(ValueError, match=cause):
        gpu.step(actions)
    play_alike(gpu, cpu, 3)


def test_nothing_leaves_the_device_in_a_step_or_a_rollout(stand_in, monkeypatch):
    monkeypatch.setattr(batch_module, "find_device", lambda *_: stand_in)
    batch = BatchEnv(50, seed=0, view="compact", device="cuda")
    rules, lesson = (
        Rules(players=5),
        Lesson("compact", "match", "odds", 20, torch.float32, peek, PEEK_WIDTH),
    )
    machine = hardware.Hardware(stand_in.name, "float32", 1)
    opponent = MlpOpponent(blitz_agents.load("champion"), 5, machine)
    table = Table(50, rules, lesson, 0, stand_in, opponent)
    step, before = batch.reset(), stand_in.fetches
    for name in ("cpu", "tolist", "__array__"):
        monkeypatch.setattr(torch.Tensor, name, None)
    for _ in range(20):
        step = batch.step(step.action_mask.int().argmax(1))
    table.play(lambda seen: torch.zeros(7, len(seen)), 20, 0)
    assert stand_in.fetches == before


def test_it_refuses_to_record(on_gpu, tmp_path):
    with pytest.raises(UserError, match="recorded on the CPU"):
        on_gpu(1, record=tmp_path / "never.jsonl")


def test_a_snapshot_needs_no_room_on_the_device(on_gpu, monkeypatch):
    gpu, cpu = on_gpu(9, seed=1), BatchEnv(9, seed=1)
    gpu.reset(), cpu.reset()
    with monkeypatch.context() as patch:
        patch.setattr(Gpu, "put", None)
        assert len(gpu.snapshot([2, 3])) == 2
    play_alike(gpu, cpu, 3)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_it_says_what_is_missing(monkeypatch):
    with pytest.raises(UserError, match=r"needs an NVIDIA GPU|'cuda' extra"):
        BatchEnv(1, device="cuda")
    with pytest.raises(UserError, match="'cpu', 'cuda' or 'cuda:N', not 'tpu'"):
        BatchEnv(1, device="tpu")
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(ImportError, match="'cuda' extra"):
        BatchEnv(1, device=torch.device("cuda"))


def stop_half_way(progress):
    if progress.steps_done > progress.steps / 2:
        signal.raise_signal(signal.SIGINT)


def test_self_play_with_the_gpus_code_learns_the_same_weights(stand_in, tmp_path, monkeypatch):
    expected = blitz_train.train(out=tmp_path / "cpu", **TRAINING).agent.layers
    monkeypatch.setattr(hardware, "find_device", lambda name: stand_in)
    with pytest.raises(KeyboardInterrupt):
        blitz_train.train(out=tmp_path / "gpu", progress=stop_half_way, **TRAINING)
    resumed = blitz_train.train(out=tmp_path / "gpu", resume=True)
    np.testing.assert_equal(resumed.agent.layers, expected)


@needs_gpu
@pytest.mark.parametrize("devices", [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_self_play_learns_on_a_gpu_and_resumes_on_any_device(tmp_path, devices):
    settings = {"opponents": ["champion-v0", "greedy"], "opponent_share": 0.2, "eval_matches": 0}
    settings |= {"steps": 2_000_000, "curve_points": 1, "progress": stop_half_way}
    with pytest.raises(KeyboardInterrupt):
        blitz_train.train(out=tmp_path, device=devices[0], **settings)
    assert blitz_train.train(out=tmp_path, device=devices[1], resume=True).curve[-1].win_rate > 0.55


def test_a_run_too_large_for_its_gpu_says_so_and_resumes_on_the_cpu(tmp_path, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch, pytest.raises(UserError, match="fewer games"):
        patch.setattr("blitz_train._runs.plan.present_device", str)
        patch.setattr("blitz_train._runs.plan.find_device", str)
        patch.setattr(torch.cuda, "get_rng_state", lambda device: None)
        patch.setattr(torch.cuda, "set_rng_state", lambda state, device: None)
        patch.setattr(hardware.Hardware, "__init__", exhausted)
        blitz_train.train(out=tmp_path, device="cuda", **TRAINING)
    assert blitz_train.train(out=tmp_path, device="cpu", resume=True).steps >= TRAINING["steps"]


def test_every_kernel_compiles_for_a_gpu(stand_in, tmp_path, monkeypatch):
    pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")
    from numba import cuda

    monkeypatch.setattr(batch_module, "find_device", lambda *_: stand_in)
    monkeypatch.setattr(hardware, "find_device", lambda name: stand_in)
    for view in VIEWS:
        batch = BatchEnv(1, view=view, device="cuda")
        batch.reset(), batch.step([0]), batch.state()
    blitz_train.train(out=tmp_path, **TRAINING)
    every = {each for each in gc.get_objects() if type(each) is RowKernel}
    launched = {kernel for kernel, _ in stand_in.launched}
    assert every - launched == {find_odds, peek_at_next_hand}  # the CPU's alone

    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    for (kernel, kinds), words in stand_in.launched.items():
        ptx, _ = cuda.compile_ptx(for_gpu(kernel), signature(kinds), device=False, cc=(9, 0))
        assert "st.global" in ptx and ".extern .func" not in ptx
        parameters = ptx.partition(".entry")[2].partition(")")[0]
        assert parameters.count(".param") == 1 + len(words)  # the number of rows comes first


def test_a_gpus_kernel_is_announced_and_then_cached(tmp_path, monkeypatch, capsys):
    """The compiler and the linker are real. The driver's mock gives back the code that it loads."""
    pytest.importorskip("numba_cuda", reason="the cuda extra is not installed")
    hopper = SimpleNamespace(compute_capability=(9, 0), id=0)
    context = SimpleNamespace(device=hopper)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    monkeypatch.setattr("numba.cuda.cudadrv.devices.get_context", lambda: context)
    monkeypatch.setattr("numba.cuda.dispatcher._Kernel.bind", lambda it: it.library.get_cufunc())
    monkeypatch.setattr("numba.cuda.codegen.CUDACodeLibrary.get_cufunc", lambda it: it.get_cubin())
    monkeypatch.setattr(jit, "_cache_folder", lambda sources: str(tmp_path))

    def compile_anew(kernel, dtype=torch.int64):
        launch._compiled.cache_clear(), launch._announce.cache_clear()
        code = launch._compiled(kernel, 0, ((dtype, 1),))
        launch._compiled.cache_clear()
        return code, "compiling its kernels for the GPU" in capsys.readouterr().err

    def write_one(row, values):
        values[row] = 1

    def write_two(row, values):
        values[row] = 2

    one, two = RowKernel(write_one), RowKernel(write_two)
    first, said = compile_anew(one)
    assert said and first.code.startswith(b"\x7fELF")
    again, said = compile_anew(one)
    assert not said and again.code == first.code
    assert compile_anew(two)[1] and compile_anew(one, torch.int32)[1]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(b"damaged")
    assert compile_anew(one)[1]
