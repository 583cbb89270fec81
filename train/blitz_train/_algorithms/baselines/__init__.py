"""The field's usual baselines. Each file uses public names alone, so a copy of it runs anywhere."""

from blitz_common import check_fits
from blitz_env import Rules

from .. import Algorithm
from ..shared.experience import check_room
from . import nfsp, psro, rnad

_STEPS = 6_000_000
_BYTES_A_MEMORY = 1200  # a transition, or a move with its copies in a checkpoint


def _check_nfsp(settings: nfsp.NfspSettings, rules: Rules) -> None:
    check_room(settings.games, settings.rollout)
    rows = settings.buffer + settings.reservoir
    check_fits(f"Memories of {rows:,} decisions", rows * _BYTES_A_MEMORY)


def _check_psro(settings: psro.PsroSettings, rules: Rules) -> None:
    check_room(settings.games, settings.rollout)
    psro.check(rules)


def _check_rnad(settings: rnad.RnadSettings, rules: Rules) -> None:
    check_room(settings.games, settings.rollout)


NFSP = Algorithm("nfsp", nfsp.train, _STEPS, nfsp.NfspSettings, _check_nfsp)
PSRO = Algorithm("psro", psro.train, _STEPS, psro.PsroSettings, _check_psro)
RNAD = Algorithm("rnad", rnad.train, _STEPS, rnad.RnadSettings, _check_rnad)
