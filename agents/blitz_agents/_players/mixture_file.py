"""The mixture file: a name for each built-in member, and the bytes of every other's own file."""

import dataclasses
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from blitz_common import InputError, PathLike, reading, reworded
from blitz_common.tensors import MAX_FILE_BYTES, kind_of, read_tensors, write_tensors
from blitz_env import Rules

from .files import MIXTURE, read_agent
from .load import full_name, load
from .network import ONNX_SUFFIX, check_ending

if TYPE_CHECKING:
    from .mixture import Mixture

_VERSION = 1


def write(mixture: "Mixture", path: PathLike) -> None:
    check_ending(path, mixture.suffix)
    arrays, members = {"weights": mixture.weights}, []
    for index, member in enumerate(mixture.members):
        about = {
            "name": member.name,
            "built_in": member.built_in,
            "onnx": member.suffix == ONNX_SUFFIX,
        }
        members.append(about | {"deterministic": member.deterministic})
        if not member.built_in:
            with (
                tempfile.TemporaryDirectory() as folder,
                reworded(f"{mixture.name} cannot be saved: "),
            ):
                member.save(file := Path(folder, f"member{member.suffix}"))
                arrays[f"members.{index}"] = np.fromfile(file, np.uint8)
    if sum(each.nbytes for each in arrays.values()) >= MAX_FILE_BYTES:
        raise InputError(
            f"{mixture.name} is over the {MAX_FILE_BYTES // 2**30} GiB that a file may be"
        )
    rules = mixture.rules and dataclasses.asdict(mixture.rules)
    header = {"format": f"blitz-{MIXTURE}", "version": _VERSION}
    write_tensors(path, arrays, **header, members=json.dumps(members), rules=json.dumps(rules))


def read(path: Path) -> dict[str, Any]:
    """The arguments of `Mixture` that a file holds. No member is code, or any other file."""
    arrays, metadata = read_tensors(path, MIXTURE, _VERSION)
    with reading(path), reworded(f"{path} is damaged, or from a newer Blitz: "):
        rules, members = json.loads(metadata["rules"]), []
        for index, about in enumerate(json.loads(metadata["members"])):
            member = load(_member(about, arrays, index), deterministic=about["deterministic"])
            member.name = str(about["name"])
            members.append(member)
        return {
            "members": members,
            "weights": arrays["weights"],
            "rules": rules and Rules.from_dict(rules),
        }


def _member(about: dict[str, Any], arrays: dict[str, np.ndarray], index: int) -> Any:
    if name := about["built_in"]:
        if full_name(name) != name:
            raise InputError(f"there is no built-in agent {name!r}")
        return name
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "member" + ONNX_SUFFIX * about["onnx"])
        arrays[f"members.{index}"].tofile(file)
        if kind_of(file) == MIXTURE:
            raise InputError("a member is itself a mixture")
        return read_agent(file)
