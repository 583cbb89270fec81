"""The agents that the page may choose among, and the tables that are open."""

import dataclasses
import itertools
import secrets
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import blitz_agents
import blitz_env
from blitz_agents import Session
from blitz_common import FileError, short_names
from blitz_env import Rules, UserError

from .tables import MatchTable, RecordTable, Table, WatchTable

MAX_TABLES = 50
MAX_UPLOAD = 5_000_000  # bytes
LEVELS = {"greedy": "Easy", "search": "Medium", "champion": "Hard", "lookahead": "Expert"}
_BUILT_IN = (*LEVELS, "threshold", "random")
_FIRST_OPPONENT = "greedy"
_SEAT_NAMES = (
    "Ada", "Ben", "Cleo", "Dev", "Eva", "Finn", "Gia", "Hugo",
    "Iris", "Jon", "Kim", "Leo", "Mia", "Nils", "Oona", "Pia",
)  # fmt: skip


class NoSuchTableError(UserError):
    pass


class Lobby:
    def __init__(
        self,
        named: Sequence[str] = (),
        rules: Rules | None = None,
        seed: int | None = None,
        record: Path | None = None,
    ) -> None:
        # What is wrong with the command line is said there, before the page opens.
        for agent in named:
            blitz_agents.load(agent)
        if record is not None:
            blitz_env.env(record=record)
        self._named, self._agents = list(named), list(dict.fromkeys((*_BUILT_IN, *named)))
        self._rules, self._seed, self._record = rules or Rules(), seed, record
        self._labels = dict(zip(self._agents, short_names(self._agents), strict=True))
        self._tables: dict[str, Table] = {}
        self._numbers = itertools.count(1)
        self._to_save: list[Session] = []
        self.unsaved: str | None = None  # why a match that has ended is not in the record yet
        self.compiled = False

    def describe(self) -> dict[str, Any]:
        return {
            "agents": [
                {"name": name, "label": label, "level": LEVELS.get(name)}
                for name, label in self._labels.items()
            ],
            "opponents": self._named or [_FIRST_OPPONENT],
            "rules": dataclasses.asdict(self._rules),
            "tables": [
                {"id": key, **table.describe()} for key, table in self._tables.copy().items()
            ],
            "max_upload": MAX_UPLOAD,
            "compiled": self.compiled,
        }

    def compile(self) -> None:
        """Use all that a table will, so that no move has to wait for the compiler."""
        try:
            # A whole match of the look-ahead is slow, and the hint uses the same code.
            for agent in (name for name in _BUILT_IN if name != "lookahead"):
                session = Session(agent, player="champion", seed=0)
                while session.waiting:
                    session.advance()
            session.view(0)
            session.advise(step=0, budget=1)
        finally:
            self.compiled = True

    def agent(self, name: Any) -> str:
        """The page never gets to name a path or a module of its own."""
        if name not in self._agents:
            raise UserError("Choose a built-in agent, or one that was named on the command line.")
        return name

    def table(self, key: str) -> Table:
        if key not in self._tables:
            raise NoSuchTableError("This table was closed, or Blitz has been restarted since.")
        return self._tables[key]

    def open_match(self, fields: Any, seats: Any) -> str:
        """`seats` has an agent's name for each seat. None in the first is the person."""
        self._check_room()
        rules = Rules.from_dict(fields)
        if not isinstance(seats, list) or len(seats) != rules.players:
            raise UserError(f"A table of {rules.players} needs a list of {rules.players} seats.")
        player = None if seats[0] is None else self.agent(seats[0])
        opponents = [self.agent(name) for name in seats[1:]]
        names = [*(["You"] if player is None else []), *_SEAT_NAMES][: rules.players]
        session = Session(
            opponents if len(set(opponents)) > 1 else opponents[0],
            player=player,
            rules=rules,
            names=names,
            seed=self._seed,
            record=self._record,
        )
        self._to_save.append(session)
        if self._seed is not None:
            self._seed += 1
        labels = [name and LEVELS.get(name, self._labels[name]) for name in seats]
        title = f"{rules.players} players: {', '.join(dict.fromkeys(filter(None, labels)))}"
        kind = MatchTable if player is None else WatchTable
        return self._add(kind(session, title, seats))

    def open_records(self, path: Path, title: str) -> str:
        self._check_room()
        with warnings.catch_warnings(record=True, action="always") as cut_off:
            matches = blitz_env.read_matches(path)
        notices = [
            f"{w.message}.".replace(str(path), title) for w in cut_off if w.category is UserWarning
        ]
        if not matches:
            raise UserError(" ".join([f"{title} holds no whole match.", *notices]))
        table = RecordTable(matches, title, notices)
        table.session()  # a first match that cannot be shown is refused now
        return self._add(table)

    def open_upload(self, content: bytes, title: str) -> str:
        """Through a file, so that it is read exactly as every other record file is."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "upload")
            path.write_bytes(content)
            try:
                return self.open_records(path, title)
            except UserError as error:
                raise UserError(str(error).replace(str(path), title)) from None

    def close_table(self, key: str) -> None:
        table = self.table(key)
        del self._tables[key]
        table.close()

    def save(self) -> None:
        """Record the matches that have ended. One that cannot be written waits for the next try."""
        problem = None
        for session in [each for each in self._to_save if not each.waiting]:
            try:
                session.close()
                self._to_save.remove(session)
            except FileError as error:
                problem = str(error)
        self.unsaved = problem

    def close(self) -> str:
        """Record every match as far as it got. Returns the lines that could not be written."""
        for key in list(self._tables):
            self.close_table(key)
        self.save()
        return "".join(session.to_record() for session in self._to_save)

    def _check_room(self) -> None:
        if len(self._tables) >= MAX_TABLES:
            raise UserError(f"At most {MAX_TABLES} tables can be open. Close one in the lobby.")

    def _add(self, table: Table) -> str:
        key = secrets.token_hex(8)
        table.number = next(self._numbers)
        self._tables[key] = table
        return key
