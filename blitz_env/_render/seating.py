"""Where the seats go in the picture: evenly round the table, as large as they can be."""

import functools

import numpy as np

WIDTH, HEIGHT = 1024, 768
CAPTION_HEIGHT = 48  # a strip under the table
SEAT_WIDTH, SEAT_HEIGHT = 168, 128  # before zooming
PILES_WIDTH, PILES_HEIGHT = 400, 200  # kept clear in the middle

_MARGIN = 30
_LARGEST_ZOOM, _ZOOM_STEP = 1.6, 0.05
_ROUNDNESS = 0.5  # of the ring: 1 is an ellipse, 0 a rectangle
_RING_POINTS = 2000


@functools.cache
def seating(players: int) -> tuple[np.ndarray, float]:
    """The seats' centres from the table's, clockwise from the bottom, and their zoom."""
    zoom = _LARGEST_ZOOM
    while not _is_roomy(centres := _spread(players, zoom), zoom):
        zoom -= _ZOOM_STEP
    return centres, zoom


def _spread(players: int, zoom: float) -> np.ndarray:
    seat = zoom * np.array([SEAT_WIDTH, SEAT_HEIGHT])
    reach = (np.array([WIDTH, HEIGHT - CAPTION_HEIGHT]) - seat) / 2 - _MARGIN
    angles = np.linspace(0, 2 * np.pi, _RING_POINTS)
    circle = np.stack([-np.sin(angles), np.cos(angles)], axis=1)
    ring = reach * np.sign(circle) * np.abs(circle) ** _ROUNDNESS
    # Distance counts in seats, which are wider than they are tall.
    along = np.cumsum(np.abs(np.diff(ring, axis=0, prepend=ring[:1]) / seat).max(axis=1))
    stops = along[-1] * np.arange(players) / players
    return np.stack([np.interp(stops, along, axis) for axis in ring.T], axis=1)


def _is_roomy(centres: np.ndarray, zoom: float) -> bool:
    seat = zoom * np.array([SEAT_WIDTH, SEAT_HEIGHT])
    apart = (np.abs(centres - np.roll(centres, 1, axis=0)) >= seat).any(axis=1)
    clear = (2 * np.abs(centres) >= seat + np.array([PILES_WIDTH, PILES_HEIGHT])).any(axis=1)
    return bool(apart.all() and clear.all())
