import json
import re
from pathlib import Path

import numpy as np
import pytest

from blitz_agents import Search, Session, load
from blitz_agents._advice.opinion import _ASKINGS
from blitz_agents._session.showdown import explain
from blitz_common import short_names
from blitz_env import Round, Rules, UserError, load_dataset, read_matches
from remembering import Auditor, Counter
from tables import DRAW, KNOCK, TAKE

DATA = Path(__file__).parents[2] / "data"


def step(session):
    """You always make the first legal move."""
    if session.waiting == "you":
        session.play(session.view()["moves"][0]["action"])
    else:
        session.advance()


def finished(session):
    while session.waiting:
        step(session)
    return session


def at_your_turn(session):
    while session.waiting != "you":
        session.advance()
    return session


def saved(session, folder):
    (folder / "saved.jsonl").write_text(session.to_record())
    return folder / "saved.jsonl"


def test_a_match_is_recorded_and_reads_back_step_for_step(tmp_path):
    file, names = tmp_path / "match.jsonl", [f"Seat {seat}" for seat in range(14)]
    rules = Rules(players=14, tokens=0)
    watched = Session("greedy", player="greedy", rules=rules, names=names, seed=1, record=file)
    assert finished(watched).to_record() == file.read_text()
    (match,) = read_matches(file)
    assert any(deal.reshuffles for deal in match.deals)
    assert match.agents == ["greedy-v0"] * 14
    opened = Session.from_match(match)
    assert (opened.step, opened.waiting, opened.to_record()) == (
        watched.step,
        None,
        file.read_text(),
    )
    assert all(opened.view(n, None) == watched.view(n, None) for n in range(0, opened.step, 7))
    assert opened.view()["winner"] == match.winner is not None
    assert len(opened.round_starts()) == len(match.rounds)


def test_a_view_names_only_the_cards_that_its_seat_has_seen():
    session, views = Session("threshold", rules=Rules(players=4), seed=2), []
    while session.waiting:
        views.append(session.view())
        step(session)
    face_up = 0
    for view in (view for view in views if view["phase"] != "showdown"):
        _, *others = session.view(view["step"], None)["players"]
        public = {turn["card"] for turn in view["log"] if turn["move"] in ("take", "discard")}
        hidden = {card for player in others for card in player["cards"]} - public
        assert not hidden & set(re.findall(r"\b\w\w?[CDHS]\b", json.dumps(view)))
        for seen, player in zip(view["players"][1:], others, strict=True):
            assert [card for card in seen["cards"] if card] == player["known"]
            face_up += len(player["known"])
    assert face_up


def test_nothing_else_tells_hidden_cards_while_you_play(tmp_path):
    session = at_your_turn(Session("threshold", seed=1))
    session.play(KNOCK)
    for peek in (
        lambda: session.view(seat=1),
        lambda: session.view(seat=None),
        session.probabilities,
        session.advise,
        lambda: session.next_disagreement("greedy", 0),
    ):
        with pytest.raises(UserError, match="stay hidden"):
            peek()
    with pytest.raises(UserError, match="no record yet"):
        session.to_record()
    at_your_turn(session)
    (match,) = read_matches(saved(session, tmp_path))
    assert session.view()["round"] == 2 and len(match.deals) == len(match.rounds) == 1


def test_a_hint_depends_only_on_what_the_seat_sees():
    session, twin = (at_your_turn(Session("threshold", seed=1)) for _ in range(2))
    game = session._game(session.step)
    hand, top = int(game["seats"][1]["hand"]), game["stock_size"] - 1
    held = hand.bit_length() - 1
    game["seats"][1]["hand"] = hand ^ 1 << held ^ 1 << int(game["stock"][top])
    game["stock"][top] = held
    assert session.advise(budget=1) == twin.advise(budget=1)


def test_another_adviser_reuses_the_play_outs(monkeypatch):
    session = at_your_turn(Session("threshold", seed=1))
    first = session.advise("greedy", budget=1)
    monkeypatch.delattr("blitz_agents._session.session.rank_moves")
    second = session.advise("random", budget=1)
    assert [move.win_chance for move in first] == [move.win_chance for move in second]
    assert [move.probability for move in second] == pytest.approx([1 / 3] * 3)


def test_a_compact_policy_states_its_probabilities():
    policy = load(DATA / "policy-v1.safetensors", deterministic=True)
    assert policy.view == "compact-v0"
    chances = at_your_turn(Session("threshold", seed=1)).probabilities(policy)
    assert all(0 < chance < 1 for chance in chances.values())


