"""The same seed and moves give the same game in every release, and in every process."""

import json

import numpy as np
import pytest

import transcripts


@pytest.mark.parametrize("name", transcripts.SETTINGS)
def test_v0_has_not_changed(name):
    lines = (transcripts.FOLDER / f"{name}.jsonl").read_text().splitlines()
    header, *stored = map(json.loads, lines)
    assert header["version"] == 1 and any(step["rewards"] for step in stored)
    moves = (step["actions"] for step in stored[1:])
    played = transcripts.replay(header["settings"], lambda masks: next(moves))
    for number, (then, now) in enumerate(zip(stored, played, strict=True)):
        assert now["digest"] == then["digest"], f"step {number}"
        for key in ("compact", "rewards"):
            assert np.allclose(now[key], then[key], rtol=0, atol=1e-3), f"{key}, step {number}"
