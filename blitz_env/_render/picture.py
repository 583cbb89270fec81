"""The table as a picture. The bare numbers are its coordinates, from each part's centre."""

import functools

from PIL import Image

from .canvas import OVERSAMPLING, Canvas
from .card_art import CARD_WIDTH, draw_card, draw_empty_slot
from .scene import MOST_TOKENS_IN_A_ROW, Player, RoundScene, Scene
from .seating import CAPTION_HEIGHT, HEIGHT, PILES_HEIGHT, PILES_WIDTH, SEAT_WIDTH, WIDTH, seating

_ROOM, _RAIL, _RAIL_EDGE = "#14181f", "#5b3a22", "#7d5433"
_FELT, _FELT_EDGE, _FELT_MIDDLE = "#1c6b48", "#14503a", "#186040"
_PLATE, _PLATE_EDGE = "#10151c", "#39434f"
_WHITE, _PALE, _GREY, _INK = "#f6f3ea", "#bfe0cf", "#8993a0", "#1b1d24"
_GOLD, _DARK_GOLD, _ORANGE = "#ffd04d", "#b5831a", "#f58a2c"
_RED, _PINK = "#d92c3c", "#ff9a94"

_MIDDLE = WIDTH / 2, (HEIGHT - CAPTION_HEIGHT) / 2
_PLATE_WIDTH = SEAT_WIDTH - 12
_HAND_WIDTH = SEAT_WIDTH - 6
_PILE_ZOOM = 1.6
_CARDS_A_LAYER = 12  # of the stock's drawn thickness


def draw_scene(scene: Scene, caption: str = "") -> Image.Image:
    """The last showdown if there is one, and otherwise the round in play."""
    table = scene.showdowns[-1] if scene.showdowns else scene.playing
    assert table
    canvas = Canvas(_empty_table().copy())
    middle = canvas.at(*_MIDDLE)
    _draw_piles(middle, table)
    centres, zoom = seating(len(table.players))
    acting = scene.playing.turn if scene.playing else None
    for player in table.players:
        x, y = centres[player.seat - (scene.eye or 0)]
        _draw_seat(middle.at(x, y, zoom), player, table, player.seat == acting)
    _draw_caption(canvas.at(0, HEIGHT - CAPTION_HEIGHT / 2), scene, table, caption)
    return canvas.image.reduce(OVERSAMPLING)


@functools.cache
def _empty_table() -> Image.Image:
    canvas = Canvas(Image.new("RGB", (OVERSAMPLING * WIDTH, OVERSAMPLING * HEIGHT), _ROOM))
    for inset, fill, outline in (
        (6, _RAIL, _RAIL_EDGE),
        (22, _FELT_EDGE, None),
        (27, _FELT, None),
    ):
        width, height = WIDTH - 2 * inset, HEIGHT - CAPTION_HEIGHT - 2 * inset
        canvas.at(*_MIDDLE).box(width, height, 190 - inset, fill, outline, 2)
    canvas.at(*_MIDDLE).box(PILES_WIDTH, PILES_HEIGHT, 70, _FELT_MIDDLE)
    return canvas.image


def _draw_piles(canvas: Canvas, table: RoundScene) -> None:
    stock, discard = canvas.at(-48, -26, _PILE_ZOOM), canvas.at(48, -26, _PILE_ZOOM)
    draw_empty_slot(stock)
    for layer in range(-(-table.stock // _CARDS_A_LAYER)):
        draw_card(stock.at(-1.2 * layer, -1.2 * layer), None)
    draw_empty_slot(discard)
    if table.top is not None:
        draw_card(discard, table.top)
    canvas.at(-48, 38).text(f"Stock {table.stock}", 15, _PALE)
    canvas.at(48, 38).text("Discard", 15, _PALE)
    canvas.at(0, 68).text(table.headline, 19, _GOLD if table.turn is None else _WHITE)


def _draw_caption(canvas: Canvas, scene: Scene, table: RoundScene, caption: str) -> None:
    in_play = table.turn is not None
    title = f"Round {table.round}, lap {table.lap}" if in_play else f"Round {table.round}"
    canvas.at(24, 0).text(title, 19, _WHITE, "l")
    if scene.playing and not in_play:
        caption = f"Next, in round {scene.playing.round}: {scene.playing.headline}"
    canvas.at(WIDTH / 2, 0).text(scene.verdict or caption, 21, _GOLD)
    view = "From above" if scene.eye is None else f"As seat {scene.eye} sees it"
    canvas.at(WIDTH - 24, 0).text(view, 17, _GREY, "r")


def _draw_seat(canvas: Canvas, player: Player, table: RoundScene, acting: bool) -> None:
    gaps = len(player.cards) - 1
    step = min(CARD_WIDTH + 4, (_HAND_WIDTH - CARD_WIDTH) / max(gaps, 1))
    for index, card in enumerate(player.cards):
        draw_card(canvas.at(step * (index - gaps / 2), -5), card)
    _draw_badges(canvas.at(0, -48), player, table)
    plate = canvas.at(0, 43)
    edge = _GOLD if acting else _RED if player.loss else _PLATE_EDGE
    plate.box(_PLATE_WIDTH, 28, 14, _PLATE, edge, 2.5 if acting or player.loss else 1)
    colour = _GOLD if acting else _WHITE if player.cards else _GREY
    plate.at(12 - _PLATE_WIDTH / 2, 0).text(player.name, 16, colour, "l")
    _draw_tokens(plate.at(_PLATE_WIDTH / 2 - 12, 0), player.tokens)


def _draw_badges(canvas: Canvas, player: Player, table: RoundScene) -> None:
    badges = []  # words, width, ink, paper
    if player.seat == table.dealer:
        badges.append(("D", 20, _INK, _WHITE))
    if player.seat == table.knocker:
        badges.append(("Knock", 54, _INK, _ORANGE))
    if player.value is not None:
        ink, paper = (_INK, _GOLD) if table.turn is None else (_WHITE, _PLATE)
        badges.append((f"{player.value:g}", 40, ink, paper))
    if player.loss:
        badges.append((f"-{player.loss}", 32, _WHITE, _RED))
    gap = 4
    left = -(sum(width + gap for _, width, _, _ in badges) - gap) / 2
    for words, width, ink, paper in badges:
        badge = canvas.at(left + width / 2, 0)
        badge.box(width, 20, 10, paper)
        badge.text(words, 15, ink)
        left += width + gap


def _draw_tokens(canvas: Canvas, tokens: int | None) -> None:
    """Leftwards from the origin."""
    if tokens is None:
        canvas.text("out", 15, _GREY, "r")
    elif tokens == 0:
        canvas.text("on face", 15, _PINK, "r")
    elif tokens <= MOST_TOKENS_IN_A_ROW:
        for index in range(tokens):
            _draw_token(canvas.at(-5 - 16 * index, 0))
    else:
        canvas.at(-16, 0).text(str(tokens), 16, _GOLD, "r")
        _draw_token(canvas.at(-5, 0))


def _draw_token(canvas: Canvas) -> None:
    canvas.disc(7, _GOLD)
    canvas.disc(4.5, None, _DARK_GOLD)
