import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from serving import Client, serving

from blitz_cli._web import lobby, tables
from blitz_cli._web.lobby import Lobby
from blitz_cli._web.server import listen
from blitz_cli._web.words import plain
from blitz_common import made_for_notes
from blitz_env import Rules, read_matches

RECORDS = Path(__file__).parents[2] / "data" / "matches-v1.jsonl"
KNOCK = 2
MATCH = {"rules": {}, "seats": [None, "greedy"]}


@pytest.fixture
def client():
    with serving(Lobby(["remembering:make"], seed=1)) as client:
        yield client


def refusal(answer):
    return f"{answer[0]} {answer[1]['error']}"


def test_it_listens_on_loopback():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_foreign_host_or_origin_is_refused(client):
    own = f"127.0.0.1:{client.port}"
    for path in ("/", "/api/lobby"):
        for host in ("example.test", f"example.test:{client.port}", "localhost.example.test", ""):
            assert client.send("GET", path, Host=host)[0] == 400
        assert client.send("GET", path, Host=f"localhost:{client.port}")[0] == 200
    for origin in ("http://example.test", "null", "http://127.0.0.1:1", f"https://{own}"):
        assert client.send("POST", "/api/tables", MATCH, Origin=origin)[0] == 403
    assert not client.get("/api/lobby")["tables"]
    assert client.send("POST", "/api/tables", MATCH, Origin=f"http://{own}")[0] == 200


def test_only_the_page_is_served(client):
    assert b"<title>Blitz" in client.get("/")
    assert client.send("GET", "/../server.py")[0] == 404


def test_only_offered_agents_can_be_chosen(client):
    table = client.open(None, "remembering:make")
    policy = RECORDS.with_name("policy-v1.safetensors")
    for agent in (str(policy), "remembering:Counter", "sb3:model.zip", 3, ["greedy"], {}):
        answers = [
            client.send("POST", "/api/tables", {"rules": {}, "seats": seats})
            for seats in ([None, agent], [agent, "greedy"])
        ]
        answers += [
            client.send("GET", f"{table}/{question}?agent={agent}")
            for question in ("opinion", "advice", "disagreement")
        ]
        assert all(refusal(answer).startswith("400 Choose a built-in") for answer in answers)


def test_other_hands_are_refused_during_play(client):
    table = client.open(None, "greedy")
    assert client.get(table)["view"]["players"][1]["cards"] == [None] * 3
    for query in ("?seat=1", "?seat=all", "/disagreement?agent=greedy&seat=all", "/record"):
        assert client.send("GET", table + query)[0] == 400


def test_a_move_for_an_earlier_position_is_not_played(client):
    table, other = client.open(None, "greedy"), client.open(None, "greedy")
    untouched = client.get(other)
    assert client.send("POST", f"{table}/moves", {"step": 0, "action": KNOCK})[0] == 200
    assert client.send("POST", f"{table}/moves", {"step": 0, "action": None})[0] == 409
    assert client.get(table)["last_step"] == 1 and client.get(other) == untouched


def test_bad_requests_are_explained(client):
    table = client.open(None, "greedy")
    for method, path, body, message in [
        ("POST", "/api/tables", b"{", "400 Expected a JSON object with rules and seats"),
        ("POST", "/api/tables", [], "400 Expected a JSON object"),
        ("POST", "/api/tables", MATCH | {"rules": {"players": 17}}, "400 players must be"),
        ("POST", "/api/tables", MATCH | {"rules": {"token": 1}}, "400 Unknown rule 'token'"),
        ("POST", "/api/tables", MATCH | {"seats": [None]}, "400 A table of 2 needs a list of 2"),
        ("POST", f"{table}/moves", {"step": 0, "action": 30}, "400 Action 30 is not legal"),
        ("POST", f"{table}/moves", {"step": 0, "action": None}, "400 It is your move"),
        ("GET", f"{table}?step=x", None, "400 step must be a whole number"),
        ("GET", f"{table}?step=9", None, "400 step must be a whole number from 0 to 0"),
        ("GET", "/api/tables/nothing", None, "404 This table was closed"),
        ("POST", "/api/records?name=a.txt", b"hello", "400 a.txt, line 1: this is not a Blitz"),
        ("POST", "/api/records?name=a.txt", b"", "400 a.txt holds no whole match"),
        ("POST", "/api/records", bytes(lobby.MAX_UPLOAD + 1), "413 An upload can be at most 5 MB"),
    ]:
        assert refusal(client.send(method, path, body)).startswith(message)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_upload_reads_as_people_save_it(client, encoding):
    lines = RECORDS.read_text().splitlines()
    content = "\r\n\r\n".join([*lines, lines[0][:99]]).encode(encoding)
    key = client.send("POST", "/api/records?name=mine.jsonl", content)[1]["id"]
    state = client.get(f"/api/tables/{key}?match=2")
    assert state["notices"] == ["mine.jsonl, line 5 is cut off, so that match is left out."]
    assert state["matches"] == 2
    assert len(state["round_starts"]) == len(read_matches(RECORDS)[1].deals)
    assert "has matches 1 to 2, not 0" in refusal(client.send("GET", f"/api/tables/{key}?match=0"))


