"""Run folders of earlier releases."""

from typing import Any

from .settings import with_earlier_defaults


def migrate_run(stored: dict[str, Any]) -> dict[str, Any]:
    """The content of `settings.json`. What it does not name had only one version at the time."""
    config = with_earlier_defaults(stored["config"])
    if ":" in config["algo"]:
        view = "compact"  # a user's code names the view itself, and gets the newest
    else:
        view = config["options"].get("view", "compact").removesuffix("-v0") + "-v0"
    return {"champion": "champion-v0", "view": view} | stored | {"config": config}
