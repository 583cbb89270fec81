"""Which edits of a user's code change its digests."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from blitz_common.origins import code_digests, file_digest, module_digests

FILES = {
    "learner.py": "import json, numpy, blitz_env, absent\ndef train(run):\n import lab.deep.nets",
    "lab/deep/nets.py": "from . import sizes\nfrom ..broken import *",
    "lab/deep/sizes.py": "WIDTH = 1",
    "lab/broken.py": "def (",
    "lab/unused.py": "",
}
SCRIPT = """
RATE = 1
LOSSES = []
class Net:
    def width(self): return 2
def train(run):
    import lab.deep.sizes
    return [RATE * Net().width() for _ in LOSSES]
seeds = 3
"""


@dataclass
class Config:
    rate: int


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "learner", raising=False)


def test_only_the_users_own_imports_count(tmp_path):
    before = module_digests("learner")
    assert list(before) == ["lab.broken", "lab.deep.nets", "lab.deep.sizes", "learner"]
    (tmp_path / "lab/deep/sizes.py").write_text("WIDTH = 2")
    edited = hashlib.sha256(b"WIDTH = 2").hexdigest()
    assert module_digests("learner") == before | {"lab.deep.sizes": edited}
    assert file_digest(tmp_path / "lab/deep/sizes.py") == edited
    assert not any(map(module_digests, ["numpy", "json", "blitz_env", "absent", "__main__"]))


def test_a_function_in_a_module_counts_as_its_module():
    assert code_digests(project.__wrapped__) == module_digests(__name__) != {}


def test_a_scripts_function_counts_with_what_it_uses():
    def digests(script):
        exec(script, names := {"__name__": "__main__"})
        return code_digests(names["train"])

    first = digests(SCRIPT)
    assert list(first) == ["__main__", "lab.deep.sizes"]
    assert digests("\n" + SCRIPT.replace("seeds = 3", "LOSSES.append(4)")) == first
    for old, new in [("RATE = 1", "RATE = 5"), ("return 2", "return 5"), ("RATE *", "RATE +")]:
        assert digests(SCRIPT.replace(old, new)) != first


@pytest.mark.parametrize("data", ["[{}]", "np.array([{}])", "Config({})", "Path('{}.csv')"])
def test_a_scripts_data_can_count_too(data):
    def digests(value):
        script = f"DATA = {data.format(value)}\ndef train(run): return DATA"
        exec(script, names := {"__name__": "__main__", "np": np, "Config": Config, "Path": Path})
        return code_digests(names["train"], with_data=True)

    assert digests(1) == digests(1) != digests(2)