def test_the_agents_own_game_is_played_unless_another_is_named():
    solution, policy = DATA / "solution-v1.safetensors", load(DATA / "policy-v1.safetensors")
    for session in Session(solution), Session("greedy", player=solution):
        assert (session.rules, session.made_for) == (Rules.named("tiny"), {})
    assert Session(policy, rules=Rules(max_laps=7)).made_for == {policy.name: policy.rules}
    with pytest.raises(UserError, match="was made for"):
        Session(solution, player=policy)


def test_a_match_that_could_not_be_written_is_written_once_at_the_next_close(tmp_path):
    path = tmp_path / "matches.jsonl"
    session = Session(Counter(), player="greedy", rules=Rules(tokens=0), seed=1, record=path)
    path.unlink()
    path.mkdir()
    with pytest.raises(OSError, match="Is a directory"):
        finished(session)
    assert session.waiting is None
    path.rmdir()
    session.close()
    session.close()
    assert path.read_text() == session.to_record()
    (match,) = read_matches(path)
    assert match.digests[1] and not match.digests[0]


def test_search_is_asked_only_a_few_times():
    class Counted(Search):
        def choose(self, observations, masks, state):
            asked.append(len(masks))
            return masks.argmax(1), state

    asked = []
    assert at_your_turn(Session("threshold", seed=1)).probabilities(Counted())[DRAW] == 1
    assert asked == [5]


@pytest.mark.parametrize("game", ["tiny", "small", "medium"])
def test_a_small_game_is_played_hinted_and_read_back(game, tmp_path):
    rules = Rules.named(game)
    agent = DATA / "solution-v1.safetensors" if game == "tiny" else "search"
    session = finished(Session(agent, rules=rules, seed=1))
    opened = Session.from_match(read_matches(saved(session, tmp_path))[0])
    views = [opened.view(n, None) for n in range(session.step + 1)]
    assert set(re.findall(r"\b\w\w?[CDHS]\b", json.dumps(views))) <= set(rules.pack.split())
    for view in [view for view in views if view["moves"]][:4]:
        advice = opened.advise(agent, view["step"], budget=1)
        assert {move.action for move in advice} == {move["action"] for move in view["moves"]}
        assert sum(move.probability for move in advice) == pytest.approx(1)


def test_a_refused_move_changes_nothing():
    session = at_your_turn(Session("greedy", seed=1))
    before = session.view()
    for action in (3, -1, 55, 2.5, None, "draw", True, 10**30):
        with pytest.raises(UserError):
            session.play(action)
    with pytest.raises(UserError, match="It is your move"):
        session.advance()
    assert session.view() == before
    session.play(TAKE)
    assert f"discard {before['top']}" not in [move["move"] for move in session.view()["moves"]]


def test_a_match_can_be_over_as_it_is_dealt():
    sessions = (Session("random", rules=Rules(players=16, tokens=0), seed=n) for n in range(999))
    over = next(session for session in sessions if not session.waiting)
    assert over.step == 0 and "had 31" in over.view()["result"][0]


def test_hints_do_not_change_the_match():
    def play(ask):
        session = Session(["random", Counter()], rules=Rules(players=3), seed=4)
        while session.waiting:
            if ask and session.waiting == "you":
                session.probabilities("random")
                session.probabilities("remembering:make")
            step(session)
        return session.to_record()

    assert play(ask=True) == play(ask=False)


def test_an_agent_with_memory_agrees_with_its_own_match_in_any_order():
    session = finished(Session(Counter(), player=Counter(), rules=Rules(players=3), seed=5))
    views = [session.view(n, None) for n in range(session.step)]
    decisions = [view for view in views if view["moves"]]
    assert any(view["made"] == KNOCK for view in decisions)
    onlooker = Counter()
    for index in np.random.default_rng(0).permutation(len(decisions)):
        view = decisions[index]
        assert session.probabilities(onlooker, view["step"])[view["made"]] == 1
    assert session.next_disagreement(onlooker, 0) is None


def test_a_hinter_sees_its_own_view_of_your_earlier_decisions_once(tmp_path):
    session, auditor = Session("threshold", seed=1), Auditor()
    while len(session.round_starts()) < 2:
        step(session)
    at_your_turn(session)
    assert session.advise(auditor, budget=1) == session.advise(auditor, budget=1)
    session.play(DRAW)
    session.close()
    data = load_dataset(saved(session, tmp_path), "history")
    first, *later = (row.tobytes() for row in data.observations[data.seats == 0])
    assert auditor.diaries[0] == [first, *(row for row in later for _ in range(_ASKINGS))]


