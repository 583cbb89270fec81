"""A PyTorch module as a scoring function, and its export to ONNX. Importing this needs PyTorch."""

import contextlib
import inspect
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np
import torch

from blitz_common import InputError, PathLike, require
from blitz_env import Rules
from blitz_env.internal import View

from .honesty import SAMPLE_GAMES, agree, sample_positions
from .network import Network, Scorer
from .onnx_model import MASKS, STATE, OnnxModel

_OPSET = 17
_TRACED_ROWS = 2


def _signature(module: Any) -> inspect.Signature:
    if not isinstance(module, torch.jit.ScriptModule):
        return inspect.signature(module.forward)
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return inspect.Signature([
        inspect.Parameter(each.name, kind, default=None if each.has_default_value() else required)
        for each in module.forward.schema.arguments[1:]  # type: ignore[attr-defined]
    ])  # fmt: skip


class _Called(torch.nn.Module):
    """Calls a module with the inputs that its `forward` names."""

    def __init__(self, module: Any, remembers: bool) -> None:
        super().__init__()
        self.module, signature = module, _signature(module)
        self.names = [MASKS] * (MASKS in signature.parameters) + [STATE] * remembers
        self.outputs = ["scores", "next_state"][: 1 + remembers]
        try:
            signature.bind(None, **dict.fromkeys(self.names))
        except TypeError:
            raise InputError(
                f"The module's forward takes {signature}. After the observations it may have only "
                f"{MASKS!r}, and {STATE!r} exactly if you pass an initial_state."
            ) from None

    def forward(self, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        result = self.module(inputs[0], **dict(zip(self.names, inputs[1:], strict=True)))
        outputs = result[: len(self.outputs)] if isinstance(result, tuple | list) else [result]
        for name, each in zip(self.outputs, outputs, strict=False):
            if not isinstance(each, torch.Tensor):
                raise InputError(
                    f"The module must return its {name} as a tensor, not a {type(each).__name__}. "
                    "Wrap it in a module that does."
                )
        return tuple(outputs)


class _NoticesBranches(torch.overrides.TorchFunctionMode):
    noticed = False

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self.noticed |= function in (torch.Tensor.__bool__, torch.Tensor.item)
        return function(*args, **kwargs or {})


class TorchScorer(Scorer):
    """It calls the module as that is now, so an agent that must stay frozen gives it a copy."""

    concurrent = False

    def __init__(self, module: Any, view: View, width: int, memory: np.ndarray | None) -> None:
        self.view, self.width, self.memory = view, width, memory
        self._called = _Called(module, memory is not None)

    def _tensors(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, ...]:
        others = map({MASKS: masks, STATE: state}.get, self._called.names)
        arrays = observations.astype(np.float32, copy=False), *others
        return tuple(torch.tensor(array, device=_device(self._called)) for array in arrays)

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        try:
            with torch.no_grad(), _evaluating(self._called):
                outputs = self._called(self._tensors(observations, masks, state))
        except InputError:
            raise
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"The module fails on float32 observations of shape {observations.shape}: {error}. "
                "It must take any number of rows, its weights must be float32 (module.float()), "
                "and view= and players= must be those that it was made for."
            ) from error
        scores, after, *_ = *(each.float().numpy(force=True) for each in outputs), None, None
        return scores, after

    def branches(self, rules: Rules) -> bool:
        """Whether Python decides something by a value of the input."""
        with _NoticesBranches() as watch:
            self(*sample_positions(self.view, rules), None)
        return watch.noticed

    def write(self, network: Network, path: PathLike) -> None:
        self.exported(network.rules or network.in_force).write(network, path)

    def exported(self, rules: Rules) -> OnnxModel:
        """The same function without PyTorch, checked in positions that the export did not see."""
        require("onnxscript", "train")
        observations, masks = sample_positions(self.view, rules)
        start = None if self.memory is None else np.repeat(self.memory[None], SAMPLE_GAMES, 0)
        example = tuple(each[:_TRACED_ROWS] for each in self._tensors(observations, masks, start))
        # Neither of PyTorch's exporters knows every layer: only the first takes TorchScript and
        # LSTMs, and only the second RMSNorm.
        for exporter in (_traced, _captured):
            try:
                with _evaluating(self._called), _quietly():
                    content = exporter(self._called, example)
                model = OnnxModel(content, self.view.full_name, self.memory)
                self._check_export(model, observations.astype(np.float32), masks, start)
                return model
            except (InputError, RuntimeError) as error:
                failure = error
        reason = str(failure.__cause__ or failure).partition("\n")[0]
        raise InputError(
            f"The network cannot be exported: {reason} Does its forward use chance, or branch in "
            "Python on the values of its inputs?"
        ) from failure

    def _check_export(self, model: Scorer, observations: Any, masks: Any, state: Any) -> None:
        for rows in np.arange(len(masks)).reshape(-1, SAMPLE_GAMES):
            ours, theirs = (each(observations[rows], masks[rows], state) for each in (model, self))
            if not all(map(agree, ours[: len(self._called.outputs)], theirs)):
                raise InputError("it does not make this one's moves.")
            state = theirs[1]


def _traced(called: _Called, example: tuple[Any, ...]) -> bytes:
    file, inputs = io.BytesIO(), ["observations", *called.names]
    torch.onnx.export(
        torch.jit.trace(called, (example,), check_trace=False),  # which takes scripted parts too
        (example,),
        file,  # type: ignore[arg-type]
        input_names=inputs,
        output_names=called.outputs,
        dynamo=False,
        dynamic_axes={name: {0: "rows"} for name in inputs + called.outputs},
        opset_version=_OPSET,
    )
    return file.getvalue()


def _captured(called: _Called, example: tuple[Any, ...]) -> bytes:
    program: Any = torch.onnx.export(
        called,
        (example,),
        input_names=["observations", *called.names],
        output_names=called.outputs,
        dynamo=True,
        dynamic_shapes=(({0: torch.export.Dim("rows")},) * len(example),),
        verbose=False,
    )
    return program.model_proto.SerializeToString()


def _device(module: Any) -> torch.device:
    return next((each.device for each in module.parameters()), torch.device("cpu"))


@contextlib.contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Evaluation mode, without the autocast and fused attention that no export knows.

    All is put back after.
    """
    modes = [(part, part.training) for part in module.modules()]
    fused = torch.backends.mha.get_fastpath_enabled()
    try:
        torch.backends.mha.set_fastpath_enabled(False)
        module.eval()
        with torch.random.fork_rng(devices=[]), torch.autocast(_device(module).type, enabled=False):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
        for part, training in modes:
            part.training = training


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporters print pages about a failure. The check of the export settles all that."""
    logged, nowhere = logging.root.manager.disable, io.StringIO()
    logging.disable()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
            mock.patch.object(torch._C, "_jit_onnx_log", create=True),  # it prints from C++
        ):
            yield
    finally:
        logging.disable(logged)
