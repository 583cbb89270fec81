"""Run folders of earlier releases."""

from typing import Any


def migrate_run(stored: dict[str, Any]) -> dict[str, Any]:
    """The content of `settings.json`. What it does not name had only one version at the time."""
    config = stored["config"]
    users_own = ":" in config["algo"]
    view = "compact" if users_own else config["options"].get("view", "compact")
    view = view.removesuffix("-v0") + "-v0"
    return {"champion": "champion-v0", "view": view, "digests": {}} | stored
