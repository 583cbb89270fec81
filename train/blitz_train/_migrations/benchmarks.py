"""Suites and benchmark folders of earlier releases, in today's shape."""

from typing import Any

from .._algorithms import BUILT_IN, find_algorithm
from .settings import EARLIER_DEFAULTS, with_earlier_defaults

_FIRST_OPPONENTS = ["threshold", "greedy"]
_BLIND_TO_THREE_OF_A_KIND = (
    "they were made when the compact view ignored three_of_a_kind, which today's learners and "
    "champion-v1 follow"
)


def earlier_defaults(suite: dict[str, Any]) -> dict[str, Any]:
    """The opponents that a suite file of version 1 had without naming them."""
    return {"against": _FIRST_OPPONENTS} if suite.get("version") == 1 else {}


def claim_today(stored: dict[str, Any]) -> dict[str, Any]:
    """The content of suite.json."""
    suite = stored["suite"]
    if stored["version"] == 1:
        champion = "champion-v1" if "version" in suite else "champion-v0"
        suite = {"against": _FIRST_OPPONENTS} | suite | {"version": 2, "champion": champion}
        stored = stored | {"defaults": EARLIER_DEFAULTS}
        if suite["rules"]["three_of_a_kind"] is not None:
            stored = stored | {"closed": _BLIND_TO_THREE_OF_A_KIND}
    for entry in suite["algorithms"]:
        if entry["algo"] in BUILT_IN:
            settings = find_algorithm(entry["algo"]).parse(with_earlier_defaults(entry)["options"])
            entry["options"] = settings.model_dump(mode="json")
    return stored | {"suite": suite}


def pairings_today(stored: dict[str, Any]) -> dict[str, Any]:
    """In version 1, a digest followed each of the two runs in a pairing's name."""
    if stored["version"] > 1:
        return stored
    return {"played": {" ".join(key.split()[::2]): each for key, each in stored["played"].items()}}


def references_today(stored: dict[str, Any]) -> dict[str, Any]:
    """In version 1, a row did not name itself."""
    rows = stored["scored"].items()
    return {"scored": {name: {"algorithm": name, "players": 2} | row for name, row in rows}}
