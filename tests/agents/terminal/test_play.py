import os
import re
import signal
import sys
from pathlib import Path

import pytest

import blitz_agents
import blitz_env
from blitz_env import load_dataset, read_matches

DRAW, TAKE, KNOCK = range(3)
SOLUTION = Path(__file__).parents[2] / "data" / "solution-v1.safetensors"  # of the tiny game
PLAY = "play", "threshold", "--seed", "1", "--record", "match.jsonl"

pytestmark = pytest.mark.usefixtures("quick_hints")


def own_actions(folder):
    data = load_dataset(folder / "match.jsonl")
    return data.actions[data.seats == 0].tolist()


def test_a_whole_match_is_played_and_recorded(blitz, tmp_path):
    run = blitz(*PLAY, input="d1\n" * 200)
    (match,) = read_matches(tmp_path / "match.jsonl")
    assert (run.code, match.winner) == (0, 1)
    assert len(re.findall(r"^Round \d+ · ", run.out, re.MULTILINE)) == len(match.rounds)
    assert "threshold won the match." in run.out and "You are out, in place 2 of 2." in run.out
    assert "You lost a token, and will play on your face" in run.out
    assert blitz(*PLAY, input="d1\n" * 200).out == run.out


def test_a_win_is_announced(blitz):
    short = "play", "random", "--rule", "tokens=0"
    endings = {blitz(*short, "--seed", n, input="k d1").out.splitlines()[-2] for n in range(12)}
    assert "You won the match." in endings


def test_the_match_ends_for_a_player_who_is_out(blitz, tmp_path):
    run = blitz(*PLAY, "--players", 6, input="k d1 " * 99)
    assert re.search("You are out, in place [3-6] of 6", run.out)
    assert not read_matches(tmp_path / "match.jsonl")[0].finished
    assert "The record stops here" in blitz("replay", "match.jsonl").out


def test_opponents_draws_stay_hidden(blitz):
    out = blitz(*PLAY, "--players", 4, input="d1" * 20).out
    assert set(re.findall(r"threshold \d +drew \[(...)\]", out)) == {"░░░"}
    assert re.search(r"You +drew \[..[♣♦♥♠]\]", out)


def test_each_card_key_discards_the_card_beside_it(blitz, tmp_path):
    for key in "1234":
        (tmp_path / "match.jsonl").unlink(missing_ok=True)
        card = re.search(rf" {key} \[(...)\]", blitz(*PLAY, input=f"d{key}").out)[1]
        assert own_actions(tmp_path) == [DRAW, 3 + blitz_env.parse_cards(card)[0]]


@pytest.mark.parametrize("typed", ["t1", "t\n1\n", "\ufeffTake\r\n\r\n1\r\n", "T, 1 quit d"])
def test_piped_input_can_be_letters_lines_or_words(blitz, tmp_path, typed):
    run = blitz(*PLAY, input=typed)
    assert run.code == 0 and "You left the match." in run.out
    actions = own_actions(tmp_path)
    assert len(actions) == 2 and actions[0] == TAKE


def test_a_mistyped_key_asks_again(blitz, tmp_path):
    run = blitz(*PLAY, "--rule", "first_lap_knock=false", input="x 1 k drwa t 4 d")
    assert run.out.count("Press d, t, h or q.") == 4
    assert run.out.count("Press 1, 2, 3, h or q.") == 2
    assert own_actions(tmp_path) == [TAKE]


def test_the_hint_names_the_key_of_the_best_move_and_says_why(blitz, tmp_path):
    said = blitz(*PLAY[:4], input="dh").out
    blitz(*PLAY, input="d" + re.search(r"Hint: discard .* \((.)\)", said)[1])
    session = blitz_agents.Session("threshold", seed=1)
    session.play(DRAW)
    best = session.advise()[0]
    assert own_actions(tmp_path) == [DRAW, best.action] and best.reason in " ".join(said.split())
    assert sum(map(int, re.findall(r"plays it +(\d+)%", said))) == 100


def test_a_solution_is_played_at_its_own_game(blitz, tmp_path):
    run = blitz("play", SOLUTION, *PLAY[2:], input="hh" + "d1" * 99)
    assert run.code == 0 and "Hint: " in run.out and "won the match." in run.out
    assert read_matches(tmp_path / "match.jsonl")[0].rules == blitz_env.Rules.named("tiny")
    assert run.out.count("was made for") == run.out.count("champion-v1 was made for") == 1


