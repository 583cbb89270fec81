"""An ONNX file as an agent, whichever framework made it. `docs/agents.md` has the format."""

import dataclasses
import functools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from blitz_common import (
    InputError,
    PathLike,
    check_version,
    read_bytes,
    reading,
    require,
    reworded,
    write_atomically,
)
from blitz_env import Rules
from blitz_env.internal import find_view, view_of_width

from .network import MAX_NETWORK_BYTES, Network, Scorer

MASKS, STATE = "masks", "state"  # the inputs that may follow the observations
_VERSION, _METADATA_KEY = 1, "blitz"
_CHOICE = ("deterministic", "masked", "epsilon")
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
_TYPES = {MASKS: "tensor(bool)", STATE: "tensor(float)"}
_FATAL_ERRORS_ONLY = 4  # the others are raised


class OnnxModel(Scorer):
    def __init__(self, content: bytes, view: str | None, memory: Any) -> None:
        """Without a `view` the input's width tells it, and without a `memory` that is zeros."""
        self._content = content
        if not (inputs := self._session.get_inputs()):
            raise InputError("It has no input for the observations")
        first, *others = inputs
        _check_input(first, "tensor(float)")
        self._names, self.width = [each.name for each in inputs], first.shape[-1]
        found, _ = view_of_width(self.width if len(first.shape) == 2 else 0)
        if not found or (view and find_view(view).name != found.name):
            wanted = f"the {view!r} view" if view else "a view of Blitz"
            raise InputError(
                f"The input {first.name!r} has the shape {first.shape}, unlike {wanted}"
            )
        self.view = find_view(view) if view else found
        for each in others:
            _check_input(each, _TYPES.get(each.name))
            if each.name == STATE:
                self.memory = self._checked_memory(memory, tuple(each.shape[1:]))

    def _checked_memory(self, memory: Any, shape: tuple[int, ...]) -> np.ndarray:
        state = np.array(np.zeros(shape) if memory is None else memory, np.float32)
        if state.shape != shape:
            raise InputError(
                f"initial_state has the shape {state.shape}, and {STATE!r} rows of {shape}"
            )
        if len(self._session.get_outputs()) < 2:
            raise InputError(f"It has the input {STATE!r}, and no second output for the next one")
        return state

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @functools.cached_property
    def _session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its makers
        runtime = require("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ERRORS_ONLY
        try:
            return runtime.InferenceSession(self._content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no common base
            raise InputError(f"ONNX Runtime cannot load it: {error}") from None

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: Any) -> tuple[Any, Any]:
        given = {MASKS: masks, STATE: state, self._names[0]: observations}
        try:
            outputs = self._session.run(None, {name: given[name] for name in self._names})
        except Exception as error:
            raise InputError(f"ONNX Runtime cannot run it on {len(masks)} rows: {error}") from None
        return outputs[0], None if state is None else outputs[1]

    def write(self, network: Network, path: PathLike) -> None:
        onnx = require("onnx", "onnx")
        ours = {name: getattr(network, name) for name in _CHOICE}
        ours |= {"version": _VERSION, "view": self.view.full_name}
        if network.rules:
            ours["rules"] = dataclasses.asdict(network.rules)
        if self.memory is not None:
            ours["initial_state"] = self.memory.tolist()
        model = onnx.load_model_from_string(self._content)
        onnx.helper.set_model_props(model, _properties(model) | {_METADATA_KEY: json.dumps(ours)})
        write_atomically(path, model.SerializeToString())


def _check_input(about: Any, wanted: str | None) -> None:
    if wanted is None:
        raise InputError(f"The input {about.name!r} is neither {MASKS!r} nor {STATE!r}")
    if about.type != wanted:
        raise InputError(f"The input {about.name!r} is a {about.type}, not a {wanted}")
    fixed = [isinstance(size, int) for size in about.shape]
    if not fixed or fixed[0] or not all(fixed[1:]):
        raise InputError(
            f"The input {about.name!r} has the shape {about.shape}. Its first axis must take "
            "any number of rows, and the others must be fixed."
        )


def _properties(model: Any) -> dict[str, str]:
    return {each.key: each.value for each in model.metadata_props}


def _parts(message: Any) -> Iterator[Any]:
    """A protobuf message and all those inside it, however deep."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(inner)


def _metadata_if_safe(content: bytes) -> Mapping[str, Any]:
    """Refuses a model that would run code or read other files."""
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
    return json.loads(_properties(model).get(_METADATA_KEY, "{}"))


def read_onnx(file: Path, seed: int) -> Network:
    content = read_bytes(file, MAX_NETWORK_BYTES)
    with reading(file), reworded(f"{file} cannot be an agent. "):
        stored = _metadata_if_safe(content)
        check_version("It", stored.get("version", _VERSION), _VERSION)
        model = OnnxModel(content, stored.get("view"), stored.get("initial_state"))
        rules = Rules.from_dict(stored["rules"]) if "rules" in stored else None
        choice = {name: stored[name] for name in _CHOICE if name in stored}
        return Network(model, "It", rules=rules, seed=seed, **choice).vetted()
