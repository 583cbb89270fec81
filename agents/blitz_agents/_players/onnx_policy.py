"""An ONNX file as an agent, whichever framework made it. `docs/agents.md` has the format."""

import functools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from blitz_common import (
    InputError,
    PathLike,
    check_version,
    naming_file,
    reading,
    require,
    reworded,
    write_atomically,
)
from blitz_env.internal import Converted, find_view, view_of_width

from .network import ScoringNetwork

MASKS, STATE = "masks", "state"  # the inputs that may follow the observations
_VERSION, _METADATA_KEY = 1, "blitz"
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
_TYPES = {MASKS: "tensor(bool)", STATE: "tensor(float)"}
_FATAL_ERRORS_ONLY = 4  # the others are raised
_ROWS_AT_ONCE = 4096


class OnnxPolicy(ScoringNetwork):
    def __init__(self, model: bytes, metadata: Mapping[str, Any], seed: int) -> None:
        self._model, self._metadata, self.name = model, dict(metadata), "onnx"
        self._input_names = [each.name for each in self._session.get_inputs()]
        view, width = self._check_inputs(metadata.get("view"))
        super().__init__(view, width)
        self._choose_by(
            metadata.get("deterministic", True),
            metadata.get("masked", True),
            metadata.get("epsilon"),
        )
        self.reseed(seed)
        for rows in (1, 3):  # an output's declared shape may be missing, or wrong
            state = np.repeat(self._initial[None], rows, 0) if STATE in self._input_names else None
            self._run(np.zeros((rows, width)), np.ones((rows, view.actions.count), np.bool_), state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @functools.cached_property
    def _session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its makers
        runtime = require("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ERRORS_ONLY
        try:
            return runtime.InferenceSession(self._model, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no common base
            raise InputError(f"ONNX Runtime cannot load it: {error}") from None

    def _check_inputs(self, named_view: str | None) -> tuple[Any, int]:
        if not (inputs := self._session.get_inputs()):
            raise InputError("It has no input for the observations")
        first, *others = inputs
        for each, wanted in [
            (first, "tensor(float)"),
            *((each, _TYPES.get(each.name)) for each in others),
        ]:
            if wanted is None:
                raise InputError(f"The input {each.name!r} is neither {MASKS!r} nor {STATE!r}")
            if each.type != wanted:
                raise InputError(f"The input {each.name!r} is a {each.type}, not a {wanted}")
            if not each.shape or [isinstance(size, int) for size in each.shape] != [False] + [
                True
            ] * (len(each.shape) - 1):
                raise InputError(
                    f"The input {each.name!r} has the shape {each.shape}. Its first axis must take "
                    "any number of rows, and the others must be fixed."
                )
        view, _ = view_of_width(first.shape[1] if len(first.shape) == 2 else 0)
        if not view or (named_view and find_view(named_view) is not view):
            wanted = f"the {named_view!r} view" if named_view else "a view of Blitz"
            raise InputError(
                f"The input {first.name!r} has the shape {first.shape}, unlike {wanted}"
            )
        return view, first.shape[1]

    @functools.cached_property
    def _initial(self) -> np.ndarray:
        shape = tuple(self._session.get_inputs()[self._input_names.index(STATE)].shape[1:])
        state = np.array(self._metadata.get("initial_state", np.zeros(shape)), np.float32)
        if state.shape != shape:
            raise InputError(
                f"initial_state has the shape {state.shape}, and {STATE!r} rows of {shape}"
            )
        return state

    def _run(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> list[np.ndarray]:
        """The scores, and with a state the next one."""
        given = {MASKS: masks, STATE: state, self._input_names[0]: observations.astype(np.float32)}
        shapes = [masks.shape] if state is None else [masks.shape, state.shape]
        try:
            outputs = self._session.run(None, {name: given[name] for name in self._input_names})
        except Exception as error:
            raise InputError(f"ONNX Runtime cannot run it on {len(masks)} rows: {error}") from None
        if len(outputs) < len(shapes):
            raise InputError(f"It has the input {STATE!r}, and no second output for the next one")
        for about, output, shape in zip(self._session.get_outputs(), outputs, shapes, strict=False):
            if np.shape(output) != shape:
                raise InputError(
                    f"The output {about.name!r} has the shape {np.shape(output)}, not {shape}"
                )
        return outputs[: len(shapes)]

    def _scores(self, seen: Converted) -> np.ndarray:
        parts = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(seen.masks), _ROWS_AT_ONCE))
        scores = [self._run(seen.observations[part], seen.masks[part], None)[0] for part in parts]
        return np.concatenate([np.empty((0, self._view.actions.count), np.float32), *scores])

    def _write(self, path: PathLike) -> None:
        onnx = require("onnx", "onnx")
        choice = {name: getattr(self, name) for name in ("deterministic", "masked", "epsilon")}
        ours = self._metadata | choice | {"version": _VERSION, "view": self._view.full_name}
        model = onnx.load_model_from_string(self._model)
        others = {each.key: each.value for each in model.metadata_props}
        onnx.helper.set_model_props(model, others | {_METADATA_KEY: json.dumps(ours)})
        write_atomically(path, model.SerializeToString())


class RecurrentOnnxPolicy(OnnxPolicy):
    def initial_state(self) -> np.ndarray:
        return self._initial.copy()

    def act(self, observations: ArrayLike, masks: ArrayLike, state: ArrayLike) -> Any:  # type: ignore[override]
        seen, state = self._inputs(observations, masks), np.asarray(state, np.float32)
        if not len(state):
            return np.zeros(0, np.int64), state
        scores, after = self._run(seen.observations, seen.masks, state)
        return self._choose(scores, seen), after

    @property
    def probabilities(self) -> Any:  # type: ignore[override]
        raise AttributeError("An agent with memory has no probabilities for an observation alone")


def onnx_agent(content: bytes, seed: int, metadata: Mapping[str, Any] | None = None) -> OnnxPolicy:
    onnx = require("onnx", "onnx")
    try:
        model = onnx.load_model_from_string(content)
    except require("google.protobuf.message", "onnx").DecodeError:
        raise InputError("It is cut off, damaged or not an ONNX file") from None
    functions = {(function.domain, function.name) for function in model.functions}
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and part.data_location == part.EXTERNAL:
            raise InputError("Its weights are in other files. Export it with external_data=False.")
        foreign = isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS
        if foreign and (part.domain, part.op_type) not in functions:
            raise InputError(f"It uses {part.domain}.{part.op_type}, which is no standard operator")
    stored = json.loads(
        {each.key: each.value for each in model.metadata_props}.get(_METADATA_KEY, "{}")
    )
    check_version("It", stored.get("version", _VERSION), _VERSION)
    remembers = any(each.name == STATE for each in model.graph.input[1:])
    return (RecurrentOnnxPolicy if remembers else OnnxPolicy)(content, metadata or stored, seed)


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message and all those inside it, however deep."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(inner)


def read_onnx(file: Path, seed: int) -> OnnxPolicy:
    with naming_file(file):
        content = file.read_bytes()
    with reading(file), reworded(f"{file} cannot be an agent. "):
        return onnx_agent(content, seed)
