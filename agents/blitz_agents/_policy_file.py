"""The policy file: weights in safetensors, and what they mean in its metadata."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors
import safetensors.numpy

from blitz_env._files import PathLike, check_version, write_atomically
from blitz_env._rules import VIEWS, rules_from_file

if TYPE_CHECKING:
    from ._policy import Policy

POLICY_FILE = "policy.safetensors"
_FORMAT, _VERSION = "blitz-policy", 1
_NORMALIZERS = ("input.mean", "input.scale", "input.clip")
_MAX_BYTES = 2**30


def file_at(path: Path) -> Path:
    """A run folder stands for its policy file."""
    return path / POLICY_FILE if path.is_dir() else path


def write(policy: "Policy", path: PathLike) -> None:
    tensors = dict(zip(_NORMALIZERS, policy.normalize or (), strict=False))
    for index, (weight, bias) in enumerate(policy.layers):
        tensors |= {f"layers.{index}.weight": weight, f"layers.{index}.bias": bias}
    sizes = [policy.layers[0][0].shape[1], *(len(bias) for _, bias in policy.layers)]
    network = {"sizes": sizes, "activation": policy.activation, "masked": policy.masked}
    metadata = {
        "format": _FORMAT,
        "version": str(_VERSION),
        "view": policy.view,
        "network": json.dumps(network),
        "rules": json.dumps(dataclasses.asdict(policy.rules)),
        "settings": json.dumps(policy.settings, default=str),
        "deterministic": json.dumps(policy.deterministic),
    }
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def read(path: Path) -> dict[str, Any]:
    """The arguments of `Policy` that a file holds."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is larger than the {_MAX_BYTES // 2**30} GiB a policy may be")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        hint = f" For a Stable-Baselines3 model, write sb3:{path}" * zipfile.is_zipfile(path)
        raise ValueError(
            f"{path} is cut off, damaged or not a policy file ({error}).{hint}"
        ) from None
    try:
        return _arguments(metadata, tensors)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged policy file ({error!r})") from None


def _check_format(path: Path, metadata: dict[str, str]) -> None:
    if metadata.get("format") != _FORMAT:
        raise ValueError(f"{path} is a safetensors file, but not a Blitz policy")
    version = metadata.get("version", "")
    check_version(str(path), int(version) if version.isdecimal() else version, _VERSION)
    if metadata.get("view") not in [f"{view}-v0" for view in VIEWS]:
        raise ValueError(
            f"{path} reads the view {metadata.get('view')!r}, which this Blitz does not have. "
            "Upgrade Blitz to open it."
        )


def _arguments(metadata: dict[str, str], tensors: dict[str, Any]) -> dict[str, Any]:
    network = json.loads(metadata["network"])
    layers = [
        (tensors[f"layers.{index}.weight"], tensors[f"layers.{index}.bias"])
        for index in range(len(network["sizes"]) - 1)
    ]
    normalized = _NORMALIZERS[0] in tensors
    return {
        "layers": layers,
        "view": metadata["view"],
        "activation": network["activation"],
        "masked": network["masked"],
        "normalize": tuple(tensors[name] for name in _NORMALIZERS) if normalized else None,
        "rules": rules_from_file(json.loads(metadata["rules"])),
        "settings": dict(json.loads(metadata["settings"])),
        "deterministic": json.loads(metadata["deterministic"]),
    }
