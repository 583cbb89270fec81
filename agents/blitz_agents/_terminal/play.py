"""A session at the keyboard."""

from typing import Any

from rich.text import Text

from blitz_common import (
    FileError,
    PathLike,
    UserError,
    as_list,
    checked_seed,
    derive_small_seed,
    made_for_notes,
    on_stop,
    printable,
)
from blitz_env import Rules, action_name
from blitz_env.internal import Commentary, card_text, show
from blitz_env.internal.engine import DRAW, FIRST_DISCARD, HAND, KNOCK, TAKE

from .._advice.advise import BEST_PLAYER
from .._players.own_game import choose_game
from .._session.session import YOU, Session
from .keys import is_terminal, keyboard
from .table import card_number, view_text

_HINT, _QUIT = "h", "q"
_MOVE_KEYS = {DRAW: "d", TAKE: "t", KNOCK: "k"}
_CARD_KEYS = [str(place + 1) for place in range(HAND + 1)]
_WORDS = {action_name(action): key for action, key in _MOVE_KEYS.items()}
_WORDS |= {"hint": _HINT, "quit": _QUIT} | {key: key for key in _CARD_KEYS}


class _LeftError(Exception):
    """The person quit, or their input ended."""


def play(
    opponents: Any = BEST_PLAYER,
    *,
    rules: Rules | None = None,
    seed: int | None = None,
    record: PathLike | None = None,
    **overrides: Any,
) -> None:
    """Play a match in the terminal, against one agent in every other seat or a list of them.

    Without `rules`, the game is the opponents' own.
    """
    seated = as_list(opponents)
    rules = choose_game([seated], rules, overrides, play)
    seed = derive_small_seed(checked_seed(None)) if seed is None else checked_seed(seed)
    session = Session(opponents, rules=rules, seed=seed, record=record)
    with on_stop(lambda number: None):  # nothing may interrupt the saving
        try:
            with on_stop(_leave):
                show(_welcome(seed), end="\n\n")
                _Terminal(session).play_match()
        except (_LeftError, KeyboardInterrupt):
            show(Text("\nYou left the match."))
        finally:
            _save(session)
    if record:
        show(Text(f"Recorded in {printable(str(record))}."))


def _leave(number: int) -> None:
    raise KeyboardInterrupt


def _save(session: Session) -> None:
    try:
        session.close()
    except FileError as error:
        raise UserError(
            f"{error}. To keep the match, copy this line into a file:\n{session.to_record()}"
        ) from None


class _Terminal:
    def __init__(self, session: Session) -> None:
        self._session, self._keys = session, keyboard(_WORDS)
        self._view = session.view()
        self._commentary = Commentary([player["name"] for player in self._view["players"]], YOU)
        self._noted: list[str] = []

    def play_match(self) -> None:
        session = self._session
        self._show_new_notes()
        while session.waiting:
            if session.waiting == "deal":
                self._show_table()
                if is_terminal():
                    self._ask(Text("Press any key for the next round.", "dim"))
            try:
                if session.waiting == "you":
                    session.play(self._choose())
                else:
                    session.advance()
            except FileError:
                if session.waiting:  # or else it is the record, which `_save` tries again
                    raise
            self._follow()
        self._show_table()

    def _show_new_notes(self) -> None:
        notes = made_for_notes(self._session.made_for, self._session.rules)
        for note in notes[len(self._noted) :]:
            show(Text(printable(note), "yellow"), end="\n\n")
        self._noted = notes

    def _follow(self) -> None:
        self._view = self._session.view()
        if self._view["log"]:  # which a new deal empties
            last = self._view["log"][-1]
            self._commentary.add_seen(last["seat"], last["move"], card_number(last["card"]))
            if last["reshuffled"]:
                self._commentary.add_reshuffle()

    def _choose(self) -> int:
        if self._view["phase"] == "choose":
            self._show_table()
        else:
            self._commentary.flush()
        choices = self._choices()
        while (key := self._ask(self._menu(choices))) not in choices:
            if key == _HINT:
                show(self._hint(choices))
                self._show_new_notes()
            else:
                show(Text(f"Press {', '.join([*choices, _HINT])} or {_QUIT}.", "yellow"))
        return choices[key]

    def _choices(self) -> dict[str, int]:
        """The legal actions, by their keys."""
        actions = [move["action"] for move in self._view["moves"]]
        card_keys = iter(_CARD_KEYS)
        return {_MOVE_KEYS.get(action) or next(card_keys): action for action in actions}

    def _menu(self, choices: dict[str, int]) -> Text:
        labels = {key: self._label(action) for key, action in choices.items()}
        labels |= {_HINT: Text("hint"), _QUIT: Text("quit")}
        entries = [Text.assemble((key, "bold cyan"), " ", label) for key, label in labels.items()]
        title = "Discard:  " if self._view["phase"] == "discard" else "Your move:  "
        return Text.assemble((title, "bold"), Text("   ").join(entries), "  >")

    def _label(self, action: int) -> Text:
        if action >= FIRST_DISCARD:
            return card_text(action - FIRST_DISCARD)
        if action == TAKE:
            return Text.assemble("take ", card_text(card_number(self._view["top"])))
        return Text(action_name(action))

    def _hint(self, choices: dict[str, int]) -> Text:
        try:
            advice = self._session.advise()
        except UserError as error:  # a hint is not worth losing the match for
            return Text(f"No hint: {printable(str(error))}", "yellow")
        keys = {action: key for key, action in choices.items()}
        best, ending = (
            advice[0].action,
            ", or another move that is level." if advice[0].level else ".",
        )
        verb = "discard " if best >= FIRST_DISCARD else ""
        hint = ("Hint: ", "bold green"), verb, self._label(best), f" ({keys[best]}){ending}"
        lines = [Text.assemble(*hint), Text(advice[0].reason)]
        for move in advice:
            label = self._label(move.action)
            label.align("left", len("take [10♥]"))
            figures = f"wins the match {move.win_chance:5.1%}{' level' * move.level:6}   "
            figures += f"the {BEST_PLAYER} plays it {move.percent:3}%"
            lines.append(
                Text.assemble("  ", (keys[move.action], "bold cyan"), " ", label, "  ", figures)
            )
        return Text("\n").join(lines)

    def _ask(self, prompt: Text) -> str:
        show(prompt, end=" ")
        key = next(self._keys, None)
        show(Text(key if key and key in _WORDS.values() else ""))
        if key is None or key == _QUIT:
            raise _LeftError
        return key

    def _show_table(self) -> None:
        self._commentary.flush()
        show(view_text(self._view, YOU), end="\n\n")


def _welcome(seed: int) -> Text:
    return Text.assemble(
        ("Blitz", "bold"),
        f" · seed {seed}\n"
        "Collect one suit: an ace is 11, a picture 10, and 31 wins the round.\n"
        "A knock gives the others one last turn, and then the lowest hand loses a token.\n"
        "A lap is one turn for each player.",
    )
