"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main
from sb3_contrib import MaskablePPO

from blitz_cli._app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shortened(model):
    model.n_steps, model.n_epochs = min(model.n_steps, 64), 1
    model._setup_model()
    return model


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@each_page
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    learn = MaskablePPO.learn  # one rollout of 64 steps shows that an example works
    monkeypatch.setattr(MaskablePPO, "learn", lambda model, steps: learn(shortened(model), 1))
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@each_page
def test_commands_use_flags_that_exist(page):
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("blitz "):
            _, name, *arguments = shlex.split(line, comments=True)
            commands[name].make_context(name, arguments)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.usefixtures("jobs_in_this_process")
def test_the_tutorials_learner_joins_a_suite(blitz, tmp_path):
    (tmp_path / "my_idea.py").write_text(blocks(ROOT / "docs" / "tutorial.md", "python")[0])
    suite = 'game = "tiny"\nsteps = 2000\nseeds = [0]\ncurve_points = 1\nalgorithms = ["rnad"]'
    (tmp_path / "brief.toml").write_text(suite)
    assert blitz("benchmark", "brief.toml", "--add", "my_idea:train", "--out", "out").code == 0
    assert (tmp_path / "out" / "figures" / "curves-2p.png").is_file()
    assert all(
        name in (tmp_path / "out" / "curves.csv").read_text() for name in ("rnad", "my_idea")
    )
