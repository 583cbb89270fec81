"""The game as Numba functions over NumPy record arrays. It imports no other Blitz code."""
