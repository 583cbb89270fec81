"""The table as lines of text. Styles are attached, never parsed, so a name stays a name."""

from rich.console import Console
from rich.text import Text

from .._engine.cards import HAND, RANKS
from .scene import MOST_TOKENS_IN_A_ROW, RED_SUITS, Player, RoundScene, Scene, card_face

_FACE_WIDTH = len("10♥")
_HAND_WIDTH = (HAND + 1) * len("[10♥] ")
_VALUE_WIDTH = len("30.5")
_FACE_DOWN = "░" * _FACE_WIDTH
_ON_FACE = "on face"
_ASCII = str.maketrans("♣♦♥♠░●×▶·", "CDHS#ox>-")


def show(text: Text, end: str = "\n") -> None:
    """Print in colour where the terminal has it, and in ASCII where it has nothing else."""
    console = Console(soft_wrap=True)
    if console.options.ascii_only:
        text = text.copy()
        text.plain = text.plain.translate(_ASCII)
    console.print(text, end=end)


def card_text(card: int | None) -> Text:
    """In colour the brackets blend in, as the card's margins."""
    if card is None:
        face, ink, paper = _FACE_DOWN, "sky_blue1", "dodger_blue3"
    else:
        face, paper = card_face(card).rjust(_FACE_WIDTH), "grey100"
        ink = "red3" if card // RANKS in RED_SUITS else "grey0"
    margin = f"{paper} on {paper}"
    return Text.assemble(("[", margin), (face, f"{ink} on {paper}"), ("]", margin))


def scene_text(scene: Scene) -> Text:
    blocks = [table_text(table) for table in (*scene.showdowns, scene.playing) if table]
    if scene.verdict:
        blocks.append(Text(f"{scene.verdict}.", "bold green"))
    return Text("\n\n").join(blocks)


def table_text(table: RoundScene) -> Text:
    in_play = table.turn is not None
    title = f"Round {table.round}, lap {table.lap}" if in_play else f"Round {table.round}"
    lines = [Text.assemble((title, "bold"), " · ", (table.headline, "bold cyan"))]
    width = max(len(player.name) for player in table.players)
    lines += [_player_line(player, table, width) for player in table.players]
    if in_play:
        top = Text("(taken)", "dim") if table.top is None else card_text(table.top)
        lines.append(Text.assemble("  Discard ", top, f"   Stock {table.stock}"))
    return Text("\n").join(lines)


def _player_line(player: Player, table: RoundScene, name_width: int) -> Text:
    acting = player.seat == table.turn
    name = f"{'▶' if acting else ' '} {player.name:<{name_width}}"
    hand = Text(" ").join(map(card_text, player.cards))
    hand.align("left", _HAND_WIDTH)
    value = "" if player.value is None else f"{player.value:g}"
    tokens = _tokens_text(player.tokens)
    tokens.align("left", len(_ON_FACE))
    notes = [
        (player.seat == table.dealer, "dealer", "dim"),
        (player.seat == table.knocker, "knocked", "bold yellow"),
        (player.loss, f"lost {player.loss}", "bold red"),
    ]
    line = Text.assemble(
        (name, "bold cyan" if acting else "" if player.cards else "dim"),
        "  ",
        hand,
        (value.rjust(_VALUE_WIDTH), "bold"),
        "  ",
        tokens,
        "  ",
        Text(", ").join(Text(note, style) for applies, note, style in notes if applies),
    )
    line.rstrip()
    return line


def _tokens_text(tokens: int | None) -> Text:
    if tokens is None:
        return Text("out", "dim")
    if tokens == 0:
        return Text(_ON_FACE, "red")
    return Text("●" * tokens if tokens <= MOST_TOKENS_IN_A_ROW else f"● ×{tokens}", "yellow")
