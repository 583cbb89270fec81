"""A session's view, as text."""

from typing import Any

from rich.text import Text

from blitz_env import parse_cards
from blitz_env.internal import Player, RoundScene, table_text


def card_number(name: str | None) -> int | None:
    return None if name is None else parse_cards(name)[0]


def view_text(view: dict[str, Any], you: int) -> Text:
    blocks = [table_text(_scene(view))]
    if view["result"]:
        blocks.append(Text("\n".join(view["result"])))
    if view["verdict"]:
        style = "bold green" if view["winner"] == you else "bold red"
        blocks.append(Text("\n".join(view["verdict"]), style))
    return Text("\n\n").join(blocks)


def _scene(view: dict[str, Any]) -> RoundScene:
    players = tuple(
        Player(
            seat=seat,
            name=player["name"],
            cards=tuple(map(card_number, player["cards"])),
            value=player["value"],
            tokens=player["tokens"],
            loss=player["loss"],
        )
        for seat, player in enumerate(view["players"])
    )
    alike = ("round", "lap", "dealer", "knocker", "turn", "stock", "headline")
    return RoundScene(
        players=players, top=card_number(view["top"]), **{name: view[name] for name in alike}
    )
