"""Settings as people type them, and stored documents."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest

from blitz_common import InputError
from blitz_common.models import Document, Model, Range, Settings


class Example(Settings):
    steps: Annotated[int, Range(1, 10**7)] = 1
    learning_rate: Annotated[float, Range()] = 0.1
    hidden: tuple[Annotated[int, Range(1, 9)], ...] = (8, 8)
    optimizer: Literal["muon", "adam"] = "muon"
    opponents: tuple[str, ...] = ()
    peeks: bool = True


class Point(Model):
    interval: tuple[float, float]


class Curve(Document):
    FORMAT, VERSION = "blitz-curve", 2
    points: list[Point]


def test_settings_are_read_as_they_were_meant():
    typed = {"steps": 1e6, "hidden": np.int64(4), "optimizer": " Adam", "opponents": Path("a")}
    meant = Example(steps=10**6, hidden=(4,), optimizer="adam", opponents=("a",))
    assert Example.parse(typed) == meant
    assert type(Example.parse(typed).steps) is int
    assert meant.replace(steps=2).steps == 2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"learning_rat": 1}, "Unknown setting 'learning_rat'. Did you mean 'learning_rate'?"),
        ({"steps": 0}, "steps must be a whole number from 1 to 10,000,000, not 0"),
        ({"steps": 1.5}, "steps must be a whole number from 1 to 10,000,000, not 1.5"),
        ({"steps": True}, "steps must be a whole number from 1 to 10,000,000, not True"),
        ({"learning_rate": np.inf}, "learning_rate must be a number of 0 or more, not inf"),
        ({"learning_rate": np.nan}, "learning_rate must be a number of 0 or more, not nan"),
        ({"hidden": [1, "2"]}, "hidden must be a whole number from 1 to 9, not '2'"),
        ({"optimizer": "sgd"}, "optimizer must be 'muon' or 'adam', not 'sgd'"),
        ({"opponents": [3]}, "opponents must be text, not 3"),
        ({"peeks": "maybe"}, "peeks must be a valid boolean, not 'maybe'"),
    ],
)
def test_a_wrong_setting_is_named(values, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}$"):
        Example.parse(values)


def test_a_document_is_read_back_and_an_older_one_is_migrated(tmp_path):
    file, curve = tmp_path / "curve.json", Curve(points=[Point(interval=(0, np.inf))])
    curve.write(file)
    assert Curve.read(file) == curve
    file.write_text(json.dumps({"format": "blitz-curve", "version": 1, "point": [0, np.inf]}))
    assert Curve.read(file, lambda old: {"points": [{"interval": old["point"]}]}) == curve


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged"),
        ("[]", "is not a blitz-curve file"),
        ('{"format": "blitz-curve", "version": 3}', "Upgrade Blitz"),
        ('{"format": "blitz-curve", "version": 2}', "is damaged: points is missing"),
    ],
)
def test_a_wrong_document_is_refused(tmp_path, text, message):
    (tmp_path / "curve.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Curve.read(tmp_path / "curve.json")
