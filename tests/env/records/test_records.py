import copy
import dataclasses
import json
import os
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import blitz_agents
import blitz_env
from blitz_env import load_dataset, read_matches
from blitz_env._records import lines
from blitz_env._records.transcript import to_line

STORED = Path(__file__).parents[2] / "data" / "matches-v1.jsonl"
SMALL, RESHUFFLED = STORED.read_text().splitlines()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "matches.jsonl"


def play_out(env, seed, options=None):
    """Random play that seldom knocks. Returns [seat, observation, mask, action, reward] rows."""
    rng, decisions, latest = np.random.default_rng(seed), [], {}
    env.reset(seed=seed, options=options)
    for agent in env.agent_iter():
        seen, reward, terminated, _, _ = env.last()
        if agent in latest:
            latest[agent][-1] += reward
        if terminated:
            env.step(None)
            continue
        legal = np.flatnonzero(seen["action_mask"])
        action = int(rng.choice(legal[legal != 2] if rng.random() < 0.9 else legal))
        seat = env.possible_agents.index(agent)
        latest[agent] = [seat, seen["observation"], seen["action_mask"], action, 0.0]
        decisions.append(latest[agent])
        env.step(action)
    return decisions


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 2},
        {"players": 5, "tokens": 1, "three_of_a_kind": 30.5, "reward": "round"},
        {"players": 3, "view": "compact", "first_lap_knock": False, "knocker_penalty": 1},
        {"players": 16, "tokens": 0, "reward": "round"},
        {"players": 12, "episode": "round", "empty_stock": "showdown"},
    ],
)
def test_a_record_gives_back_what_the_players_saw_did_and_earned(path, settings):
    env = blitz_env.env(record=path, **settings)
    played = [(play_out(env, seed), env.rounds) for seed in range(3)]
    matches = read_matches(path)
    assert [match.rounds for match in matches] == [rounds for _, rounds in played]
    assert all(match.finished and match.rules == env.rules for match in matches)

    data = load_dataset(path, settings.get("view", "cards"), settings.get("reward"))
    assert data.finished.all() and data.masks.dtype == bool
    assert data.observations.dtype == env.observation_space("player_0")["observation"].dtype
    for number, (decisions, _) in enumerate(played):
        seats, observations, masks, actions, rewards = map(np.array, zip(*decisions, strict=True))
        rows = data.matches == number
        np.testing.assert_array_equal(data.seats[rows], seats)
        np.testing.assert_array_equal(data.observations[rows], observations)
        np.testing.assert_array_equal(data.masks[rows], masks)
        np.testing.assert_array_equal(data.actions[rows], actions)
        np.testing.assert_allclose(data.rewards[rows], rewards, atol=1e-5)
        returns = [rewards[row:][seats[row:] == seat].sum() for row, seat in enumerate(seats)]
        np.testing.assert_allclose(data.returns[rows], returns, atol=1e-5)


def test_the_stored_version_1_file_opens():
    small, reshuffled = read_matches(STORED)
    assert (small.line, small.dealer, small.tokens, small.finished) == (1, 2, [0, 0, 0], True)
    first = small.rounds[0]
    assert (first.knocker, first.values, first.losses) == (0, [26, 17, 19], [0, 1, 0])
    assert small.rounds[-1].losses[small.winner] == 0
    assert (reshuffled.episode, reshuffled.winner) == ("round", None)
    assert reshuffled.rounds[0].ending == "showdown" and len(reshuffled.deals[0].reshuffles) == 5


def test_a_record_holds_its_agents_digests(path):
    digests = [{"mine.py": "ab12"}, {}, {}]
    path.write_text(to_line(dataclasses.replace(read_matches(STORED)[0], digests=digests)))
    assert read_matches(path)[0].digests == digests


def test_a_rigged_deal_is_recorded(path):
    env = blitz_env.env(players=3, record=path)
    play_out(env, 0, {"deck": "AS 2C KS", "dealer": 2, "tokens": [1, None, 0]})
    (match,) = read_matches(path)
    assert (match.dealer, match.tokens, match.rounds) == (2, [1, None, 0], env.rounds)
    assert match.deals[0].deck[:3] == blitz_env.parse_cards("AS 2C KS")


