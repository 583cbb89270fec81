"""A review of one seat's play, worked out in the background while the tables go on."""

import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any

import blitz_agents
from blitz_agents import Review, Session
from blitz_env import UserError, read_matches

from .words import error_words

BACKGROUND = "blitz-web"  # the name of each thread that the server does not wait for


class _StoppedError(Exception):
    pass


class Reviewing:
    """It has a champion and a copy of the match of its own, so it needs no lock."""

    def __init__(self, session: Session, seat: int) -> None:
        self._seat, self._record = seat, session.to_record()
        end = session.view(seat=seat)
        out, won = end["players"][seat]["tokens"] is None, end["winner"] == seat
        self._outcome = int(won) if won or out else None
        self._stopping = threading.Event()
        self.state: dict[str, Any] = {"status": "running", "progress": 0}
        threading.Thread(target=self._run, name=BACKGROUND, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "match.jsonl")
                path.write_text(self._record, encoding="utf-8")
                (match,) = read_matches(path)
            review = blitz_agents.review(match, self._seat, workers=1, progress=self._note)
            self.state = self._summary(review)
        except _StoppedError:
            pass
        except Exception as error:
            if not isinstance(error, UserError):
                traceback.print_exc()
            self.state = {"status": "failed", "problem": error_words(error)}

    def _note(self, share: float) -> None:
        if self._stopping.is_set():
            raise _StoppedError
        self.state = {"status": "running", "progress": share}

    def _summary(self, review: Review) -> dict[str, Any]:
        fields = "step", "round", "move", "better", "cost", "win_chance"
        return {
            "status": "done",
            "episode": review.episode,
            "error_rate": review.error_rate,
            "outcome": self._outcome if review.episode == "match" else None,
            "moves": [{name: getattr(move, name) for name in fields} for move in review.moves],
        }
