"""The zip file of `model.save`. Opening one unpickles it, as Stable-Baselines3 itself does."""

import json
import zipfile
from pathlib import Path
from typing import Any

from blitz_common import InputError, check_size, naming_file, require
from blitz_common.origins import file_digest

MODEL_FILE = "model.zip"
_MAX_BYTES = 2**32
# The rest serves only training, and may need modules that are not here.
_NEEDED = {
    "policy_class", "policy_kwargs", "observation_space", "action_space", "exploration_rate",
    "num_timesteps", "_last_obs", "_last_original_obs",
}  # fmt: skip


def read_zip(path: Path) -> tuple[Any, dict[str, Any], dict[str, str]]:
    """The network; the model's attributes, of which those for training are None; its digest."""
    if path.is_dir():
        path = path / MODEL_FILE
    elif not path.exists() and path.suffix != ".zip":
        path = path.with_name(f"{path.name}.zip")  # as Stable-Baselines3 looks for it
    _check_archive(path)
    torch = require("torch", "train")
    files = require("stable_baselines3.common.save_util", "train")
    evolved = require("sb3_contrib.ars.policies", "train").ARSPolicy
    try:
        with zipfile.ZipFile(path) as archive:
            skipped = dict.fromkeys(json.loads(archive.read("data")).keys() - _NEEDED)
        saved, weights, _ = files.load_from_zip_file(path, custom_objects=skipped, device="cpu")
        # Only the network is built, from the class that the file names. That serves every
        # algorithm, makes no replay buffer, and leaves the caller's random generators alone.
        kind, spaces = saved["policy_class"], (saved["observation_space"], saved["action_space"])
        schedule = () if issubclass(kind, evolved) else (lambda progress: 0.0,)
        with torch.random.fork_rng(devices=[]):
            network = kind(*spaces, *schedule, **saved["policy_kwargs"])
        network.load_state_dict(weights["policy"])
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"{path} is not a model that can be opened here: {error!r}") from error
    return network, saved, {path.name: file_digest(path)}


def _check_archive(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no Stable-Baselines3 model at {path}")
    check_size(path, _MAX_BYTES)
    try:
        with naming_file(path), zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except zipfile.BadZipFile:
        hint = " For a policy file, leave out 'sb3:'." if path.suffix == ".safetensors" else ""
        raise InputError(f"{path} is cut off, damaged or not a zip file.{hint}") from None
    if not {"data", "policy.pth"} <= names:
        raise InputError(f"{path} is a zip file, but not a Stable-Baselines3 model")