def test_both_games_are_named_when_a_network_plays_another(blitz):
    note = "champion-v1 was made for tokens=3, and this game has tokens=1."
    assert note in blitz("play", "--rule", "tokens=1").out
    assert note in blitz("eval", "champion", "--rule", "tokens=1", "--matches", 2).out
    assert "was made for" not in blitz("play", "--players", 5).out


def test_a_match_that_cannot_be_written_is_shown_to_its_end_and_handed_over(
    capsys, monkeypatch, tmp_path
):
    def typed():
        record.unlink()
        record.mkdir()
        yield "k"

    record = tmp_path / "match.jsonl"
    monkeypatch.setattr("blitz_agents._terminal.play.keyboard", lambda words: typed())
    with pytest.raises(blitz_env.UserError, match="Is a directory") as raised:
        blitz_agents.play("threshold", tokens=0, seed=1, record=record)
    assert "won the match." in capsys.readouterr().out
    (tmp_path / "copied").write_text(str(raised.value).partition("\n")[2])
    assert read_matches(tmp_path / "copied")[0].finished


def test_a_reshuffle_is_told(blitz):
    out = blitz(
        "play", "random", "--rule", "pack=2C 3C 4D 5D 6H 7H 8S 9S", "--seed", 1, input="d1" * 4
    ).out
    assert re.search(r"discarded \[...\]\n  The discards were shuffled", out)


def test_the_opponent_is_the_champion_by_default(blitz):
    assert re.search(r"champion +\[", blitz("play", "--seed", 1).out)


def test_several_agents_set_the_table(blitz):
    out = blitz("play", "greedy", "random", "--seed", 1).out
    assert re.search(r"You .*\n  greedy 1 .*\n  random 2 .*\n  Discard", out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy", "random", "--players", 5], "room for 4 besides you, and 2 agents are named"),
        (["treshold"], "Did you mean 'threshold'?"),
        (["greedy", "--players", 17], "players must be a whole number from 2 to 16"),
        (["greedy", "--seed", -1], "seed must be a whole number"),
        (["greedy", "--record", __file__], "Will not add records"),
    ],
)
def test_mistakes_are_explained(blitz, arguments, message):
    run = blitz("play", *arguments)
    assert (run.code, run.out) == (2, "") and message in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="pexpect needs a Unix terminal")
@pytest.mark.parametrize("leave", ["ctrl-c", "ctrl-d", "kill", "hang up"])
def test_a_real_terminal_takes_single_keys_and_is_restored(tmp_path, leave):
    import termios

    import pexpect

    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", "PYTHONUTF8": "1"}
    command = ["-m", "blitz_cli", *PLAY]
    child = pexpect.spawn(
        sys.executable, command, cwd=tmp_path, env=environment, encoding="utf-8", timeout=120
    )

    def is_as_a_shell_needs():
        flags = termios.tcgetattr(child.child_fd)[3]
        return bool(flags & termios.ICANON and flags & termios.ECHO)

    child.delaybeforesend = None
    try:
        child.expect("Your move")
        assert re.search(r"\x1b\[[\d;]+m ?\w+[♣♦♥♠]", child.before)
        left_arrow = "\x1b[D"
        for key, answer in [
            (left_arrow, "Press d, t, k, h or q"),
            ("K", "any key for the next round"),
            (" ", "Round 2, lap 1"),
            ("d", "Discard:"),
        ]:
            assert child.waitnoecho()  # keys count only while the game waits for one
            child.send(key)
            child.expect(answer)
        assert child.waitnoecho()
        if leave == "hang up":
            child.ptyproc.fileobj.close()
            child.wait()
        else:
            if leave == "kill":
                child.kill(signal.SIGTERM)
            else:
                child.sendcontrol(leave[-1])
            child.expect("Recorded in match.jsonl")
            assert "You left the match." in child.before and is_as_a_shell_needs()
            child.expect(pexpect.EOF)
            assert "Traceback" not in child.before and child.wait() == 0
    finally:
        child.close(force=True)
    assert own_actions(tmp_path) == [KNOCK, DRAW]
