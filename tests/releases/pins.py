"""What a release promised, worked out through public names alone.

Run with the release installed, `python tests/releases/pins.py FOLDER` stores it for the tests.
"""

import dataclasses
import hashlib
import inspect
import json
import os
import shutil
import signal
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import typer.main

import blitz_agents
import blitz_env
import blitz_train
from blitz_cli._app import app

HOUSE = {"players": 5, "tokens": 1, "three_of_a_kind": 30.5, "first_lap_knock": False}
NOT_MADE_BY_USERS = {"blitz_env.Snapshot", "blitz_agents.Evaluation", "blitz_train.Run"}


def parameters(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def members(name, thing):
    """Its public attributes: the parameters of those that are Blitz's functions, or else None."""
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    found = {}
    for member in (*dir(thing), *(field.name for field in fields)):
        value = inspect.getattr_static(thing, member, None)
        ours = inspect.isfunction(value) and value.__module__.startswith("blitz_")
        library = inspect.isfunction(value) and not ours
        if not member.startswith("_") and not library:
            found[f"{name}.{member}"] = parameters(value) if ours else None
    return found


def public_names():
    found = {}
    for package in (blitz_env, blitz_env.blitz_v0, blitz_agents, blitz_train):
        for export in package.__all__:
            name, thing = f"{package.__name__}.{export}", getattr(package, export)
            error = isinstance(thing, type) and issubclass(thing, Exception)
            called = callable(thing) and not error and name not in NOT_MADE_BY_USERS
            found[name] = parameters(thing) if called else None
            if isinstance(thing, type) and not error:
                found |= members(name, thing)
    made = {
        "env()": blitz_env.env(),
        "make()": gymnasium.make("blitz_env:Blitz-v0").unwrapped,
        "make_vec()": gymnasium.make_vec("blitz_env:Blitz-v0", 2).unwrapped,
        "make_vec_env()": blitz_train.make_vec_env(2),
        "Policy()": blitz_agents.Policy([(np.zeros((7, 192)), np.zeros(7))]),
        "Search()": blitz_agents.Search(),
        "load('champion-v0')": blitz_agents.load("champion-v0"),
    }
    for name, thing in made.items():
        found |= members(name, thing)
    return found


def flags():
    return {
        f"{name} {parameter.opts[0]}": [parameter.required, parameter.nargs, parameter.default]
        for name, command in typer.main.get_command(app).commands.items()
        for parameter in command.params
    }


def digest(parts):
    """Floats are rounded, since processors may differ in their last bits."""
    summed = hashlib.sha256()
    for part in map(np.asarray, parts):
        rounded = np.rint(part * 997.0).astype(np.int64) if part.dtype.kind == "f" else part
        summed.update(f"{part.dtype}{part.shape}".encode() + rounded.tobytes())
    return summed.hexdigest()[:16]


def pick(masks, turn):
    """A legal action in each row, by arithmetic, which no library's version can change."""
    masks = np.atleast_2d(masks) != 0
    place = (turn * turn // 3 + 5 * np.arange(len(masks))) % masks.sum(1)
    return (masks.cumsum(1) > place[:, None]).argmax(1)


def turn_taking(**options):
    env = blitz_env.env(render_mode="ansi", render_seat=1, **options)
    env.reset(seed=3, options={"deck": "AS 2C KS 3C QS 4D", "dealer": 1})
    for _ in range(2):
        for turn, agent in enumerate(env.agent_iter()):
            seen, reward, terminated, _, _ = env.last()
            yield from (agent, *seen.values(), reward, terminated, env.state(), env.render())
            env.step(None if terminated else int(pick(seen["action_mask"], turn)[0]))
        yield repr(env.rounds)
        env.reset()


def batched(batch, step):
    for turn in range(150):
        yield from dataclasses.astuple(step)
        step = batch.step(pick(step.action_mask, turn))


def batch(**options):
    games = blitz_env.BatchEnv(24, seed=4, **options)
    return batched(games, games.reset())


def sampled():
    position = blitz_env.Position("AH 9H 4C", "KH", players=3, lap=1, known={1: "QS"})
    games = blitz_env.sample_games(position, 8, seed=5)
    return batched(games, games.current())


def one_seat(**options):
    env = gymnasium.make("blitz_env:Blitz-v0", render_mode="ansi", **options)
    seen, info = env.reset(seed=6)
    for turn in range(150):
        seen, reward, ended, _, info = env.step(int(pick(info["action_mask"], turn)[0]))
        yield from (seen, reward, ended, info["action_mask"], env.render())
        if ended:
            seen, info = env.reset()


def vector(**options):
    env = gymnasium.make_vec("blitz_env:Blitz-v0", 12, **options)
    _, info = env.reset(seed=7)
    for turn in range(100):
        *results, info = env.step(pick(info["action_mask"], turn))
        yield from (*results, info["action_mask"])


def sb3_vector(**options):
    env = blitz_train.make_vec_env(12, seed=8, **options)
    yield env.reset()
    for turn in range(100):
        *results, infos = env.step(pick(env.action_masks(), turn))
        yield from (*results, *(info.get("terminal_observation", 0) for info in infos))


def recorded(play, view):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matches.jsonl")
        play(path)
        yield [repr((each.deals, each.rounds)) for each in blitz_env.read_matches(path)]
        yield from dataclasses.astuple(blitz_env.load_dataset(path, view))


GAMES = {
    "env": turn_taking,
    "env, no tokens": lambda: turn_taking(tokens=0),
    "env, compact": lambda: turn_taking(view="compact", reward="round", **HOUSE),
    "batch": batch,
    "batch, compact": lambda: batch(view="compact", episode="round", **HOUSE),
    "batch of 16": lambda: batch(players=16, tokens=0, copy=False),
    "sampled": sampled,
    "one seat": lambda: one_seat(opponents="random", **HOUSE),
    "vector": lambda: vector(players=3, opponents=["random", "greedy"], view="compact"),
    "vector of 16": lambda: vector(players=16, tokens=0, opponents="random"),
    "sb3": lambda: sb3_vector(reward="round", **HOUSE),
    "recorded batch": lambda: recorded(lambda path: list(batch(record=path, **HOUSE)), "cards"),
    "recorded vector": lambda: recorded(lambda path: list(vector(record=path)), "compact"),
    "recorded evaluation": lambda: recorded(
        lambda path: blitz_agents.evaluate("random", players=14, matches=14, record=path), "cards"
    ),
}
EVALUATIONS = {
    "random": lambda: blitz_agents.evaluate("random", "random", matches=6000, seed=1),
    "greedy": lambda: blitz_agents.evaluate("greedy", matches=500, seed=2, **HOUSE),
    "list": lambda: blitz_agents.evaluate(
        "threshold", ["random", "greedy"], players=3, matches=300
    ),
    "16": lambda: blitz_agents.evaluate("threshold", "greedy", players=16, tokens=0, matches=800),
    "search": lambda: blitz_agents.evaluate(blitz_agents.Search(budget=500), matches=40),
    "champion": lambda: blitz_agents.evaluate("champion-v0", players=5, matches=20),
    "tournament": lambda: blitz_agents.tournament(["greedy", "threshold"], matches=400, workers=1),
}
MISTAKES = {
    "rule out of range": lambda: blitz_env.Rules(players=1),
    "unknown rule": lambda: blitz_env.Rules(player=3),
    "unknown keyword": lambda: blitz_env.env(player=3),
    "rules of another type": lambda: blitz_env.BatchEnv(1, rules=3),
    "unknown view": lambda: blitz_env.env(view="wide"),
    "step before reset": lambda: blitz_env.BatchEnv(1).step([0]),
    "no snapshot": lambda: blitz_env.BatchEnv(1).restore(None),
    "too many games": lambda: blitz_env.BatchEnv(10**12),
    "no such card": lambda: blitz_env.parse_cards("1X"),
    "no record file": lambda: blitz_env.read_matches("no such file"),
    "a folder as a record file": lambda: blitz_env.load_dataset(Path(__file__).parent),
    "unknown agent": lambda: blitz_agents.load("nobody"),
    "a number as an agent": lambda: blitz_agents.load(3),
    "no module": lambda: blitz_agents.load("no_such_module:agent"),
    "no policy file": lambda: blitz_agents.load("none.safetensors"),
    "an array for a dict": lambda: blitz_agents.load("random")(np.zeros(3)),
    "unknown setting": lambda: blitz_train.train(learning_rat=1),
    "unknown suite": lambda: blitz_train.benchmark("slow"),
}


def error_types(mistake):
    try:
        mistake()
    except Exception as error:
        return [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
    return []


def plain(result):
    return json.loads(json.dumps(result.to_dict()))


SMALL = {"steps": 600, "games": 4, "hidden": [4], "curve_points": 2, "curve_matches": 4}
SELF_PLAY = {"rollout": 4, "critic_hidden": [4], "precision": "float32"}
MIXED = {"tables": [2, 3], "opponents": ["random"], "snapshot_share": 0.25, "snapshots": 4}
RUNS = {"selfplay": SELF_PLAY | MIXED, "dqn": {"buffer": 100, "batch": 8}}
ALGORITHMS = ("selfplay", "dmc", "maskable-ppo", "ppo", "a2c", "dqn")


def stop_half_way(start):
    report = blitz_train.Run.report

    def interrupted(run, steps, *arguments, **metrics):
        if steps >= run.steps // 2:
            signal.raise_signal(signal.SIGINT)
        report(run, steps, *arguments, **metrics)

    with mock.patch.object(blitz_train.Run, "report", interrupted):
        try:
            start()
        except KeyboardInterrupt:
            return


def write_stopped_work():
    for algo in ALGORITHMS:
        settings = SMALL | RUNS.get(algo, {}) | {"eval_matches": 4, "out": f"runs/{algo}"}
        stop_half_way(lambda: blitz_train.train(algo, **settings))  # noqa: B023

    blitz_agents.load("runs/dmc").save("target.safetensors")
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in (SMALL | SELF_PLAY).items())
    Path("probe.toml").write_text("".join(lines))
    command = ["exploit", "target.safetensors", "--config", "probe.toml", "--out", "probe"]
    stop_half_way(lambda: app(command, standalone_mode=False))
    Path("probe.toml").unlink()

    def stop_after_two(line):
        if line.startswith("[2/"):
            raise KeyboardInterrupt

    small = {"games": 4, "hidden": [4]}
    algorithms = [{"algo": "selfplay"} | small | SELF_PLAY, {"algo": "a2c"} | small]
    suite = {"steps": 100, "seeds": [0, 1], "matches": 10, "cross_play_matches": 10}
    suite |= {"curve_points": 1, "curve_matches": 4, "algorithms": algorithms}
    stop_half_way(
        lambda: blitz_train.benchmark(suite, out="benchmark", workers=1, progress=stop_after_two)
    )
    for logs in list(Path().rglob("tensorboard")):
        shutil.rmtree(logs)
    for extra in [*Path("benchmark").rglob("*.png"), *Path("benchmark").rglob("model.zip")]:
        extra.unlink()


def main(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)
    warnings.simplefilter("ignore")
    pins = {
        "names": public_names(),
        "flags": flags(),
        "games": {name: digest(play()) for name, play in GAMES.items()},
        "evaluations": {name: plain(play()) for name, play in EVALUATIONS.items()},
        "errors": {name: error_types(mistake) for name, mistake in MISTAKES.items()},
    }
    for kind, entries in pins.items():
        lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
        Path(f"{kind}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    write_stopped_work()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
