"""Users' own pickles of `Rules` name this module."""

from ._spec.rules import Rules  # noqa: F401
