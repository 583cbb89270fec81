"""PyTorch modules as ONNX agents. Importing this does not import PyTorch."""

import contextlib
import inspect
import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from blitz_common import InputError, require
from blitz_env import BatchEnv, Rules
from blitz_env.internal import View

from .onnx_policy import MASKS, STATE, OnnxPolicy, onnx_agent

_OPSET = 17
_REMEDY = "Does its forward use chance, or branch in Python on the values of its inputs?"
_TRACED_ROWS = 2
_CHECKED_GAMES, _CHECKED_STEPS = 37, 16
TOLERANCE = 1e-3  # of a typical output: the two runtimes round differently


class Caller:
    """Calls a module with the inputs that its `forward` names."""

    def __init__(self, module: Any, remembers: bool) -> None:
        signature, self.module = inspect.signature(module.forward), module
        self.names = [name for name in (MASKS,) if name in signature.parameters]
        self.names += [STATE] if remembers else []
        try:
            signature.bind(None, **dict.fromkeys(self.names))
        except TypeError:
            raise InputError(
                f"The module's forward takes {signature}. After the observations it may have only "
                f"{MASKS!r}, and {STATE!r} exactly if you pass an initial_state."
            ) from None

    def tensors(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> list[Any]:
        import torch

        given, device = (
            {MASKS: masks, STATE: state},
            next((each.device for each in self.module.parameters()), "cpu"),
        )
        arrays = observations.astype(np.float32), *map(given.get, self.names)
        return [torch.tensor(array, device=device) for array in arrays]

    def __call__(self, observations: Any, *others: Any) -> tuple[Any, ...]:
        result = self.module(observations, **dict(zip(self.names, others, strict=True)))
        return result[: 2 if STATE in self.names else 1] if isinstance(result, tuple) else (result,)

    def as_module(self) -> Any:
        import torch

        class Whole(torch.nn.ModuleList):
            def forward(_, inputs: tuple[Any, ...]) -> tuple[Any, ...]:  # noqa: N805
                return self(*inputs)

        return Whole([self.module]).eval()

    def graph_names(self) -> dict[str, Any]:
        outputs = ["scores", "next_state"] if STATE in self.names else ["scores"]
        return {"input_names": ["observations", *self.names], "output_names": outputs}

    def arrays(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> list[np.ndarray]:
        try:
            results = self(*self.tensors(observations, masks, state))
        except RuntimeError as error:
            raise InputError(
                f"The module fails on float32 observations of shape {observations.shape}: {error}. "
                "Are view= and players= those that it was made for?"
            ) from error
        return [each.numpy(force=True) for each in results]


def export(
    module: Any, view: View, rules: Rules, initial: np.ndarray | None, seed: int, **metadata: Any
) -> OnnxPolicy:
    """The module as an ONNX agent, checked against it in games that the export did not see."""
    require("onnxscript", "train")
    call, positions = Caller(module, initial is not None), list(sample_positions(view, rules))
    state, metadata["view"] = None, view.full_name
    if initial is not None:
        metadata["initial_state"], state = (
            initial.tolist(),
            np.repeat(initial[None], _CHECKED_GAMES, 0),
        )
    with _exporting(module):
        call.arrays(*positions[0], state)  # so that its own errors are not blamed on the export
        # Neither of PyTorch's exporters knows every layer: the quick one fails on attention, and
        # the other on LSTMs.
        for exporter in (_traced, _captured):
            try:
                example = tuple(each[:_TRACED_ROWS] for each in call.tensors(*positions[0], state))
                agent = onnx_agent(exporter(call, example), seed, metadata)
                agent.rules = rules
                _check_moves(agent, call, positions, state)
            except (InputError, RuntimeError) as error:
                failure = error
            else:
                return agent
    reason = str(failure.__cause__ or failure).partition("\n")[0]
    raise InputError(f"The network cannot be exported: {reason} {_REMEDY}") from failure


def _traced(call: Caller, example: tuple[Any, ...]) -> bytes:
    import torch

    file, names = io.BytesIO(), call.graph_names()
    axes = {name: {0: "rows"} for group in names.values() for name in group}
    options: dict[str, Any] = {"dynamo": False, "dynamic_axes": axes, "opset_version": _OPSET}
    torch.onnx.export(call.as_module(), (example,), file, **names, **options)  # type: ignore[arg-type]
    return file.getvalue()


def _captured(call: Caller, example: tuple[Any, ...]) -> bytes:
    import torch

    shapes = (({0: torch.export.Dim("rows")},) * len(example),)
    options: dict[str, Any] = {"dynamo": True, "dynamic_shapes": shapes, "verbose": False}
    program: Any = torch.onnx.export(call.as_module(), (example,), **call.graph_names(), **options)
    return program.model_proto.SerializeToString()


def _check_moves(agent: OnnxPolicy, call: Caller, positions: list[Any], state: Any) -> None:
    for observations, masks in positions:
        theirs = call.arrays(observations, masks, state)
        if not all(map(agree, agent._run(observations, masks, state), theirs)):
            raise InputError("it does not make this one's moves.")
        state = None if state is None else theirs[1]


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    scale = np.median(np.abs(theirs[np.isfinite(theirs)]))
    return np.allclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE * scale + 1e-6)


def sample_positions(view: View, rules: Rules) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    games, rng = (
        BatchEnv(_CHECKED_GAMES, rules=rules, view=view.full_name, seed=0),
        np.random.default_rng(0),
    )
    step = games.reset()
    for _ in range(_CHECKED_STEPS):
        yield step.observation, step.action_mask
        step = games.step((rng.random(step.action_mask.shape) + step.action_mask).argmax(1))


@contextlib.contextmanager
def _exporting(module: Any) -> Iterator[None]:
    """Evaluation mode, without the fused attention that no export knows. All is put back after."""
    import torch

    modes, fused = (
        [(part, part.training) for part in module.modules()],
        torch.backends.mha.get_fastpath_enabled(),
    )
    try:
        torch.backends.mha.set_fastpath_enabled(False)
        module.eval()
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the checks settle what the tracer warns of
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
        for part, training in modes:
            part.training = training