def test_a_match_that_is_over_as_dealt_has_no_moves(path):
    rig = {"deck": "AS 2C KS 3C QS 4C", "dealer": 1}
    play_out(blitz_env.env(tokens=0, record=path), 0, rig)
    batch = blitz_env.BatchEnv(1, tokens=0, record=path)
    batch.reset(options=rig)
    batch.step([0])
    one_seat = gymnasium.make("Blitz-v0", tokens=0, record=path)
    one_seat.reset(options=rig)
    one_seat.step(0)
    assert [(m.winner, m.deals[0].actions) for m in read_matches(path)] == [(0, [])] * 3
    assert len(load_dataset(path)) == len(load_dataset(path, "compact")) == 0


def test_a_batch_records_each_match_as_it_ends(path):
    batch = blitz_env.BatchEnv(8, players=3, tokens=1, seed=0, record=path)
    agent, step, winners = blitz_agents.load("random", batch.rules), batch.reset(), []
    for _ in range(150):
        step = batch.step(agent.act(step.observation, step.action_mask))
        winners += step.rewards[step.done].argmax(1).tolist()
    assert len(winners) > 2 * len(batch)
    assert [match.winner for match in read_matches(path)] == winners


def test_one_seat_records_stop_when_the_learner_is_out(path):
    envs = gymnasium.make_vec("Blitz-v0", 4, players=4, tokens=1, record=path)
    agent, rewards = blitz_agents.load("greedy", envs.unwrapped.rules), []
    observations, info = envs.reset(seed=0)
    for _ in range(200):
        observations, paid, ended, _, info = envs.step(agent.act(observations, info["action_mask"]))
        rewards += paid[ended].tolist()
    matches, data = read_matches(path), load_dataset(path)
    assert [match.winner == 0 for match in matches] == [reward > 0 for reward in rewards]
    assert {match.finished for match in matches} == {True, False}
    own = data.seats == 0
    assert data.finished[own].all() and not data.finished.all()
    np.testing.assert_allclose(data.returns[own], np.array(rewards)[data.matches[own]], atol=1e-6)
    assert not data.returns[~data.finished].any()


def test_eval_records_the_matches_it_counts(blitz, path):
    run = blitz("eval", "greedy", "--players", 3, "--matches", 30, "--record", path, "--json")
    wins = [match.winner == 0 for match in read_matches(path)]
    assert len(wins) == 30 and np.mean(wins) == pytest.approx(json.loads(run.out)["win_rate"])


def test_copies_and_restored_games_record_nothing(path):
    env = blitz_env.env(episode="round", record=path)
    env.reset(seed=0)
    twins = [env.clone(), copy.deepcopy(env), env]
    env.restore(env.snapshot())
    for twin in twins:
        for _ in twin.agent_iter():
            seen, _, terminated, _, _ = twin.last()
            twin.step(None if terminated else int(np.flatnonzero(seen["action_mask"])[-1]))
    assert read_matches(path) == []
    play_out(env, 0)
    assert len(read_matches(path)) == 1


def test_a_line_cut_off_anywhere_loses_only_its_match(path):
    for length in range(1, len(SMALL)):
        path.write_text(f"{SMALL}\n{SMALL[:length]}")
        with pytest.warns(UserWarning, match="line 2 is cut off"):
            assert [match.line for match in read_matches(path)] == [1]


def test_joined_files_lose_only_the_match_that_was_cut_off(path):
    resaved = json.dumps(json.loads(SMALL) | {"note": "agent {v2"}, sort_keys=True)
    path.write_text(f"{SMALL}{SMALL}\n{SMALL[:-40]}{SMALL}\n{resaved}\n{resaved[:-40]}")
    with pytest.warns(UserWarning, match="cut off") as caught:
        assert [match.line for match in read_matches(path)] == [1, 1, 2, 3]
    assert len(caught) == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read_but_not_recorded_into(path):
    os.mkfifo(path)
    with pytest.raises(ValueError, match="not a regular file"):
        blitz_env.env(record=path)
    threading.Thread(target=path.write_text, args=[f"{SMALL}\n{SMALL}\n"], daemon=True).start()
    assert len(read_matches(path)) == 2