def test_tables_and_their_length_are_limited(client, monkeypatch):
    monkeypatch.setattr(tables, "MAX_STEPS", 5)
    monkeypatch.setattr(tables, "SLICE", 60)
    watched = client.open("greedy", "greedy")
    assert "at most 5 steps" in refusal(client.send("GET", f"{watched}?step=9"))
    client.send("DELETE", watched)
    assert "at most 5 steps" in refusal(client.send("POST", "/api/records", RECORDS.read_bytes()))
    opened = [client.open(None, "greedy") for _ in range(lobby.MAX_TABLES)]
    assert "At most 50 tables" in refusal(client.send("POST", "/api/tables", MATCH))
    client.send("DELETE", opened[0])
    assert client.get(client.open(None, "greedy"))["kind"] == "play"


def test_a_watched_match_is_played_only_as_far_as_it_is_asked_for(client, monkeypatch):
    monkeypatch.setattr(tables, "SLICE", 60)
    table = client.open("greedy", "random")
    assert client.get(table)["last_step"] == 0
    state = client.get(f"{table}?step=3")
    assert (state["view"]["step"], state["last_step"]) == (3, 4)
    assert client.get(f"{table}/record")["record"]
    monkeypatch.setattr(tables, "SLICE", 0)
    assert client.get(f"{table}?step=9999")["view"]["step"] == 5


@pytest.mark.parametrize(("agent", "agrees"), [("threshold", True), ("remembering:make", False)])
@pytest.mark.usefixtures("quick_hints")
def test_the_search_for_a_disagreement_goes_in_slices(client, monkeypatch, agent, agrees):
    monkeypatch.setattr(tables, "SLICE", 0)
    table = client.open("threshold", "threshold", tokens=0)
    path, answer, requests = f"{table}/disagreement?agent={agent}&seat=all", {"step": 0}, 0
    while not answer.get("done"):
        answer, requests = client.get(f"{path}&step={answer['step']}"), requests + 1
    assert (answer["step"] is None) == agrees
    if agrees:
        assert requests > 1 and client.get(table)["waiting"] is None
    assert client.get(f"{path}&step=0&back=true") == {"step": None, "done": True}


def test_a_solution_plays_and_advises_in_its_own_game_only():
    solution, tiny = str(RECORDS.with_name("solution-v1.safetensors")), Rules.named("tiny")
    with serving(Lobby([solution], tiny, seed=1)) as client:
        table = client.open(solution, solution, **client.get("/api/lobby")["rules"])
        while len(starts := client.get(f"{table}?step=20")["round_starts"]) < 2:
            pass  # a request plays for only a slice of time
        step = starts[1]
        answer = client.get(f"{table}/opinion?agent={quote(solution)}&step={step}")
        assert sum(move["probability"] for move in answer["moves"]) == pytest.approx(1)
        refused = client.send("POST", "/api/tables", MATCH | {"seats": [None, solution]})
        assert "at most 1 turn each in a round, a pack of 8 cards." in refusal(refused)


def make_broken(rules, seed):
    class Broken:
        def act(self, observations, masks):
            raise EOFError("no more input")

    return Broken()


def test_an_agent_that_fails_is_named_and_the_table_stays():
    with serving(Lobby(["test_server:make_broken"], seed=1)) as client:
        table = client.open(None, "test_server:make_broken")
        client.send("POST", f"{table}/moves", {"step": 0, "action": KNOCK})
        failed = client.send("POST", f"{table}/moves", {"step": 1, "action": None})
        assert refusal(failed).startswith("500 EOFError: no more input")
        assert client.get(table)["waiting"] == "agent"
        watched = client.open("test_server:make_broken", "random")
        assert client.send("GET", f"{watched}?step=99")[0] == 500
        assert client.get(watched)["last_step"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["treshold"], "Did you mean 'threshold'?"),
        (["--players", 17], "players must be a whole number from 2 to 16"),
        (["--replay", "none.jsonl"], "none.jsonl"),
        (["--record", __file__], "Will not add records"),
    ],
)
def test_mistakes_on_the_command_line_are_explained(blitz, arguments, message):
    run = blitz("web", "--port", 0, "--no-browser", *arguments)
    assert (run.code, run.out) == (2, "") and message in run.err


