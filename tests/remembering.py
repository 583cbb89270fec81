"""Agents with memory, for tests that also name them as `remembering:make`."""

import numpy as np

KNOCK = 2


class Counter:
    """Counts its decisions in the match, and knocks on every fifth if it may."""

    def initial_state(self):
        return np.zeros(1, np.int64)

    def act(self, observations, masks, state):
        state += 1
        return np.where(masks[:, KNOCK] & (state[:, 0] % 5 == 0), KNOCK, masks.argmax(1)), state


def make(rules, seed):
    return Counter()


class Auditor:
    """Its state is the number of a diary, which gets all that it observes with that state."""

    observes = "history"

    def __init__(self):
        self.diaries = []

    def initial_state(self):
        return np.array(-1)

    def act(self, observations, masks, state):
        for row in np.flatnonzero(state < 0):
            state[row] = len(self.diaries)
            self.diaries.append([])
        for number, observation in zip(state, observations, strict=True):
            self.diaries[number].append(observation.tobytes())
        knocks = masks[:, KNOCK] & (observations[:, :52].argmax(1) % 3 == 0)
        return np.where(knocks, KNOCK, masks.argmax(1)), state
