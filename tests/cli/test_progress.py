from pathlib import Path
from types import SimpleNamespace

from blitz_cli._output import progress_bar
from blitz_train import Progress


def test_a_finished_bar_does_not_pass_off_an_earlier_win_rate_as_the_result(capsys):
    half_way = SimpleNamespace(steps=500, win_rate=0.4)
    with progress_bar() as show:
        for steps in (500, 1000):
            show(Progress("selfplay", Path("run"), steps, 1000, "greedy", half_way))
    *_, earlier, last = capsys.readouterr().err.splitlines()
    assert earlier.endswith("500 steps, wins 40.0% against greedy")
    assert last.rstrip().endswith("1,000 steps")