def test_a_busy_port_is_explained(blitz):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        run = blitz("web", "--port", port, "--no-browser")
    assert run.code == 2 and f"Port {port} is in use" in run.err and "--port" in run.err


def test_a_missing_extra_is_named(blitz, monkeypatch):
    monkeypatch.delitem(sys.modules, "blitz_cli._web.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "This needs uvicorn, from Blitz's 'web' extra" in blitz("web").err


def play_to_the_end(client, table):
    state = client.get(table)
    while state["waiting"]:
        action = state["view"]["moves"][0]["action"] if state["waiting"] == "you" else None
        move = {"step": state["last_step"], "action": action}
        status, state = client.send("POST", f"{table}/moves", move)
        assert status == 200, state
    return state


def block(record):
    record.unlink()
    record.mkdir()


def test_a_match_that_cannot_be_written_is_kept_and_tried_again(tmp_path):
    record = tmp_path / "out.jsonl"
    with serving(Lobby(seed=1, record=record)) as client:
        played, closed = (client.open(None, "greedy", tokens=0) for _ in range(2))
        block(record)
        state = play_to_the_end(client, played)
        assert state["view"]["verdict"] and state["unsaved"] == f"{record}: Is a directory"
        assert client.send("DELETE", closed)[1]["unsaved"] == client.get("/api/lobby")["unsaved"]
        record.rmdir()
        assert client.send("POST", "/api/save") == (200, {})
        assert [match.finished for match in read_matches(record)] == [True, False]
    assert len(read_matches(record)) == 2


def test_both_games_are_named_for_a_player_or_adviser_of_another(client):
    note = "champion-v1 was made for 3 tokens each, and this game has 1 token each."
    assert client.get(client.open(None, "champion"))["notices"] == []
    assert client.get(client.open(None, "champion", tokens=1))["notices"] == [note]
    table = client.open("greedy", "greedy", tokens=1)
    assert client.get(table)["notices"] == []
    assert client.get(f"{table}/opinion?agent=champion")["notices"] == [note]


def test_every_rule_is_put_into_words():
    own = Rules(3, 1, 30.5, 1, False, False, "showdown", 1, "piquet")
    assert all(value != getattr(Rules(), name) for name, value in vars(own).items())
    (note,) = made_for_notes({"runs/tokens=1": own}, Rules())
    assert plain(note).startswith("runs/tokens=1 was made for 3 players, 1 token each, three")
    assert not re.search("[=_']|None|True|False", plain(note).removeprefix("runs/tokens=1"))


def test_the_lobby_offers_the_agents_own_game(blitz, monkeypatch):
    offered = []
    monkeypatch.setattr(
        "blitz_cli._web.server.serve", lambda _, made, *rest, **more: offered.append(made)
    )
    blitz("web", RECORDS.with_name("solution-v1.safetensors"), "--port", 0)
    assert offered[0].describe()["rules"] == vars(Rules.named("tiny"))


@pytest.mark.skipif(sys.platform == "win32", reason="These are Unix signals")
@pytest.mark.parametrize(
    ("stop", "writable"), [("SIGINT", False), ("SIGTERM", True), ("SIGHUP", True)]
)
def test_a_match_in_play_is_kept_when_the_command_is_stopped(tmp_path, stop, writable):
    record = tmp_path / "out.jsonl"
    options = "--port", "0", "--no-browser", "--seed", "1", "--record", record
    command = [sys.executable, "-m", "blitz_cli", "web", *options, "--replay", RECORDS]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as child:
        try:
            port, key = re.search(r"127.0.0.1:(\d+)/#table=(\w+)", child.stdout.readline()).groups()
            client = Client(int(port))
            assert client.get(f"/api/tables/{key}")["title"] == RECORDS.name
            client.send(
                "POST", f"{client.open(None, 'greedy')}/moves", {"step": 0, "action": KNOCK}
            )
            if not writable:
                block(record)
            child.send_signal(signal.Signals[stop])
            said = child.communicate(timeout=120)[1]
        finally:
            child.kill()
    assert child.returncode == (0 if writable else 2)
    if not writable:
        (record := tmp_path / "copied").write_text(said.partition("into a file:")[2])
    assert [match.deals[0].actions for match in read_matches(record)] == [[KNOCK]]
