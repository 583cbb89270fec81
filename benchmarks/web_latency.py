"""How long `blitz web` takes to answer a move and a hint: python benchmarks/web_latency.py"""

import http.client
import json
import re
import subprocess
import sys
import time
from typing import Any

import numpy as np

MOVES = {"search": 500, "champion": 500, "lookahead": 20}
HINTS = 5
SERVER = [sys.executable, "-m", "blitz_cli", "web", "--port", "0", "--no-browser", "--seed", "0"]


def call(server: http.client.HTTPConnection, path: str, body: Any = None) -> tuple[Any, float]:
    """The answer, and its milliseconds."""
    start = time.perf_counter()
    server.request("POST" if body else "GET", f"/api/{path}", body and json.dumps(body).encode())
    answer = json.load(server.getresponse())
    if "error" in answer:
        raise RuntimeError(answer["error"])
    return answer, 1000 * (time.perf_counter() - start)


def measure(server: http.client.HTTPConnection, agent: str, players: int) -> str:
    moves: list[float] = []
    hints: list[float] = []
    while len(moves) < MOVES[agent]:
        match = {"rules": {"players": players}, "seats": [None, *[agent] * (players - 1)]}
        table = f"tables/{call(server, 'tables', match)[0]['id']}"
        state, _ = call(server, table)
        while state["waiting"] and len(moves) < MOVES[agent]:
            view, yours = state["view"], state["waiting"] == "you"
            if yours and len(hints) < HINTS:
                hints.append(call(server, f"{table}/advice?agent=champion")[1])
            move = {"step": view["step"], "action": view["moves"][0]["action"] if yours else None}
            state, taken = call(server, f"{table}/moves", move)
            moves.append(taken)
    figures = np.median(moves), max(moves), np.median(hints)
    return f"| `{agent}` | {players} | {' | '.join(f'{each:.0f} ms' for each in figures)} |"


def main() -> None:
    with subprocess.Popen(SERVER, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout
            (port,) = re.findall(r":(\d+)/", child.stdout.readline())
            server = http.client.HTTPConnection("127.0.0.1", int(port))
            while not call(server, "lobby")[0]["compiled"]:
                time.sleep(0.5)
            print("| opponents | players | median move | slowest move | median hint |")
            for agent in MOVES:
                for players in (2, 16):
                    print(measure(server, agent, players), flush=True)
        finally:
            child.terminate()


if __name__ == "__main__":
    main()
