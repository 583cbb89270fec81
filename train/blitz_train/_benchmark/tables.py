"""The scores as plain text, for the report and the terminal alike."""

from collections.abc import Iterator

from .summary import Row, select


def score_text(row: Row) -> str:
    marks = [" †"] if row["interval_over"] == "deals" else []
    marks += [" ‡"] if row.get("trained_against") else []
    return f"{row['iqm']:.1%} ({100 * row['low']:.1f}–{100 * row['high']:.1f}){''.join(marks)}"


def _exploitability_text(row: Row) -> str:
    interval = f" ({row['low']:.4f}–{row['high']:.4f})" if row["interval_over"] == "seeds" else ""
    return f"{row['iqm']:.4f}{interval}"


def caption(exact: bool) -> str:
    what = "Exact exploitability, lower being better" if exact else "Matches won"
    return f"{what}: interquartile means over seeds, with 95% intervals"


def footnotes(rows: list[Row]) -> Iterator[str]:
    if select(rows, interval_over="deals"):
        yield "† One seed, or all scored alike: the interval is over the deals."
    if any(row.get("trained_against") for row in rows):
        yield "‡ The algorithm trained against this opponent, which flatters the score."


def wins_table(summary: list[Row], ranking: list[Row]) -> list[list[str]]:
    """Headings, then a row for each algorithm and table size."""
    rows: dict[tuple[str, int], list[str]] = {}
    for row in summary:
        algorithm, players = key = row["algorithm"], row["players"]
        if key not in rows:
            rows[key] = [algorithm, str(players), str(row["seeds"])]
            if ranking:
                ranked = select(ranking, algorithm=algorithm, players=players)
                rows[key].append(score_text(ranked[0]) if ranked else "-")
        rows[key].append(score_text(row))
    headings = ["algorithm", "players", "seeds", *(["in cross-play"] if ranking else [])]
    opponents = dict.fromkeys(f"against {row['opponent']}" for row in summary)
    return [[*headings, *opponents], *rows.values()]


def exact_table(summary: list[Row], references: list[Row]) -> list[list[str]]:
    """Headings, the learners and then the references."""

    def plays(row: Row) -> str:
        return "sampled" if row["samples"] else "fixed"

    learners = (
        [row["algorithm"], str(row["seeds"]), _exploitability_text(row), plays(row)]
        for row in summary
    )
    others = (
        [f"{row['algorithm']} (reference)", "-", f"{row['exploitability']:.4f}", plays(row)]
        for row in references
    )
    return [["algorithm", "seeds", "exploitability", "moves"], *learners, *others]
