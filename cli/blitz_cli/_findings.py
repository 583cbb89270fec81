"""What the look-ahead found: where an agent or a person loses, and in which positions."""

import textwrap
from collections.abc import Iterable, Mapping

from rich.console import Console

from blitz_agents import Finding, ReviewedMove

from ._output import new_table


def amount(value: float, episode: str, sign: str = "") -> str:
    """A chance of the match in points, or the reward of a round."""
    return f"{value:{sign}.4f} a round" if episode == "round" else f"{100 * value:{sign}.1f} points"


def show_breakdown(title: str, ways: Mapping[str, Mapping[str, float]], episode: str) -> None:
    table = new_table(title, f"in a {episode}")
    for parts in ways.values():
        for kind, value in parts.items():
            table.add_row(kind, amount(value, episode).removesuffix(" a round"))
        table.add_section()
    Console().print(table)


def show_findings(findings: Iterable[Finding], episode: str) -> None:
    for place, finding in enumerate(findings, 1):
        where = ""
        if isinstance(finding, ReviewedMove):
            where = f"Match {finding.match}, round {finding.round}: "
        cost = amount(finding.cost, episode)
        print(f"\n{place}. {where}{finding.move} loses {cost}. Better: {finding.better}.")
        print(textwrap.indent(str(finding.position), "   "))
