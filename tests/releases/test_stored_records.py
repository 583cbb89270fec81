"""Match records that earlier releases wrote."""

from pathlib import Path

from blitz_env import Rules, load_dataset, read_matches

STORED = Path(__file__).parents[1] / "data" / "release-f81f243" / "matches.jsonl"
STANDARD, PIQUET = Rules(tokens=0), Rules(tokens=0, pack="piquet", three_of_a_kind=30.5)


def test_matches_open_whole():
    matches = read_matches(STORED)
    assert [match.rules for match in matches] == [STANDARD, STANDARD, PIQUET, PIQUET]
    assert [match.rounds[0].values for match in matches] == [[12, 26], [26, 12], [27, 21], [21, 27]]
    assert (matches[0].agents, matches[0].digests) == (["greedy-v0", "threshold-v0"], [{}, {}])


def test_each_row_of_a_dataset_has_its_own_rules():
    data = load_dataset(STORED)
    assert (len(data), data.observations.sum()) == (48, 2583)
    assert (data.rules == PIQUET).tolist() == [False] * 30 + [True] * 18
    assert set(load_dataset(STORED, agent="greedy").rules) == {STANDARD, PIQUET}