def test_an_agent_with_the_compact_view_is_told_in_cards():
    class FirstCard:
        observes = "compact"

        def act(self, observations, masks):
            assert masks.shape[1] == 7
            return masks.argmax(1)

    session = finished(Session(FirstCard(), player=FirstCard(), rules=Rules(max_laps=2), seed=1))
    discarding = session.view(1)
    assert discarding["phase"] == "discard"
    assert session.probabilities(FirstCard(), 1)[discarding["made"]] == 1


@pytest.mark.usefixtures("quick_hints")
def test_disagreements_are_where_the_agent_plays_otherwise_and_it_matters(tmp_path):
    session = finished(Session("greedy", player="random", seed=6))
    data = load_dataset(saved(session, tmp_path))
    steps = np.array([n for n in range(session.step) if session.view(n)["made"] is not None])
    own = load("threshold").act(data.observations, data.masks)
    differs = own != data.actions
    for index in np.flatnonzero(differs):
        level = [move.action for move in session.advise(step=steps[index]) if move.level]
        differs[index] = own[index] not in level or data.actions[index] not in level
    assert differs.sum() < (own != data.actions).sum()
    for seat in (None, 0):
        expected = steps[differs & ((data.seats == seat) | (seat is None))].tolist()
        found, at = [], session.step
        while (at := session.next_disagreement("threshold", at, seat, back=True)) is not None:
            found.insert(0, at)
        assert found == expected and len(found) > 2
        assert session.next_disagreement("threshold", found[0], seat) == found[1]
        gap = found[1] - found[0]
        assert session.next_disagreement("threshold", found[0], seat, within=gap) == found[1]
        assert session.next_disagreement("threshold", found[-1], seat, within=1) is None


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["greedy", "runs/old/mine/policy.safetensors"], ["greedy", "policy"]),
        ([f"runs/lr-{n}/seed-0/policy.onnx" for n in (1, 3, 1)], ["lr-1", "lr-3", "lr-1"]),
        ([f"C:\\runs\\selfplay_{n}_large_batch_final" for n in ("a", "b")], ["a", "b"]),
        ([f"experiment{n}withaverylongname" for n in "AB"], ["1. …rylongname", "2. …rylongname"]),
        (["mine", "somewhere/else/mine"], ["mine", "1. …/else/mine"]),
    ],
)
def test_long_names_are_shortened_to_what_differs(names, short):
    assert short_names(names) == short


def test_a_round_that_runs_out_of_laps_says_so():
    session = Session(Counter(), rules=Rules(max_laps=1, first_lap_knock=False), seed=1)
    while session.waiting != "deal":
        step(session)
    assert "the limit on turns is reached" in session.view()["headline"]


@pytest.mark.parametrize(
    ("values", "knocker", "losses", "lives", "words"),
    [
        ([25, 20, 28], 0, [0, 1, 0], [4, 3, 4], "B had the lowest hand, 20. B lost a token."),
        ([25, 20, 20], 0, [0, 1, 1], [4, 3, 3], "hand, 20. B and C lost a token."),
        ([20, 20, 28], 0, [0, 1, 0], [4, 3, 4], "You knocked, and a tie is safe for the knocker."),
        ([20, 20, 28], 0, [1, 1, 0], [3, 3, 4], "hand, 20. You and B lost a token."),
        ([19, 20, 28], 0, [2, 0, 0], [2, 4, 4], "but had the lowest hand, 19. You lost two tokens"),
        ([19, 20, 28], 0, [2, 0, 0], [0, 4, 4], "You owed two tokens but had only one, and went"),
        ([19, 31, 28], 0, [1, 0, 1], [1, 4, 0], "will play on your face: one more loss means out."),
        ([19, 31, 28], 0, [1, 0, 1], [1, 4, 0], "C had no token left to pay, and went out."),
        ([20, 20, 20], None, [0, 0, 0], [1, 1, 1], "so the round does not count."),
    ],
)
def test_a_showdown_is_explained(values, knocker, losses, lives, words):
    ending = "blitz" if 31 in values else "showdown" if knocker is None else "knock"
    played = Round(2, knocker, ending, [[0]] * 3, values, losses)
    assert words in " ".join(explain(played, lives, ["You", "B", "C"], 0))