@pytest.mark.parametrize("before", [f"{SMALL}\n", ""])
def test_recording_carries_on_after_a_cut_off_line(path, before):
    path.write_text(damaged := before + SMALL[:200])
    env = blitz_env.env(record=path)
    play_out(env, 0)
    assert path.read_text().startswith(damaged)
    with pytest.warns(UserWarning, match="cut off"):
        matches = read_matches(path)
    assert len(matches) == 1 + bool(before) and matches[-1].rounds == env.rounds


@pytest.mark.parametrize(
    "content",
    [
        b"my notes\n",
        b'{\n  "lr": 0.1\n}\n',
        b'{"step": 1}\n',
        b"\x89PNG\r\n\x1a\n\x00",
        SMALL.replace('"version":1', '"version":2').encode(),
        SMALL.encode("utf-16"),
    ],
    ids=["text", "json", "other lines", "binary", "newer", "utf-16"],
)
def test_recording_leaves_other_files_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"Will not add records.*matches\.jsonl"):
        blitz_env.env(record=path)
    assert path.read_bytes() == content


def test_record_must_be_a_path():
    with pytest.raises(ValueError, match="record must be the path of a file, not True"):
        blitz_env.env(record=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_saved_by_another_tool_reads_the_same(path, encoding):
    fields = json.loads(SMALL)
    for stored in fields["rounds"]:
        stored["deck"] = stored["deck"].replace("S", "♠").replace("10", "T").lower()
        stored["moves"] = stored["moves"].title().replace(" ", "  ")
    text = json.dumps(fields, sort_keys=True, ensure_ascii=False)
    path.write_bytes(f"{text} \r\n\r\n".encode(encoding))
    assert read_matches(path) == read_matches(STORED)[:1]


@pytest.mark.parametrize("read", [read_matches, load_dataset])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "knock, draw",
            "knock, knock",
            r"round 1: move 2 \(knock\) is impossible for seat 1. Legal moves: draw, take$",
        ),
        ("discard 3D", "discard 2C", r"round 1: move 5 \(discard 2C\) is impossible for seat 2"),
        ("discard 3D", "discard 3D, draw", r"round 1: move 6 \(draw\) follows the round's end"),
        (", discard 3D", "", "round 2: it is dealt before the previous round has ended"),
        ('"episode":"match"', '"episode":"round"', "round 2: it is dealt after the episode"),
        ("knock, draw", "fold, draw", "round 1: 'fold' is not a move"),
        ("AH 2C", "AH AH", "round 1: The card AH is named twice"),
        ("AH 2C", "AH", "round 1: the deck has 51 cards"),
        ('"reshuffles":[]', '"reshuffles":["2C"]', "round 1: reshuffle 1 is listed, but never"),
        ('"version":1', '"version":2', "this record has format version 2, newer than"),
        ('"dealer":2,', "", 'the record has no "dealer"'),
        ('"dealer":2', '"dealer":3', "dealer must be a whole number from 0 to 2"),
        ("[0,0,0]", "[0,0,null]", "seat 2 is out"),
        ("max_laps", "max_lap", "Unknown rule 'max_lap'"),
        ('"dealer":2', '"dealer":two', "this is not a Blitz match record"),
    ],
)
def test_a_fault_is_named_with_its_line(path, read, old, new, message):
    path.write_text(f"{SMALL}\n\n{SMALL.replace(old, new, 1)}\n")
    with pytest.raises(ValueError, match=rf"matches\.jsonl, line 3: {message}"):
        read(path)


def test_any_field_of_the_wrong_type_is_refused(path):
    fields = json.loads(SMALL)
    for table in (fields, fields["rounds"][0]):
        for name, right in list(table.items()):
            for table[name] in (None, 1.5, "?", [[]], {"a": 1}):
                path.write_text(json.dumps(fields))
                with pytest.raises(ValueError, match="line 1"):
                    read_matches(path)
            table[name] = right


