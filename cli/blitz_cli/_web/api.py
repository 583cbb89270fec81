"""The requests that the page makes. Each is a plain function of the lobby."""

import dataclasses
import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from blitz_agents import Session
from blitz_env import UserError, action_name

from .lobby import MAX_UPLOAD, Lobby, NoSuchTableError
from .tables import Table, one_slice, take_step
from .words import error_words

_LONGEST_TITLE, _MOST_DIGITS = 100, 9
_UNFINISHED = {
    "play": "This match is not over, so the record holds only its finished rounds. "
    "A round in play would give its hidden cards away.",
    "watch": "This match is not over, so the record holds only what has been played so far.",
}


@dataclass(frozen=True)
class _Call:
    lobby: Lobby
    key: str  # of a table
    query: Mapping[str, str]
    body: bytes

    @property
    def table(self) -> Table:
        return self.lobby.table(self.key)

    @property
    def match(self) -> int:
        number = self.number("match")
        return 1 if number is None else number

    @property
    def session(self) -> Session:
        return self.table.session(self.match)

    @property
    def seat(self) -> int | None:
        return None if self.query.get("seat") == "all" else self.number("seat") or 0

    @property
    def agent(self) -> str:
        return self.lobby.agent(self.query.get("agent"))

    def number(self, name: str) -> int | None:
        text = self.query.get(name)
        if text is not None and not (text.isdecimal() and len(text) <= _MOST_DIGITS):
            raise UserError(f"{name} must be a whole number.")
        return None if text is None else int(text)

    def fields(self, *names: str) -> list[Any]:
        try:
            fields = json.loads(self.body)
            return [fields[name] for name in names]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise UserError(f"Expected a JSON object with {' and '.join(names)}.") from None


def _open_match(call: _Call) -> Any:
    return {"id": call.lobby.open_match(*call.fields("rules", "seats"))}


def _open_upload(call: _Call) -> Any:
    title = call.query.get("name", "The file")[:_LONGEST_TITLE]
    return {"id": call.lobby.open_upload(call.body, title)}


def _close(call: _Call) -> Any:
    call.lobby.close_table(call.key)
    return {}


def _state(call: _Call) -> Any:
    return call.table.state(call.match, call.number("step"), call.seat)


def _move(call: _Call) -> Any:
    step, action = call.fields("step", "action")
    # A move is for the position that its tab showed, so a second tab cannot play it in another.
    if step != call.session.step:
        raise HTTPException(409, "The table has moved on.")
    take_step(call.session, action)
    return call.table.state()


def _opinion(call: _Call) -> Any:
    chances = call.session.probabilities(call.agent, call.number("step"))
    percents = call.session.percents(call.agent, call.number("step"))
    moves = [
        {"action": act, "move": action_name(act), "probability": chance, "percent": percents[act]}
        for act, chance in chances.items()
    ]
    return {"moves": moves, "notices": call.table.notices(call.match)}


def _advice(call: _Call) -> Any:
    advice = call.session.advise(call.agent, call.number("step"))
    moves = [dataclasses.asdict(move) for move in advice]
    return {"moves": moves, "notices": call.table.notices(call.match)}


def _disagreement(call: _Call) -> Any:
    """Until it is `done`, the page asks again from `step`. Then that is the answer, or None."""
    session, step, back = call.session, call.number("step") or 0, "back" in call.query
    for _ in one_slice():
        following = step - 1 if back else step + 1
        call.table.reach(following)
        found = session.next_disagreement(call.agent, step, call.seat, back=back, within=1)
        if found is None and 0 <= following < session.step:
            step = following
        elif found is not None or back or not (call.table.kind == "watch" and session.waiting):
            return {"step": found, "done": True}
    return {"step": step, "done": False}


def _record(call: _Call) -> Any:
    unfinished = _UNFINISHED[call.table.kind] if call.session.waiting else None
    return {"record": call.session.to_record(), "notice": unfinished}


def _review(call: _Call) -> Any:
    return call.table.review(call.match, call.seat or 0)


def _start_review(call: _Call) -> Any:
    return call.table.start_review(call.match, call.seat or 0)


def _stop_review(call: _Call) -> Any:
    call.table.stop_review()
    return _review(call)


def routes(lobby: Lobby) -> list[Route]:
    lock = threading.Lock()  # users' agents need not be safe in threads

    def news() -> dict[str, str]:
        return {"unsaved": lobby.unsaved} if lobby.unsaved else {}

    def route(method: str, path: str, handler: Callable[[_Call], Any]) -> Route:
        def locked(call: _Call) -> Any:
            with lock:
                answer = handler(call)
                lobby.save()
                return answer | news()

        async def endpoint(request: Request) -> Response:
            key, body = request.path_params.get("key", ""), await _read_body(request)
            call = _Call(lobby, key, request.query_params, body)
            return _Json(await run_in_threadpool(locked, call))

        return Route(path, endpoint, methods=[method])

    async def describe(request: Request) -> Response:
        return _Json(lobby.describe() | news())  # unlocked, so the page can ask why it waits

    return [
        Route("/api/lobby", describe),
        route("POST", "/api/save", lambda call: {}),  # as every request does
        route("POST", "/api/tables", _open_match),
        route("POST", "/api/records", _open_upload),
        route("GET", "/api/tables/{key}", _state),
        route("DELETE", "/api/tables/{key}", _close),
        route("POST", "/api/tables/{key}/moves", _move),
        route("GET", "/api/tables/{key}/opinion", _opinion),
        route("GET", "/api/tables/{key}/advice", _advice),
        route("GET", "/api/tables/{key}/disagreement", _disagreement),
        route("GET", "/api/tables/{key}/record", _record),
        route("GET", "/api/tables/{key}/review", _review),
        route("POST", "/api/tables/{key}/review", _start_review),
        route("DELETE", "/api/tables/{key}/review", _stop_review),
    ]


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, since a file's name can hold what UTF-8 cannot."""
        return json.dumps(content, allow_nan=False).encode()


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_UPLOAD:
            raise HTTPException(413, f"An upload can be at most {MAX_UPLOAD / 1e6:g} MB.")
    return bytes(body)


async def report(request: Request, error: Exception) -> Response:
    """Any error, in words for the page. A bug's traceback still goes to the terminal."""
    if isinstance(error, HTTPException):
        return _Json({"error": error.detail}, error.status_code)
    status = 400 if isinstance(error, UserError) else 500
    return _Json(
        {"error": error_words(error)}, 404 if isinstance(error, NoSuchTableError) else status
    )
