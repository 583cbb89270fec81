"""A table is one address in the page: a match in play, a watched one, or a file of records."""

import contextlib
import dataclasses
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from blitz_agents import Session
from blitz_common import FileError, made_for_notes, short_names
from blitz_env import Match, UserError

from .reviewing import Reviewing
from .words import counted, plain

MAX_STEPS = 50_000  # a table keeps every position of its match
SLICE = 0.1  # seconds of a long job in one request, since all other tables wait for it


class Table(ABC):
    kind: str
    number = 0  # the lobby counts its tables from 1

    def __init__(self, title: str, notices: Sequence[str] = ()) -> None:
        self.title, self._notices = title, notices
        self._opened = time.time()
        self._reviews: dict[tuple[int, int], Reviewing] = {}  # by match and seat

    @abstractmethod
    def session(self, match: int = 1) -> Session:
        """The table's match. Only a file of records has more than one."""

    @abstractmethod
    def agents(self, match: int) -> Sequence[str | None]:
        """By seat. None is the person at the page."""

    def describe(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "number": self.number,
            "title": self.title,
            "opened": self._opened,
        }

    def notices(self, match: int) -> list[str]:
        session = self.session(match)
        return [*self._notices, *map(plain, made_for_notes(session.made_for, session.rules))]

    def close(self) -> None:
        self.stop_review()

    def review(self, match: int, seat: int) -> dict[str, Any]:
        reviewing = self._reviews.get((match, seat))
        return reviewing.state if reviewing else {"status": "none"}

    def start_review(self, match: int, seat: int) -> dict[str, Any]:
        session = self.session(match)
        session.view(seat=seat)  # refuses a seat that is not there, or is still secret
        if session.waiting:
            raise UserError("A match can be reviewed once it is over.")
        if self.review(match, seat)["status"] not in ("running", "done"):
            self.stop_review()  # one at a time
            self._reviews[match, seat] = Reviewing(session, seat)
        return self.review(match, seat)

    def stop_review(self) -> None:
        """Only finished reviews are kept."""
        for key, reviewing in list(self._reviews.items()):
            if reviewing.state["status"] != "done":
                reviewing.stop()
                del self._reviews[key]

    def reach(self, step: int) -> int:
        """Have the move from `step` made, if it is for this table to do. Returns a step to show."""
        return step

    def state(self, match: int = 1, step: int | None = None, seat: int | None = 0) -> Any:
        """All that the page needs to draw one step."""
        session, step = self.session(match), None if step is None else self.reach(step)
        agents = self.agents(match)
        return self.describe() | {
            "rules": dataclasses.asdict(session.rules),
            "agents": agents,
            "labels": short_names([name or "" for name in agents]),
            "notices": self.notices(match),
            "waiting": session.waiting,
            "last_step": session.step,
            "round_starts": session.round_starts(),
            "view": session.view(step, seat),
        }


class MatchTable(Table):
    kind = "play"

    def __init__(self, session: Session, title: str, agents: Sequence[str | None]) -> None:
        super().__init__(title)
        self._session, self._agents = session, list(agents)

    def session(self, match: int = 1) -> Session:
        return self._session

    def agents(self, match: int) -> Sequence[str | None]:
        return self._agents

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"matches": 1, "status": self._status()}

    def _status(self) -> str:
        session = self._session
        rounds = len(session.round_starts())
        return f"in round {rounds}" if session.waiting else f"over after {counted(rounds, 'round')}"

    def close(self) -> None:
        super().close()
        with contextlib.suppress(FileError):  # the lobby tries again
            self._session.close()


class WatchTable(MatchTable):
    """Its agents play only as far as the page has asked."""

    kind = "watch"

    def reach(self, step: int) -> int:
        for _ in one_slice():
            if self._session.step > step or not self._session.waiting:
                break
            take_step(self._session)
        return min(step, self._session.step)

    def start_review(self, match: int, seat: int) -> dict[str, Any]:
        """The match is first played to its end: while it is "playing", ask again."""
        self.reach(MAX_STEPS)
        return {"status": "playing"} if self._session.waiting else super().start_review(match, seat)


class RecordTable(Table):
    kind = "record"

    def __init__(self, matches: Sequence[Match], title: str, notices: Sequence[str]) -> None:
        super().__init__(title, notices)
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
        count = len(self._matches)
        status = f"{count:,} match{'es' * (count != 1)}"
        return super().describe() | {"matches": count, "status": status}


def one_slice() -> Iterator[None]:
    """Yields once, and then again until a slice of time has passed."""
    end = time.monotonic() + SLICE
    yield
    while time.monotonic() < end:
        yield


def check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise UserError(f"This match is too long: a table holds at most {MAX_STEPS:,} steps.")


def take_step(session: Session, action: int | None = None) -> None:
    """The person's action, or without one whatever comes next."""
    check_length(session.step + 2)
    try:
        if action is None:
            session.advance()
        else:
            session.play(action)
    except FileError:
        if session.waiting:  # or else it is the record, which the lobby tries again
            raise
