"""The policy file: weights in safetensors, and what they mean in its metadata."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from blitz_common import InputError, PathLike, reading, reworded
from blitz_common.tensors import read_tensors, write_tensors
from blitz_env import Rules
from blitz_env.internal import VIEWS

if TYPE_CHECKING:
    from .policy import Policy

_VERSION = 1
_NORMALIZERS = ("input.mean", "input.scale", "input.clip")


def write(policy: "Policy", path: PathLike) -> None:
    tensors = dict(zip(_NORMALIZERS, policy.normalize or (), strict=False))
    for index, (weight, bias) in enumerate(policy.layers):
        tensors |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    sizes = [policy.layers[0][0].shape[1], *(len(bias) for _, bias in policy.layers)]
    network = {"sizes": sizes, "activation": policy.activation, "masked": policy.masked}
    network["epsilon"] = policy.epsilon
    write_tensors(
        path,
        tensors,
        format="blitz-policy",
        version=_VERSION,
        view=policy.view,
        network=json.dumps(network),
        rules=json.dumps(dataclasses.asdict(policy.rules)),
        settings=json.dumps(policy.settings, default=str),
        deterministic=json.dumps(policy.deterministic),
    )


def read(path: Path) -> dict[str, Any]:
    """The arguments of `Policy` that a file holds."""
    hint = f" For a Stable-Baselines3 model, write sb3:{path}" if zipfile.is_zipfile(path) else ""
    with reworded(after=hint):
        tensors, metadata = read_tensors(path, "policy", _VERSION)
    if metadata.get("view") not in VIEWS:
        raise InputError(
            f"{path} reads the view {metadata.get('view')!r}, which this Blitz does not have. "
            "Upgrade Blitz to open it."
        )
    with reading(path), reworded(f"{path} is damaged, or from a newer Blitz: "):
        return _arguments(metadata, tensors)


def _arguments(metadata: dict[str, str], tensors: dict[str, Any]) -> dict[str, Any]:
    network = json.loads(metadata["network"])
    layers = [
        (tensors[f"layers.{index}.weight"], tensors[f"layers.{index}.bias"])
        for index in range(len(network["sizes"]) - 1)
    ]
    sizes = [np.shape(layers[0][0])[1:], *(np.shape(bias) for _, bias in layers)] if layers else []
    normalized = _NORMALIZERS[0] in tensors
    if len(tensors) != 2 * len(layers) + normalized * len(_NORMALIZERS) or sizes != [
        (size,) for size in network["sizes"]
    ]:
        raise InputError(f"its tensors are not those of layers of the sizes {network['sizes']}")
    return {
        "layers": layers,
        "view": metadata["view"],
        "activation": network["activation"],
        "masked": network["masked"],
        "epsilon": network.get("epsilon"),
        "normalize": tuple(tensors[name] for name in _NORMALIZERS) if normalized else None,
        "rules": Rules.from_dict(json.loads(metadata["rules"])),
        "settings": dict(json.loads(metadata["settings"])),
        "deterministic": json.loads(metadata["deterministic"]),
    }
