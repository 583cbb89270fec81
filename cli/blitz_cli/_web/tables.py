"""A table is one address in the page: a match in play, a watched one, or a file of records."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from blitz_agents import Session
from blitz_env import Match, UserError

MAX_STEPS = 50_000  # a table keeps every position of its match


class Table(ABC):
    def __init__(self, kind: str, title: str, notices: Sequence[str] = ()) -> None:
        self.kind, self.title, self.notices = kind, title, list(notices)

    @abstractmethod
    def session(self, match: int = 1) -> Session:
        """The table's match. Only a file of records has more than one."""

    @abstractmethod
    def agents(self, match: int) -> Sequence[str | None]:
        """By seat. None is the person at the page."""

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "title": self.title, "notices": self.notices}

    def close(self) -> None:  # noqa: B027
        """Nothing is left to save, unless a match is in play."""

    def state(self, match: int = 1, step: int | None = None, seat: int | None = 0) -> Any:
        """All that the page needs to draw one step."""
        session = self.session(match)
        return self.describe() | {
            "rules": dataclasses.asdict(session.rules),
            "agents": self.agents(match),
            "waiting": session.waiting,
            "last_step": session.step,
            "round_starts": session.round_starts(),
            "view": session.view(step, seat),
        }


class MatchTable(Table):
    def __init__(
        self, session: Session, title: str, agents: Sequence[str | None], notices: Sequence[str]
    ) -> None:
        super().__init__("play" if agents[0] is None else "watch", title, notices)
        self._session, self._agents = session, list(agents)

    def session(self, match: int = 1) -> Session:
        return self._session

    def agents(self, match: int) -> Sequence[str | None]:
        return self._agents

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"matches": 1}

    def close(self) -> None:
        self._session.close()


class RecordTable(Table):
    def __init__(self, matches: Sequence[Match], title: str, notices: Sequence[str]) -> None:
        super().__init__("record", title, notices)
        self._matches = matches
        self._open: dict[int, Session] = {}  # only the match last asked for

    def session(self, match: int = 1) -> Session:
        if match not in self._open:
            if not 1 <= match <= len(self._matches):
                raise UserError(
                    f"{self.title} has matches 1 to {len(self._matches):,}, not {match}"
                )
            chosen = self._matches[match - 1]
            check_length(sum(len(deal.actions) + 1 for deal in chosen.deals))
            self._open = {match: Session.from_match(chosen)}
        return self._open[match]

    def agents(self, match: int) -> Sequence[str | None]:
        return [name or "" for name in self._matches[match - 1].agents]

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"matches": len(self._matches)}


def check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise UserError(f"This match is too long: a table holds at most {MAX_STEPS:,} steps.")


def take_step(session: Session, action: int | None = None) -> None:
    """The person's action, or without one whatever comes next."""
    check_length(session.step + 2)
    if action is None:
        session.advance()
    else:
        session.play(action)
