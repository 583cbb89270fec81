"""Whether a suite may go on in a folder: only if every finished run there is one of its own."""

from collections.abc import Sequence
from typing import Any

from blitz_common import InputError

from .._runs.folder import Digests
from .._runs.origins import edited
from .._runs.plan import difference
from .inputs import texts_of
from .measures import measure_for
from .store import Claim, Store
from .suite import Suite, Trial


def claim(store: Store, suite: Suite, digests: Digests) -> Suite:
    """Mark the folder as this suite's. If it is refused, nothing has been written.

    The suite comes back with its additions last, so that finished runs keep their folders and
    their partners in cross-play.
    """
    closed, defaults = None, {}
    if begun := store.read_claim():
        done = [trial for trial in begun.suite.trials() if store.read_record(trial)]
        before, now = (_decisive(each, begun.suite, done) for each in (begun.suite, suite))
        if found := difference(before, now):
            raise InputError(
                f"{store.path} holds a different suite: {found}. Only seeds, table sizes and "
                "algorithms can be added to it. Choose another --out."
            )
        suite = _additions_last(suite, begun.suite)
        closed = begun.closed if done else None
        defaults = begun.defaults
        if closed and len(done) < len(suite.trials()):
            raise InputError(
                f"No runs can be added to those in {store.path}: {closed}. Choose another --out."
            )
        if begun.digests is not None and (done or store.references.exists()):
            used = texts_of(suite.against, (trial.entry for trial in done))
            kept = {text: begun.digests[text] for text in used if text in begun.digests}
            if name := edited(kept, digests):
                raise InputError(
                    f"{name} has changed since the results in {store.path} were made with it, and "
                    "new runs cannot be pooled with those. Undo the edit, or choose another --out."
                )
            digests = {text: each for text, each in digests.items() if text not in used} | kept
    Claim(suite=suite, digests=digests, closed=closed, defaults=defaults).write(store.claim)
    return suite


def _decisive(suite: Suite, begun: Suite, done: list[Trial]) -> dict[str, Any]:
    """What the finished runs depend on. One that never finished may be corrected, or taken out.

    A run's folder is numbered by its algorithm's place, so the algorithms before it must stay.
    """
    trained = {trial.entry.label for trial in done}
    places = max((begun.labels.index(label) + 1 for label in trained), default=0)
    content = suite.model_dump(mode="json", exclude={"lookahead_matches"})
    entries = dict(zip(suite.labels, content["algorithms"], strict=True))
    return content | {
        "measure": measure_for(suite).name,
        "seeds": sorted({trial.seed for trial in done} & {*suite.seeds}),
        "players": sorted({trial.players for trial in done} & {*suite.players}),
        "algorithms": [label for label in begun.labels[:places] if label in suite.labels],
        "settings": {label: entries[label] for label in trained & entries.keys()},
    }


def _additions_last(suite: Suite, begun: Suite) -> Suite:
    def ordered(asked: Sequence[Any], known: Sequence[Any]) -> list[Any]:
        return sorted(asked, key=lambda each: [*known, each].index(each))

    entries = dict(zip(suite.labels, suite.algorithms, strict=True))
    return suite.replace(
        seeds=ordered(suite.seeds, begun.seeds),
        players=ordered(suite.players, begun.players),
        algorithms=[entries[label] for label in ordered(suite.labels, begun.labels)],
    )
