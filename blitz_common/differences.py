"""How two sets of rules differ, in words. Any two dataclasses of one type will do."""

from collections.abc import Mapping
from typing import Any


def differences(own: Any, other: Any) -> str:
    """What `own` says where the two differ."""
    fields = vars(own).items()
    return ", ".join(f"{name}={value!r}" for name, value in fields if value != getattr(other, name))


def made_for_notes(made_for: Mapping[str, Any], played: Any) -> list[str]:
    """A sentence that names both games, for each agent that was made for another."""
    return [
        f"{name} was made for {differences(own, played)}, "
        f"and this game has {differences(played, own)}."
        for name, own in made_for.items()
    ]