def test_a_reshuffle_must_be_listed_and_hold_the_buried_cards(path):
    fields = json.loads(RESHUFFLED)
    for reshuffles, message in ([], "no reshuffle is listed"), (["2C"], "is not the discards"):
        fields["rounds"][0]["reshuffles"] = reshuffles
        path.write_text(json.dumps(fields))
        with pytest.raises(ValueError, match=message):
            read_matches(path)


def test_utf_16_is_refused_with_what_to_do(path):
    path.write_text(SMALL, "utf-16")
    with pytest.raises(ValueError, match=r"line 1: this is not text in UTF-8\. Save it as UTF-8"):
        read_matches(path)


def test_an_overlong_line_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 100)
    with pytest.raises(ValueError, match="line 1: a record is at most 100 bytes"):
        read_matches(STORED)


def test_what_a_dataset_cannot_hold_is_explained(path):
    with pytest.raises(ValueError, match="mixes tables of 3, 16 players"):
        load_dataset(STORED)
    assert set(load_dataset(STORED, "compact").matches) == {0, 1}
    with pytest.raises(ValueError, match="line 2: reward='match' needs episode='match'"):
        load_dataset(STORED, "compact", "match")
    path.touch()
    with pytest.raises(ValueError, match="holds no match"):
        load_dataset(path)


def test_every_reader_sees_two_records_on_one_line(tmp_path):
    (tmp_path / "joined.jsonl").write_text(STORED.read_text().replace("\n", ""))
    apart, joined = (
        blitz_env.load_dataset(each, "compact") for each in (STORED, tmp_path / "joined.jsonl")
    )
    assert np.array_equal(apart.matches, joined.matches) and apart.matches.max() == 1


def test_records_name_their_agents_and_a_dataset_picks_by_them(tmp_path):
    path = tmp_path / "matches.jsonl"
    blitz_agents.evaluate("greedy", ["random", "threshold"], players=3, matches=3, record=path)
    env = gymnasium.make("Blitz-v1", players=3, opponents="greedy", record=path).unwrapped
    for swap in (None, ["greedy", "random"]):
        env.reset(seed=0)
        env.set_opponents(swap or "greedy")
        while not env.step(env.action_masks().argmax())[2]:
            pass
    assert [match.agents for match in blitz_env.read_matches(path)[2:]] == [
        ["greedy-v0", "random-v0", "threshold-v0"],
        [None, "greedy-v0", "greedy-v0"],
        [None, "greedy-v0", None],
    ]
    everyone, picked = (blitz_env.load_dataset(path, agent=name) for name in (None, "threshold"))
    own = (everyone.seats == 2) & (everyone.matches < 3)
    assert own.any() and np.array_equal(picked.observations, everyone.observations[own])
    assert np.array_equal(picked.returns, everyone.returns[own])
    with pytest.raises(ValueError, match=r"It names: .*random-v0"):
        blitz_env.load_dataset(path, agent="champion")
    assert blitz_env.read_matches(STORED)[0].agents[0] is None


def test_each_row_of_a_dataset_has_its_rules(path):
    games = [blitz_env.Rules(tokens=0), blitz_env.Rules(tokens=0, pack="piquet")]
    for rules in games:
        blitz_agents.evaluate("greedy", rules=rules, matches=2, seed=0, record=path)
    data = load_dataset(path)
    for index, rules in enumerate(games):
        assert (data.rules == rules).any()
        assert np.array_equal(data.rules == rules, data.matches // 2 == index)


def test_no_other_recorder_deals_what_an_evaluation_scores_whatever_its_seed(path):
    blitz_agents.evaluate("greedy", tokens=0, matches=40, seed=0, record=path)
    scored = {tuple(match.deals[0].deck) for match in read_matches(path)}
    path.unlink()
    blitz_agents.Session("greedy", seed=0, record=path).close()
    play_out(blitz_env.env(tokens=0, record=path), 0)
    batch = blitz_env.BatchEnv(8, tokens=0, seed=0, record=path)
    step = batch.reset()
    for _ in range(12):
        step = batch.step(step.action_mask.shape[1] - 1 - step.action_mask[:, ::-1].argmax(1))
    others = {tuple(match.deals[0].deck) for match in read_matches(path)}
    assert len(scored) == 20 and len(others) > 8 and not scored & others
