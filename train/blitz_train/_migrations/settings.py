"""Defaults that have changed since a release. What that release began goes on with its own."""

from typing import Any

EARLIER_DEFAULTS: dict[str, dict[str, Any]] = {  # by algorithm, up to release f81f243
    "selfplay": {
        "learning_rate": 0.003,
        "entropy_start": 0.03,
        "entropy_end": 0.003,
        "barrier_start": 0,
        "barrier_end": 0,
        "sharpness": 1,
        "gae_lambda": 0.3,
        "hidden": [128, 128],
        "critic_share": 0.25,
        "deterministic": True,
    }
}


def with_earlier_defaults(config: dict[str, Any]) -> dict[str, Any]:
    """A stored config names every setting, so one that it lacks is newer than it is."""
    return config | {"options": EARLIER_DEFAULTS.get(config["algo"], {}) | config["options"]}
